"""The page of `samefold serve`. It has no script, and keeps nothing between two requests."""

import base64
import hmac
import io
import logging
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import accumulate
from logging.handlers import BufferingHandler
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from flask import Flask, Response, abort, request, send_file

from samefold.core.errors import SamefoldError
from samefold.core.printing import significant, typeset
from samefold.core.zips import Zip
from samefold.data.files import chunks
from samefold.data.tables.grid import as_text
from samefold.report.spreadsheet import write_workbook
from samefold.report.templating import ENVIRONMENT
from samefold.workflow.using.new_rows import NewData
from samefold.workflow.using.outputs import write_table
from samefold.workflow.using.prediction import InUse, read_new

log = logging.getLogger("samefold")

FORM = "the form"
UNPACKED = 10
"""An upload may unpack to so many times the limit on its size."""
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def application(
    models: Sequence[InUse], upload_mb: int, password: str | None, hosts: list[str] | None
) -> Flask:
    """Serve it on one thread. `hosts` are the only names that it answers to, if any."""
    app = Flask(__name__, static_folder=None)
    app.config.update(
        MAX_CONTENT_LENGTH=upload_mb * 10**6,
        MAX_FORM_MEMORY_SIZE=upload_mb * 10**6,
        MAX_FORM_PARTS=10_000,
        TRUSTED_HOSTS=hosts,
    )

    def asked_for() -> InUse:
        number = request.args.get("model", 0, type=int)
        return models[number] if 0 <= number < len(models) else abort(404)

    def page(typed: Any = (), **shown: Any) -> str:
        model = asked_for()
        return ENVIRONMENT.get_template("serve.html").render(
            {"error": None, "results": None} | shown,
            **vars(model.card),
            model=model,
            models=models,
            number=[*map(id, models)].index(id(model)),
            typed=dict(typed),
            upload_mb=upload_mb,
            as_text=as_text,
            figure=lambda value, spread=0: typeset(significant(value, spread)),
        )

    def answer(read: Callable[[InUse, Path], NewData], typed: Any = ()) -> tuple[str, int]:
        with TemporaryDirectory(prefix="samefold-") as name, _notes() as notes:
            (folder := Path(name, "upload")).mkdir()
            try:
                results, copied = (model := asked_for()).predicted(read(model, folder))
                write_table(book := Path(name, "predictions.xlsx"), results, copied, "predictions")
            except (SamefoldError, OSError) as error:
                return page(typed, error=_without(folder, str(error))), 400
            said = [_without(folder, note.getMessage()) for note in notes]
            workbook = base64.b64encode(book.read_bytes()).decode()
        return page(typed, results=results, notes=said, workbook=workbook), 200

    @app.before_request
    def ask_for_password() -> Response | None:
        given = (request.authorization and request.authorization.password) or ""
        if password is None or hmac.compare_digest(given.encode(), password.encode()):
            return None
        asking = {"WWW-Authenticate": 'Basic realm="samefold", charset="UTF-8"'}
        return Response("This page needs its password. Any user name will do.", 401, asking)

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response

    @app.errorhandler(413)
    def too_large(error: Exception) -> tuple[str, int]:
        return page(error=f"That is more than the {upload_mb} MB that this page takes."), 413

    @app.get("/")
    def blank() -> str:
        return page()

    @app.post("/row")
    def row() -> tuple[str, int]:
        return answer(_typed_row, request.form)

    @app.post("/files")
    def files() -> tuple[str, int]:
        return answer(lambda model, folder: _uploaded(model, folder, UNPACKED * upload_mb))

    @app.get("/sheet.xlsx")
    def sheet() -> Response:
        intake = asked_for().card.intake
        first, *rest = names = [*filter(None, [intake.id]), *intake.needed] or abort(404)
        table = pd.DataFrame(
            {first: rest} if intake.reading.transposed else None,
            columns=[first] if intake.reading.transposed else names,
        )
        with TemporaryDirectory(prefix="samefold-") as folder:
            write_workbook(path := Path(folder, "new rows.xlsx"), {"new rows": table})
            return send_file(
                io.BytesIO(path.read_bytes()), as_attachment=True, download_name=path.name
            )

    return app


def _typed_row(model: InUse, folder: Path) -> NewData:
    """By way of a file, so that it is read as any other."""
    intake = model.card.intake
    cells = {name: [request.form.get(str(n), "").strip()] for n, name in enumerate(intake.needed)}
    if not any(cell for (cell,) in cells.values()):
        raise SamefoldError("The form is empty. Fill in what you know.")
    write_workbook(path := folder / FORM, {"row": pd.DataFrame(cells)})
    upright = replace(intake.reading, transposed=False)
    return read_new(replace(intake, reading=upright, keep={}), path)


def _uploaded(model: InUse, folder: Path, most_mb: int) -> NewData:
    """Spectra are read as a folder, and never from a table, which could name any file here."""
    intake, paths = model.card.intake, []
    for upload in (upload for upload in request.files.getlist("files") if upload.filename):
        name = PureWindowsPath(str(upload.filename).replace("\0", "")).name.lstrip(".")
        if (path := folder / (name or "upload")).exists():
            raise SamefoldError(f"Two files are called {name}. Rename one, or zip their folders.")
        upload.save(path)
        paths.append(path)
    if not paths:
        raise SamefoldError("Choose a file first.")
    if not intake.spectra or intake.spectra.matrix:
        _require_small(paths[0], most_mb)
        return read_new(intake, paths[0], request.form.get("sheet") or None)
    for path in paths:
        _require_small(path, most_mb)
        if path.suffix.lower() == ".zip":  # a workbook is a zip too, but is one spectrum
            with Zip(path) as archive:
                archive.extract(folder / path.stem)
            path.unlink()
    for path in filter(Path.is_file, folder.rglob("*")):
        _require_small(path, most_mb)
    return read_new(intake, folder)


def _require_small(path: Path, most_mb: int) -> None:
    """Once it is unpacked, as a workbook or a gzipped file will be."""
    sizes: Iterable[int] = map(len, chunks(path))
    if zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            sizes = [part.file_size for part in archive.infolist()]
    if any(total > most_mb * 10**6 for total in accumulate(sizes)):
        raise SamefoldError(
            f"{path.name} unpacks to more than the {most_mb} MB that this page takes."
        )


def _without(folder: Path, message: str) -> str:
    message = message.replace(f" on line 2 of {FORM}", "")
    return message.replace(f"{folder}/", "").replace(str(folder), "the upload")


@contextmanager
def _notes() -> Iterator[list[logging.LogRecord]]:
    """What the terminal would have been told. It quotes cells, so it goes only to the page."""
    handler, level = BufferingHandler(capacity=10**6), log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = True
