"""Dividing a fold's training rows for tuning and stopping. Test rows are never looked at."""

import numpy as np

from samefold.core.settings import Validation
from samefold.folds.allocation import held_out_sets
from samefold.folds.splits import Inner
from samefold.targets.task import Task

LARGEST_VALIDATION_SHARE = 0.6


def inner_splits(
    rows: np.ndarray, task: Task, groups: np.ndarray | None, validation: Validation, seed: int
) -> list[Inner] | None:
    """Stratified splits of `rows`, keeping `groups` whole. None if there are too few groups.

    `groups` covers the whole table.
    """
    own = None if groups is None else groups[rows]
    available, folds = len(rows if own is None else np.unique(own)), validation.inner_folds
    if validation.fewer_inner_folds:
        folds = min(folds, available)
    if available < max(2, folds):
        return None
    fraction = validation.validation_fraction if folds == 1 else None
    masks = held_out_sets(
        task.kind.strata(task.y[rows]), own, folds=folds, fraction=fraction, seed=seed
    )
    if validation.fewer_inner_folds:
        masks = [held for held in masks if len(np.unique(task.y[rows[~held]])) > 1] or masks
    return [Inner(rows[~held], rows[held]) for held in masks]


def inner_splits_by_value(
    rows: np.ndarray,
    task: Task,
    values: np.ndarray,
    groups: np.ndarray,
    validation: Validation,
    seed: int,
) -> list[Inner] | None:
    """Splits that hold whole values out, as the outer leave-one-out split does.

    Every group that touches a held-out value goes to validation, so no row is lost.
    """
    by_value = inner_splits(rows[values[rows] != ""], task, values, validation, seed)
    if by_value is None:
        return None
    masks = [np.isin(groups[rows], groups[split.validation]) for split in by_value]
    return [Inner(rows[~held], rows[held]) for held in masks]


def leaves_enough_to_train(splits: list[Inner], task: Task) -> bool:
    return all(
        all(
            c in task.y[split.train] or c not in task.y[split.validation]
            for c in range(len(task.classes))
        )
        and len(split.validation)
        <= LARGEST_VALIDATION_SHARE * (len(split.train) + len(split.validation))
        for split in splits
    )
