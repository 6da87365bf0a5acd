"""Answering `samefold run` without Snakemake, if nothing has changed since a run left all current.

This knows nothing of what a study depends on. It notes every file and folder that the run looked
at or looked for, and any difference, however harmless, means an ordinary run. It imports little.
"""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from samefold.core.folder import Folder
from samefold.core.origin import origin
from samefold.core.storage import checksum, read_json, write_json
from samefold.workflow.device import visible_gpus
from samefold.workflow.identity import digest

Said = list[tuple[int, str]]
"""Texts, each with the number of its stream."""

TICK_SECONDS = 2
"""Of the coarsest file system's clock. A newer file can change again and keep its dates."""
_CACHES = {".snakemake", "__pycache__"}
_OF_THE_SHELL = {"_", "OLDPWD", "SHLVL"}


class Witness:
    """Of one command, in this folder."""

    def __init__(self, words: list[str]) -> None:
        self._file = Path(f".snakemake/samefold/settled/{digest(words)}.json").absolute()
        variables = {name: os.environ[name] for name in sorted(os.environ.keys() - _OF_THE_SHELL)}
        self._setting = digest([str(Path.cwd()), sys.path, variables, origin(), visible_gpus()])
        self._files: dict[str, Any] = {}
        self._listings: dict[str, Any] = {}
        self._made: set[str] = set()
        self._watches = False

    def recall(self) -> Said:
        """What a run would say now. Nothing, unless that is known."""
        with suppress(OSError, ValueError, KeyError):
            last = read_json(self._file)
            if (
                last["setting"] == self._setting
                and all(_listing(folder) == names for folder, names in last["listings"].items())
                and all(_state(file, was) == was for file, was in last["files"].items())
            ):
                return last["said"]
        return []

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Python announces what it opens and lists, but not what it only asks about."""
        asking = {name: getattr(os, name) for name in ("stat", "lstat")}
        vars(os).update({name: self._announced(ask) for name, ask in asking.items()})
        os.supports_follow_symlinks.add(os.stat)
        sys.addaudithook(self._note)
        self._watches = True
        for folder in sys.path:  # which imports have listed already
            self._note("os.listdir", (folder,))
        try:
            yield
        finally:
            self._watches = False
            vars(os).update(asking)

    def keep(self, folder: Folder, is_current: Callable[[], bool], said: Said) -> None:
        """At the end of a run. Its results count as they are now, and all else as first seen."""
        self._watches, ours = False, Folder(folder.root.absolute())

        def counts(path: Path, was: Any) -> bool:
            """Among the results, only a file of the user's does."""
            if not path.is_relative_to(ours.root):
                return True
            is_file = was and "kind" not in was
            return is_file and ours.is_stamped(path) and not ours.stamp(path).exists()

        files = {path: was for path, was in self._files.items() if counts(Path(path), was)}
        files = {path: was for path, was in files.items() if path not in self._made}
        listings = {path: was for path, was in self._listings.items() if counts(Path(path), None)}
        for place, _, names in os.walk(ours.root, followlinks=True):
            listings[place] = _listing(place)
            files = {f"{place}/{name}": _state(f"{place}/{name}") for name in names} | files
        if is_current():
            record = {"setting": self._setting, "files": files, "listings": listings, "said": said}
            with suppress(OSError, UnicodeError):
                write_json(self._file, record)

    def _announced(self, ask: Callable[..., Any]) -> Callable[..., Any]:
        def announced(path: Any, **options: Any) -> Any:
            self._note("open", (path,))
            return ask(path, **options)

        return announced

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir", "os.mkdir") or not self._watches:
            return
        if isinstance(arguments[0], int):
            return
        path = str(Path(os.fsdecode(arguments[0] or ".")).absolute())
        if path.startswith(("/proc/", "/sys/")) or not _CACHES.isdisjoint(path.split("/")):
            return
        seen, look = (self._files, _state) if event == "open" else (self._listings, _listing)
        if event == "os.mkdir":
            self._made.add(path)
        elif path not in seen:
            seen[path] = None  # looking is announced too
            seen[path] = look(path)


def _listing(folder: str) -> list[str] | None:
    """Without the folders that a first run makes."""
    with suppress(OSError, ValueError):
        made = {*_CACHES, "results"} if Path(folder) == Path.cwd() else _CACHES
        return sorted({found.name for found in Path(folder).iterdir()} - made)
    return None


def _state(path: str, earlier: Any = None) -> dict[str, Any] | None:
    """None where there is nothing. A new file's content counts, now and in each later look."""
    with suppress(OSError, ValueError):
        if not stat.S_ISREG((found := Path(path).stat()).st_mode):
            return {"kind": stat.S_IFMT(found.st_mode), "is": [found.st_dev, found.st_ino]}
        with Path(path).open("rb", buffering=0) as file:  # only then does NFS ask its server
            found = os.fstat(file.fileno())
        state = {"is": [found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns]}
        is_new = "content" in earlier if earlier else time.time() - found.st_ctime < TICK_SECONDS
        return state | {"content": checksum(Path(path))} if is_new else state
    return None
