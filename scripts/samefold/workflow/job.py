"""Runs a rule's script: checks its inputs, calls it, stamps its outputs and keeps its log.

A script is a function whose keyword arguments are named as its rule names its inputs, outputs and
settings. It may also ask for `code`, the fingerprint of its code, for its own `identity`, for
`trust`, the study's models and classes as `load_model` takes them, and for the `launch` of its run.
"""

import errno
import json
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_type_hints

import msgspec

from samefold.core.errors import SamefoldError, listed
from samefold.core.folder import Folder
from samefold.core.own_code import look_in
from samefold.core.settings import OwnMetric
from samefold.workflow.identity import identity, stamp, stamped
from samefold.workflow.ownership import guarded

log = logging.getLogger("samefold")


@dataclass(frozen=True, kw_only=True)
class Job:
    """It reaches the script as JSON, on standard input."""

    folder: str
    arguments: dict[str, Any]
    recipe: str
    sources: list[str]
    """The inputs that other jobs make."""
    outputs: list[str]
    code_folders: list[str] = field(default_factory=list)
    metrics: dict[str, OwnMetric] = field(default_factory=dict)
    """Every job is told of the study's own code. Its `recipe` has only what it uses."""
    expected: list[str | None] = field(default_factory=list)
    """Today's identity of each source."""


def run(main: Callable[..., None]) -> None:
    log_path = Path(sys.argv[1])
    try:
        _open_log(log_path)
        with open(0, "rb", closefd=False) as given:
            _call(main, msgspec.json.decode(given.read(), type=Job))
    except SamefoldError as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except Exception as error:
        log.debug("Traceback of an unexpected error:", exc_info=True)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            log.error(
                "Error: the disk or quota under %s is full. Nothing finished was harmed; free "
                "some space and run the same command again.",
                Path.cwd(),
            )
        else:
            log.error("Error: %s: %s (details in %s)", type(error).__name__, error, log_path)
        sys.exit(1)


def _call(main: Callable[..., None], job: Job) -> None:
    folder = Folder(Path(job.folder))
    found = [stamped(folder, Path(source)) for source in job.sources]
    pairs = zip(job.sources, found, job.expected or found, strict=True)
    if outdated := [source for source, stored, due in pairs if stored is None or stored != due]:
        raise SamefoldError(
            f"{listed(outdated, 3)}: not made from today's data, config and code. Run the whole "
            "study again (`samefold run CONFIG`), without options that skip jobs."
        )
    made_from = identity(job.recipe, found)
    given, types = job.arguments | {"identity": made_from}, get_type_hints(main)
    look_in(job.code_folders)
    if job.metrics:
        from samefold.targets.metrics.own import compute  # some jobs do without numpy

        compute(job.metrics)
    with guarded(folder):
        main(**{name: _decoded(given[name], types[name]) for name in types.keys() & given.keys()})
    for output in job.outputs:
        stamp(folder, Path(output), made_from)


def _decoded(value: Any, kind: Any) -> Any:
    if kind == Path | None:
        value = value or None  # a rule gives an empty list for a file that a study lacks
    return msgspec.convert(value, kind, dec_hook=lambda path, text: path(text))


def _open_log(path: Path) -> None:
    """Send all output to the log. Progress, warnings and errors also reach Snakemake's output, and
    the last two are kept for `notes_of`."""
    terminal = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    terminal.setLevel(logging.INFO)
    log.setLevel(logging.DEBUG)
    log.addHandler(terminal)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for stream in (1, 2):  # by descriptor, to catch what compiled libraries print
            os.dup2(file.fileno(), stream)
    log.addHandler(logging.StreamHandler())
    _notes_file(path).unlink(missing_ok=True)
    notes = logging.FileHandler(_notes_file(path), encoding="utf-8", delay=True)
    notes.setLevel(logging.WARNING)
    notes.setFormatter(_Note())
    log.addHandler(notes)


class _Note(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps({"level": record.levelname, "message": record.getMessage()})


def notes_of(log: Path, level: Literal["WARNING", "ERROR"], since: float) -> list[str]:
    """The warnings or errors of the job with this log, if it ran after the time `since`."""
    with suppress(OSError, ValueError):
        if (file := _notes_file(log)).stat().st_mtime >= since:
            notes = map(json.loads, file.read_text(encoding="utf-8").splitlines())
            return [note["message"] for note in notes if note["level"] == level]
    return []


def _notes_file(log: Path) -> Path:
    return log.with_suffix(".jsonl")
