"""A model to use: tuned and fitted on all of a target's rows, with none kept for testing."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from samefold.core.errors import SamefoldError
from samefold.core.seeds import derive_seed
from samefold.core.storage import checksum, read_cache
from samefold.fitting.fitted import FittedModel
from samefold.fitting.fitter import Fitter
from samefold.fitting.unit import final_fit
from samefold.folds.inner import inner_splits
from samefold.folds.splits import Fold, Splits
from samefold.preprocessing.fold import preprocess_fold
from samefold.settings import Block, Deciding, Tuning, Unit, Validation
from samefold.targets.task import Task
from samefold.tuning.search import search
from samefold.tuning.store import TrialStore

LEAST_INNER_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Order:
    """All that a final model is made from."""

    table: Path
    task: Path
    code: str
    """The fingerprint of the model's code when the study last ran."""
    unit: Unit
    tuning: Tuning
    validation: Validation
    deciding: Deciding
    rules: Sequence[Block]

    def basis(self) -> str:
        """A digest that a saved model carries, to tell whether the study has changed since."""
        unit = replace(self.unit, device="", threads=0)
        settings: list[Any] = [unit, self.tuning, self.validation, self.deciding, *self.rules]
        described = [self.code, checksum(self.table), checksum(self.task), *map(asdict, settings)]
        return hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()


def fit_on_all_rows(order: Order, searches: Path, code: str) -> FittedModel:
    """Tune as the study does, and fit the best settings on every row.

    A network needs validation rows to stop, so it is the average of several, each stopped on
    another part of the rows. Every model's decision rule comes from fits to the same parts.
    """
    table, task = read_cache(order.table), read_cache(order.task)
    splits = _splits(task, order, order.validation)
    data, preprocessors = preprocess_fold(table, task, splits, 0, order.rules)
    fitter = Fitter(order.unit, order.tuning, data)
    result = search(fitter, TrialStore.of(searches, fitter, code))
    if order.validation.inner_folds < LEAST_INNER_FOLDS:
        more = Validation(inner_folds=LEAST_INNER_FOLDS, fewer_inner_folds=True)
        splits = _splits(task, order, more)
        data, preprocessors = preprocess_fold(table, task, splits, 0, order.rules)
    untuned, fitter = result | {"best_trial": None}, replace(fitter, data=data)
    fitted, _ = final_fit(fitter, untuned, preprocessors, task, splits, order.deciding)
    return replace(fitted, basis=order.basis())


def _splits(task: Task, order: Order, validation: Validation) -> Splits:
    groups = None if task.groups is None else task.group_codes()
    seed = derive_seed(order.unit.seed, "final")
    inner = inner_splits(task.rows, task.y, groups, validation, seed)
    if inner is None:
        raise SamefoldError(f"{task.name} has too few groups to set any aside for validation.")
    fold = Fold(number=0, train=task.rows, test=task.rows[:0], inner=inner)
    return Splits(
        target=task.name, protocol="final", folds=[fold], grouped=True, split_by=None, findings=[]
    )
