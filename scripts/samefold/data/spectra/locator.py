"""Finding the file that a cell of the labels table names."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from samefold.core.errors import SamefoldError, listed
from samefold.core.names import folded

SUFFIXES = (".txt", ".csv", ".tsv", ".dat", ".asc", ".xy", ".mzml", ".mzxml", ".xlsx", ".gz")


def spectrum_files(root: Path) -> Iterator[Path]:
    """Every file below `root` that could belong to a spectrum. The workflow's own are skipped."""
    visited = set()
    for folder, folders, files in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        inside = [] if real in visited else [name for name in folders if name[0] != "."]
        visited.add(real)
        folders[:] = sorted(name for name in inside if not _is_results(Path(folder, name)))
        for name in sorted(files):
            if name[0] != "." and (
                name.lower().endswith(SUFFIXES) or name in ("fid", "acqu", "acqus")
            ):
                yield Path(folder, name)


def home_of(labels: Path) -> Path:
    """Where spectra lie near a table of labels. DRIAMS has its tables under id/<year>/."""
    return labels.parents[2] if labels.parent.parent.name == "id" else labels.parent


def _is_results(folder: Path) -> bool:
    return folder.name == "results" and folder.resolve() == Path("results").resolve()


class Locator:
    """A cell is a path under the root, or the end of one, with or without the file's suffix."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.by_ending: dict[str, set[Path]] = defaultdict(set)
        for file in spectrum_files(root):
            relative = PurePosixPath(file.relative_to(root).as_posix())
            if file.name == "fid":
                names = list(relative.parents)[:-1]
            elif file.suffix:
                names = [relative, relative.with_suffix("")]
                names += [names[1].with_suffix("")] if file.suffix == ".gz" else []
            else:
                continue
            for name in names:
                for start in range(len(name.parts)):
                    self.by_ending[folded("/".join(name.parts[start:]))].add(file)

    def located(self, cells: Iterable[str], origin: str = "") -> Iterator[Path]:
        """The files of those cells that name one."""
        for cell in cells:
            with suppress(SamefoldError):
                yield self.find(cell, origin)

    def find(self, cell: str, origin: str = "") -> Path:
        """Among namesakes, a row of `2018_clean.csv` (its `origin`) means the one in `2018/`."""
        if not cell:
            raise SamefoldError("The cell is blank.")
        cell = cell.replace("\\", "/").rstrip("/")
        if os.path.exists(direct := self.root / cell):  # noqa: PTH110 (never raises)
            return direct
        below = folded(cell).removeprefix(folded(f"{self.root.name}/"))  # it may name the root too
        matches = sorted(self.by_ending.get(folded(cell)) or self.by_ending.get(below, set()))
        if not matches:
            raise SamefoldError(f"There is no such file under {self.root}.")
        words = re.split(r"[/_. ]", origin)
        matches = [file for file in matches if file.parent.name in words] or matches
        if len(matches) > 1:
            raise SamefoldError(
                f"It could be any of {listed(matches, 3)}. Give more of the path, or a root that "
                "holds only one of them."
            )
        return matches[0]
