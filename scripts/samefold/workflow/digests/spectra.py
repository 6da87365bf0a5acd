"""A digest of the spectra that a table names, by their content, so that a copy has the same one."""

from contextlib import suppress
from pathlib import Path

from samefold.core.storage import checksum
from samefold.data.spectra.locator import Locator, spectrum_files
from samefold.data.spectra.spectrum_file import BRUKER_FILES
from samefold.data.table import Table
from samefold.workflow.digests.remembered import cached
from samefold.workflow.identity import digest

Cells = list[tuple[str, str]]
"""For each row that takes part, the name of its spectrum and of the table that it came from."""


def cells_of(table: Table, column: str) -> Cells:
    names = table.text[table.column(column, "spectra.column")]
    origins = [table.source] * len(table) if table.origins is None else table.origins
    rows = zip(names, origins, table.taking_part, strict=True)
    return [(str(name), str(origin)) for name, origin, takes_part in rows if takes_part]


def spectra_digest(root: Path, cells: Cells | None) -> str:
    """Without `cells`, of every file under the root.

    The files can be gigabytes, so they are read again only when one has been touched.
    """
    files = files_of(root, cells)
    states = ((name, file.stat()) for name, file in files.items())
    listing = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in states]
    return cached(listing, lambda: digest([(name, _checksum(f)) for name, f in files.items()]))


def files_of(root: Path, cells: Cells | None) -> dict[str, Path]:
    """By their paths from the root."""
    paths = spectrum_files(root) if cells is None else _located(Locator(root), cells)
    return {
        str(file.relative_to(root) if file.is_relative_to(root) else file): file
        for path in paths
        for file in _read_for(path)
        if file.is_file()
    }


def _located(locator: Locator, cells: Cells) -> list[Path]:
    return [path for name, origin in cells for path in locator.located([name], origin)]


def _read_for(path: Path) -> list[Path]:
    """A Bruker spectrum is its counts and the settings beside them."""
    if path.is_dir():
        return [file for fid in sorted(path.rglob("fid")) for file in _read_for(fid)]
    if path.name not in BRUKER_FILES:
        return [path]
    fid, acqu, acqus = map(path.with_name, BRUKER_FILES)
    return [fid, acqu if acqu.is_file() else acqus]


def _checksum(file: Path) -> str | None:
    """The job says what is wrong with a file that cannot be read."""
    with suppress(OSError):
        return checksum(file)
    return None
