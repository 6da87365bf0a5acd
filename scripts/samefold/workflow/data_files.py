"""The files that a `data.path` names, and the table that they hold."""

import glob
import os
from pathlib import Path
from typing import Any

from samefold.core.errors import SamefoldError
from samefold.core.settings import Reading
from samefold.data.table import Table
from samefold.data.tables.alike import load_external
from samefold.data.tables.joined import load_joined
from samefold.data.tables.keep import with_kept_rows
from samefold.data.tables.table_file import load_table


def read_rows(
    data: list[Path],
    reading: Reading,
    strict: bool,
    file_names: list[str] | None,
    keep: dict[str, Any],
    studied: Table | None = None,
) -> Table:
    """An external set is read like the table that was `studied`."""
    if studied:
        read = load_external(data[0], reading, studied)
    elif file_names:
        read = load_joined(dict(zip(file_names, data, strict=True)), reading)
    else:
        read = load_table(data[0], reading, strict)
    return with_kept_rows(read, keep, strict)


def several_files(path: str | list[str] | None) -> dict[str, Path] | None:
    """By their names, with as much of their folders as tells them apart. None for one file."""
    if path is None or (isinstance(path, str) and not _is_pattern(path)):
        return None
    entries = [path] if isinstance(path, str) else path
    files = {file.absolute(): file for entry in entries for file in _matches(entry)}
    shared = os.path.commonpath([file.parent for file in files])
    return {full.relative_to(shared).as_posix(): file for full, file in files.items()}


def _is_pattern(entry: str) -> bool:
    return glob.escape(entry) != entry and not Path(entry).expanduser().is_file()


def _matches(entry: str) -> list[Path]:
    if not _is_pattern(entry):
        return [Path(entry).expanduser()]
    found = map(Path, glob.glob(str(Path(entry).expanduser()), recursive=True))  # noqa: PTH207
    # Excel keeps a file `~$name` beside a workbook that is open.
    if files := sorted(file for file in found if file.is_file() and file.name[:2] != "~$"):
        return files
    raise SamefoldError(
        f"data.path: no file matches {entry}. Relative paths start at {Path.cwd()}."
    )
