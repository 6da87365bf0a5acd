"""Dividing a fold's training rows for tuning and stopping. Test rows are never looked at."""

import numpy as np

from samefold.core.settings import Validation
from samefold.folds.allocation import held_out_sets
from samefold.folds.splits import Inner
from samefold.targets.task import Task


def inner_splits(
    rows: np.ndarray, task: Task, groups: np.ndarray | None, validation: Validation, seed: int
) -> list[Inner] | None:
    """Stratified splits of `rows`, keeping `groups` whole. None if there are too few groups.

    `groups` covers the whole table.
    """
    members = None if groups is None else groups[rows]
    available, folds = len(rows if members is None else np.unique(members)), validation.inner_folds
    if validation.fewer_inner_folds:
        folds = min(folds, available)
    if available < max(2, folds):
        return None
    fraction = validation.validation_fraction if folds == 1 else None
    masks = held_out_sets(
        task.kind.strata(task.y[rows]), members, folds=folds, fraction=fraction, seed=seed
    )
    if validation.fewer_inner_folds:
        masks = [held for held in masks if len(np.unique(task.y[rows[~held]])) > 1] or masks
    return [Inner(rows[~held], rows[held]) for held in masks]
