"""Importing a function or a class that a config names, which may be in a file of the study's."""

import sys
import traceback
from collections.abc import Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from samefold.core.errors import SamefoldError

COPY = "records/code"
"""Where a results folder keeps the study's own files, as they were when it ran."""


def top_module(import_path: str) -> str:
    return import_path.replace(":", ".").partition(".")[0]


def look_in(folders: Iterable[str | Path]) -> None:
    """After all other places, so that a user's file never hides a library."""
    for folder in (folder for folder in map(str, folders) if folder not in sys.path):
        sys.path.append(folder)
        sys.dont_write_bytecode = True  # which would hide an edit made within the same second


def imported(key: str, import_path: str) -> Any:
    try:
        return resolve_name(import_path)
    except (Exception, SystemExit) as error:  # a user's file may raise anything
        raise SamefoldError(
            f"{key}: {import_path} cannot be imported: {fault(error, import_path)}."
        ) from None


def fault(error: BaseException, import_path: str) -> str:
    """With the last line of that module that it passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    names = top_module(import_path), f"{top_module(import_path)}.py"
    lines = [frame for frame in frames if {*Path(frame.filename).parts} & {*names}]
    where = f" (line {lines[-1].lineno} of {Path(lines[-1].filename).name})" if lines else ""
    return f"{type(error).__name__}: {str(error).rstrip('.')}{where}"
