"""samefold removes or overwrites a file only if it wrote it, and nobody has changed it since.

Any other file is the user's. One that is only for readers stays where it is, and samefold's goes
beside it, as `methods.new.md`. One that is read as a result makes way, and goes under `kept/`.
"""

import glob
import logging
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path

from samefold.core.errors import listed
from samefold.core.folder import Folder
from samefold.core.storage import checksum, placed_by, write_text
from samefold.workflow.identity import NO_IDENTITY, content_of, read_stamp, write_stamp

log = logging.getLogger(__name__)


def is_ours(folder: Folder, file: Path) -> bool:
    if not file.is_file():
        return False
    if content := read_stamp(folder, file)[1]:
        return content == content_of(file)
    return file.is_relative_to(folder.work(""))  # version 1 stamped nothing


def is_edited(folder: Folder, file: Path) -> bool:
    return file.is_file() and folder.stamp(file).is_file() and not is_ours(folder, file)


def guarded(folder: Folder) -> AbstractContextManager[None]:
    """Inside it, the rule holds for every file that is written into the folder."""
    return placed_by(partial(_place, folder))


def remove(folder: Folder, path: Path) -> None:
    """A file, or the files of a directory, as far as they are ours."""
    for file in [*path.rglob("*")] if path.is_dir() else [path]:
        for version in [file, *_newer(folder, file)]:
            _unlink(folder, version)


def clear_away(folder: Folder, file: Path) -> None:
    """A file that the study no longer has, and that must not be taken for one of its results."""
    remove(folder, file)
    if is_edited(folder, file) and not folder.is_for_readers(file):
        _set_aside(folder, file)
    folder.stamp(file).unlink(missing_ok=True)


def original(file: Path) -> Path:
    """`methods.md` for `methods.new.md`, and for any other file that file."""
    return file.with_stem(re.sub(r"(?<=.)\.new\d*$", "", file.stem))


def latest(folder: Folder, file: Path) -> Path:
    """Where samefold's last version of a file is, or else the user's."""
    return next((one for one in [file, *_newer(folder, file)] if is_ours(folder, one)), file)


def kept_files(folder: Folder) -> set[Path]:
    return {file for file in folder.kept.rglob("*") if file.is_file()}


def left_alone(folder: Folder) -> list[str]:
    """A sentence for each of the user's files that has a new version beside it."""
    places = ("*.new*", "manuscript/*.new*", "figures/**/*.new*")
    files = {original(file) for place in places for file in folder.root.glob(place)}
    return [
        f"Your {file} is left as it is. The new one is {new}"
        for file in sorted(files)
        if file.exists() and (new := latest(folder, file)) != file
    ]


def moved(folder: Folder, kept_before: set[Path]) -> list[str]:
    """A sentence about the files that have since been set aside, if there are any."""
    files = sorted(kept_files(folder) - kept_before)
    text = "What you had edited or put in the place of a result is not used, and is kept as"
    return [f"{text} {listed(files, 10)}"] if files else []


@contextmanager
def telling(folder: Folder) -> Iterator[None]:
    """`guarded`, for a command that then says which files it set aside."""
    before = kept_files(folder)
    try:
        with guarded(folder):
            yield
    finally:
        for line in moved(folder, before):
            log.info("%s", line)


@contextmanager
def named_output(folder: Folder | None) -> Iterator[None]:
    """For a file that the user has named. One in its place is renamed, unless the study's folder
    has it on record as ours."""

    def place(scratch: Path, file: Path) -> None:
        written = checksum(scratch)
        found = checksum(file) if file.is_file() and file.stat().st_size else written
        if found != written and not (folder and folder.output_stamp(found).is_file()):
            file.rename(kept := _free(file, ".kept"))
            log.info("What was in %s is kept as %s", file, kept)
        scratch.replace(file)
        if folder:
            with suppress(OSError), placed_by(Path.replace):  # it may be read-only
                write_text(folder.output_stamp(written), "")

    with placed_by(place):
        yield


def _place(folder: Folder, scratch: Path, file: Path) -> None:
    """The stamp comes first, so that a killed job leaves no file that looks like a user's."""
    place = file
    if folder.is_stamped(file):
        content, (identity, before) = content_of(scratch), read_stamp(folder, file)
        for version in _newer(folder, file):
            _unlink(folder, version)
        same = file.is_file() and checksum(file) == checksum(scratch)
        if os.path.lexists(file) and not same and not is_ours(folder, file):
            if folder.is_for_readers(file):
                write_stamp(folder, place := _free(file, ".new"), NO_IDENTITY, content)
            else:
                _set_aside(folder, file)
        write_stamp(folder, file, identity if content == before else NO_IDENTITY, content)
    scratch.replace(place)


def _newer(folder: Folder, file: Path) -> list[Path]:
    if not folder.is_for_readers(file):
        return []
    found = file.parent.glob(f"{glob.escape(file.stem)}.new*")
    return [other for other in sorted(found) if original(other) == file]


def _unlink(folder: Folder, file: Path) -> None:
    if is_ours(folder, file):
        file.unlink()
        folder.stamp(file).unlink(missing_ok=True)


def _set_aside(folder: Folder, file: Path) -> None:
    kept = folder.kept / file.relative_to(folder.root)
    kept.parent.mkdir(parents=True, exist_ok=True)
    file.rename(_free(kept, ".kept") if os.path.lexists(kept) else kept)


def _free(file: Path, mark: str) -> Path:
    names = (file.with_stem(f"{file.stem}{mark}{n if n > 1 else ''}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))
