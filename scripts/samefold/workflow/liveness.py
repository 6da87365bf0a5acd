"""Knowing whether a run of a study is alive, and clearing up after one that is not.

Snakemake's own lock is a file that a killed run leaves behind. So every run also holds a kernel
lock, which ends with its process; if nobody holds that, Snakemake's is stale.
"""

import fcntl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO


def claim(folder: Path, clear_up: Callable[[Path], None]) -> IO[str]:
    """Mark the study in `folder` as alive for as long as the returned file stays open."""
    path = _marker(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+")
    if _alone(file):
        clear_up(folder)
    with suppress(OSError):  # on a file system without locks, nothing is ever taken for stale
        fcntl.flock(file, fcntl.LOCK_SH)
    return file


def is_alive(folder: Path) -> bool:
    try:
        with _marker(folder).open("r+") as file:
            return not _alone(file)
    except OSError:
        return False


def _marker(folder: Path) -> Path:
    return folder.parent.parent / ".snakemake" / "samefold" / f"{folder.name}.alive"


def _alone(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
