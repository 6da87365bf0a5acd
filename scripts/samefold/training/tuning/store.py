"""A search's finished trials on disk, so that a killed search goes on where it stopped.

Each trial is one file, written whole and then renamed. That needs no lock, which makes it safe on
NFS. The folder is no output of any rule, since Snakemake deletes those before it reruns a job.
"""

import hashlib
import json
import pickle
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from samefold.core.software import version_of
from samefold.core.storage import read_json, write_cache, write_json
from samefold.models.registry import library_versions
from samefold.training.fitting.fitter import Fitter

SEARCH_FORMAT = 1


@dataclass(frozen=True)
class TrialStore:
    folder: Path

    @classmethod
    def of(cls, root: Path, fitter: Fitter, code: str) -> Self:
        """The store under `root` for exactly these rows, settings, code and library versions.

        The budget is left out of the key, so that a larger one extends the search.
        """
        goal = replace(fitter.tuning, trials=0, time_limit=None, budget_rows=None, runners_up=0)
        settings = [asdict(fitter.unit), asdict(goal)]
        about = [SEARCH_FORMAT, code, settings, fitter.data.kind.described()]
        versions = [version_of("optuna"), library_versions(fitter.model)]
        digest = hashlib.sha256(json.dumps([*about, *versions]).encode())
        for split in fitter.data.inner:
            for array in (split.X, split.y, split.X_val, split.y_val):
                digest.update(repr(array.shape).encode())
                digest.update(array.ravel().data)
        folder = root / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()  # marks it as the current one, for `samefold status`
        return cls(folder)

    def get(self, number: int) -> dict[str, Any] | None:
        """None also for a file that a dying machine left half written; that trial runs again."""
        try:
            record = read_json(self._path(number))
        except (FileNotFoundError, ValueError):
            return None
        return record if record.get("format_version") == SEARCH_FORMAT else None

    def put(self, number: int, record: dict[str, Any]) -> None:
        write_json(self._path(number), record | {"format_version": SEARCH_FORMAT})

    def hand_over(self, fitter: Fitter, launch: str) -> None:
        """Leave the best trials' members for the job that makes the final model.

        They may be of any class, so they are read as a plain pickle. `launch` is drawn afresh for
        each run, so no folder from elsewhere has a file of this name.
        """
        if fitter.fitted:
            write_cache(self.folder / f"members{launch}.pickle", fitter.fitted)

    def take_over(self, fitter: Fitter, launch: str) -> None:
        """If they are gone, damaged or another run's, the final fit trains the same ones again."""
        path = self.folder / f"members{launch}.pickle"
        with suppress(OSError, EOFError, pickle.UnpicklingError), path.open("rb") as file:
            fitter.fitted.update(pickle.load(file))
        for left in self.folder.glob("members*.pickle"):
            left.unlink()

    def clear(self) -> None:
        for trial in self.folder.glob("trial_*.json"):
            trial.unlink()
        with suppress(OSError):  # it holds something else
            self.folder.rmdir()

    def _path(self, number: int) -> Path:
        return self.folder / f"trial_{number:05}.json"
