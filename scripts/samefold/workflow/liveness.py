"""Knowing whether a run of a study is alive, and clearing up after one that is not.

Snakemake's own lock is a file that a killed run leaves behind. So every run also holds a kernel
lock, which ends with its process; if nobody holds that, Snakemake's is stale. Some file systems
keep such a lock to one machine, so for the others a run also keeps touching a file.
"""

import atexit
import fcntl
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO

PULSE_SECONDS, DEAD_SECONDS = 15, 120


def claim(folder: Path, clear_up: Callable[[Path], None]) -> IO[str]:
    """Mark the study in `folder` as alive for as long as the returned file stays open."""
    path = _marker(folder)
    path.parent.mkdir(parents=True, exist_ok=True)
    file = path.open("a+")
    if _alone(file) and not _is_alive_elsewhere(folder):
        for pulse in _pulses(folder).glob("*"):
            pulse.unlink(missing_ok=True)
        clear_up(folder)
    with suppress(OSError):  # on a file system without locks, nothing is ever taken for stale
        fcntl.flock(file, fcntl.LOCK_SH)
    pulse = _pulses(folder).absolute() / f"{socket.gethostname()}.{os.getpid()}"
    pulse.parent.mkdir(exist_ok=True)
    pulse.touch()
    atexit.register(pulse.unlink, missing_ok=True)
    threading.Thread(target=_keep_touching, args=(pulse,), daemon=True).start()
    return file


def is_alive(folder: Path) -> bool:
    try:
        with _marker(folder).open("r+") as file:
            return not _alone(file) or _is_alive_elsewhere(folder)
    except OSError:
        return False


def _marker(folder: Path) -> Path:
    return folder.parent.parent / ".snakemake" / "samefold" / f"{folder.name}.alive"


def _pulses(folder: Path) -> Path:
    """It has a file for each run, named by its machine and its process."""
    return _marker(folder).with_suffix(".pulses")


def _keep_touching(pulse: Path) -> None:
    while True:
        with suppress(OSError):
            os.utime(pulse)
        time.sleep(PULSE_SECONDS)


def _is_alive_elsewhere(folder: Path) -> bool:
    for pulse in _pulses(folder).glob("*"):
        with suppress(FileNotFoundError):
            is_recent = time.time() - pulse.stat().st_mtime < DEAD_SECONDS
            if is_recent and pulse.stem != socket.gethostname():
                return True
    return False


def _alone(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        return False
    return True
