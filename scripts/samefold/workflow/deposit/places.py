"""Where the author's files go in an archive, and what becomes of their paths in its text."""

import copy
import html
import io
import json
import os
import re
import zipfile
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, reduce
from pathlib import Path, PurePath
from typing import Any

from samefold.core.errors import SamefoldError
from samefold.core.names import folded
from samefold.report.markup import markdown
from samefold.workflow.digests.spectra import files_of
from samefold.workflow.job_settings import JobSettings

Key = tuple[str, ...]
OUTSIDE = "inputs"
_TEXT = (".json", ".csv", ".txt", ".md", ".html", ".tex", ".bib", ".xml", ".rels", ".yaml", ".yml")
_ZIPS = (".zip", ".docx", ".xlsx")


@dataclass
class Places:
    """A file in the project keeps its place, and any other goes under `inputs/`. Use it in the
    project's folder."""

    config: dict[str, Any]
    """It is changed to name the new places."""
    reserved: Collection[str]
    """What the archive itself has at its top."""
    files: dict[str, Path] = field(default_factory=dict)
    roots: set[PurePath] = field(default_factory=set)
    """The folders of spectra. Each must exist, even if all its spectra are named as `../`."""
    _folders: dict[Path, PurePath] = field(default_factory=dict)
    _renamed: dict[str, str] = field(default_factory=dict)

    def add_data(self, settings: JobSettings) -> None:
        plan = settings.plan
        if plan.file_names:
            self._add_joined(dict(zip(plan.file_names, plan.data_files, strict=True)))
        elif not plan.simulated:
            self.add(("data", "path"), plan.data_file)
        if plan.matrix():
            self.add(("spectra", "matrix"), *plan.matrix())
        self._add_spectra(("spectra", "root"), settings, None)
        for name, protocol in plan.study.protocols.items():
            if protocol.path:
                self.add(("protocols", name, "path"), plan.other_file(name))
            if protocol.matrix:
                self.add(("protocols", name, "matrix"), *plan.matrix(name))
            if plan.kind(name).is_external:
                key = ("protocols", name, "root") if protocol.root else ("spectra", "root")
                self._add_spectra(key, settings, name)

    def add(self, key: Key, file: Path) -> None:
        """The file that a key of the config names."""
        place = self._inside(file) or self._outside(file.parent) / file.name
        self.put(place, file)
        self._set(key, str(place))

    def put(self, place: PurePath, file: Path) -> None:
        if not self.files.setdefault(name := os.path.normpath(place), file.absolute()).samefile(
            file
        ):
            raise SamefoldError(f"{file} and {self.files[name]} would both be {name}. Rename one.")

    def _add_joined(self, files: dict[str, Path]) -> None:
        """Each keeps its name among the others, since that is a column of the table."""
        name, file = next(iter(files.items()))
        folder = self._add_folder(file.absolute().parents[name.count("/")], files, "")
        entries = self.config["data"]["path"]
        if all(self._inside(Path(e).expanduser()) == Path(e) for e in _listed(entries)):
            return
        for entry in _listed(entries):
            self._rename(entry, f"{folder}/{Path(entry).name}")
        for name, file in files.items():
            self._rename(str(file), str(folder / name))
        self.config["data"]["path"] = [str(folder / name) for name in files]

    def _add_spectra(self, key: Key, settings: JobSettings, site: str | None) -> None:
        """Only those that the table names."""
        if not settings.spectra_digest(job := {"protocol": site}):
            return
        spectra: Any = settings.spectra(job)
        root, cells = Path(spectra.root).expanduser(), settings.cells(job, spectra.column) or []
        if whole := [cell for cell, _ in cells if PurePath(cell).is_absolute()]:
            raise SamefoldError(
                f"spectra.column: {whole[0]} is a path of this machine, which nobody else could "
                "use. Give each spectrum's path from spectra.root, and run the study again."
            )
        is_named = any(folded(cell).startswith(folded(f"{root.name}/")) for cell, _ in cells)
        folder = self._add_folder(root, files_of(root, cells), root.name * is_named)
        self._set(key, str(folder))
        self.roots.add(folder)

    def _add_folder(self, folder: Path, files: dict[str, Path], name: str) -> PurePath:
        """`files` are by their paths from it, which may go up."""
        place = self._inside(folder)
        if not place or not all(map(self._inside, files.values())):
            ups = max(PurePath(file).parts.count("..") for file in ["", *files])
            place = self._outside(folder).joinpath(*["data"] * ups, name)
        for name, file in files.items():
            self.put(place / name, file)
        return place

    def _inside(self, path: Path) -> PurePath | None:
        place = PurePath(os.path.relpath(path))
        return None if {"..", OUTSIDE, *self.reserved} & {*place.parts[:1]} else place

    def _outside(self, folder: Path) -> PurePath:
        """A number stands for the folder, whose name is the author's."""
        unused = PurePath(OUTSIDE, str(len(self._folders) + 1))
        return self._folders.setdefault(folder.absolute(), unused)

    def _set(self, key: Key, place: str) -> None:
        section = reduce(dict.__getitem__, key[:-1], self.config)
        if (typed := section.get(key[-1], ".")) != place and Path(typed) != Path(place):
            self._rename(typed, place)
            section[key[-1]] = place

    def _rename(self, typed: str, place: str) -> None:
        """Only a path that leaves the project. Any other could be a common word."""
        for old in (typed, str(Path(typed).expanduser())):
            if old.startswith(("/", "~", "..")):
                self._renamed.setdefault(old, place)

    def relocated(self, recorded: dict[str, Any]) -> dict[str, Any]:
        """The config of provenance.json, with the new places of the data."""
        recorded = copy.deepcopy(recorded)
        sections = [(recorded["source"], self.config["data"])]
        sections += [(recorded["spectra"], self.config.get("spectra", {}))]
        sections += [
            (recorded["protocols"][n], p) for n, p in self.config.get("protocols", {}).items()
        ]
        for section, given in sections:
            for key in given.keys() & {"path", "root", "matrix"}:
                section[key] = given[key]
        return recorded

    @cached_property
    def _replacements(self) -> dict[str, str]:
        """As each kind of file spells a path. Ask only once every file has its place."""
        project, home = Path.cwd(), Path.home()
        renamed = {str(home): "~", str(home.resolve()): "~", str(project): "."} | self._renamed
        found: dict[str, str] = {}
        for spelled in (markdown, html.escape, lambda text: json.dumps(text)[1:-1], str):
            found |= {
                spelled(old): spelled(new) for old, new in renamed.items() if old.strip("./~")
            }
        return found

    @cached_property
    def _paths(self) -> re.Pattern[bytes]:
        olds = "|".join(map(re.escape, sorted(self._replacements, key=len, reverse=True)))
        return re.compile(rf"(?:{olds})(?![\w-])".encode())

    def names_this_machine(self, file: Path) -> bool:
        return self.scrubbed(".txt", file.read_bytes()) != file.read_bytes()

    def scrubbed(self, name: str, content: bytes) -> bytes:
        """A file of text, or a zip with text in it, without a path of this machine."""

        def replaced(found: re.Match[bytes]) -> bytes:
            is_part = re.match(rb"[\w./~<-]", content[found.start() - 1 : found.start()])
            return found[0] if is_part else self._replacements[found[0].decode()].encode()

        if name.endswith(_TEXT):
            return self._paths.sub(replaced, content)
        if not name.endswith(_ZIPS) or not zipfile.is_zipfile(io.BytesIO(content)):
            return content
        with zipfile.ZipFile(io.BytesIO(content)) as old:
            before = {part: old.read(part) for part in old.infolist()}
        after = {part: self.scrubbed(part.filename, held) for part, held in before.items()}
        if after == before:
            return content
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as new:
            for part, held in after.items():
                new.writestr(part, held)
        return packed.getvalue()


def _listed(entries: str | list[str]) -> Iterable[str]:
    return [entries] if isinstance(entries, str) else entries
