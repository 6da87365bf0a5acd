"""A model to use: tuned and calibrated as the scored ones were, then fitted on every row."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from samefold.core.settings import Block, Deciding, Protocol, Tuning, Unit, Validation
from samefold.data.table import Table
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import final_splits
from samefold.targets.task import Task
from samefold.training.fitting.fitted import FittedModel
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.unit import final_fit
from samefold.training.tuning.search import search
from samefold.training.tuning.store import TrialStore


def fit_on_all_rows(
    table: Table,
    task: Task,
    store: Path,
    code: str,
    *,
    unit: Unit,
    tuning: Tuning,
    protocol: Protocol,
    validation: Validation,
    deciding: Deciding,
    preprocess: Sequence[Block],
) -> FittedModel:
    """One more fold of `protocol`, which has no test rows."""
    splits = final_splits(table, task, protocol, validation, unit.seed)
    # A row without a time is in no inner split, but can be learned from.
    splits = replace(splits, folds=[replace(splits.folds[0], train=task.rows)])
    data, preprocessors = preprocess_fold(table, task, splits, 0, preprocess)
    fitter = Fitter(unit, tuning, data)
    result = search(fitter, TrialStore.of(store, fitter, code))
    return final_fit(fitter, result, preprocessors, task, splits, deciding)[0]
