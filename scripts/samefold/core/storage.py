"""Reading and writing results. A file appears whole or not at all."""

import hashlib
import json
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from samefold.core.errors import SamefoldError

RESULTS_FORMAT = 1
"""Version of a results folder: its layout, and the fields of its tables and JSON files."""

_place: ContextVar[Callable[[Path, Path], object]] = ContextVar("place", default=Path.replace)


@contextmanager
def placed_by(place: Callable[[Path, Path], object]) -> Iterator[None]:
    """Inside it, `place(scratch, path)` moves each file that has been written to where it goes."""
    token = _place.set(place)
    try:
        yield
    finally:
        _place.reset(token)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; move it onto `path` if no error occurs."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb") as file:  # NFS reports a full disk only now
            os.fsync(file.fileno())
        _place.get()(scratch, path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, record: dict[str, Any]) -> None:
    """Write a record, stamped with the version of the results format."""
    stamped = {"format_version": RESULTS_FORMAT, **record}
    write_text(path, json.dumps(stamped, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


def write_cache(path: Path, value: object) -> None:
    """Hand a later job something that `cached.admit` admits."""
    from samefold.core import cached  # a run with nothing to do does without NumPy

    with atomic(path) as scratch, scratch.open("wb") as file:
        cached.Pickler(file, protocol=5).dump(value)


def read_cache(path: Path) -> Any:
    from samefold.core import cached
    from samefold.core.unpickling import RefusedError, unpickled

    with path.open("rb") as file:
        try:
            return unpickled(file, cached.admit)
        except (RefusedError, pickle.UnpicklingError) as error:
            raise SamefoldError(
                f"{path} is not as samefold wrote it: {error}. Delete it, and it is made again."
            ) from None


def checksum(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
