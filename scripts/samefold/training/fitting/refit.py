"""Fitting a tuned model again on all of a fold's training rows, its validation rows included."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median_high
from typing import Any

import numpy as np

from samefold.core.errors import DivergedError
from samefold.core.seeds import derive_seed
from samefold.core.settings import Validation
from samefold.folds.inner import inner_splits
from samefold.folds.preprocessing.matrices import Matrices
from samefold.folds.splits import Splits
from samefold.targets.task import Task
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.member import Member

WATCHED_ROWS = 32
"""Training rows that stand in for validation rows in the history. They decide nothing."""


def refitted(
    fitter: Fitter,
    params: dict[str, Any],
    trial: int,
    inner: Sequence[Member],
    task: Task,
    splits: Splits,
) -> list[Member]:
    """One estimator, or a network for each of the trial's `inner` members.

    No rows are left to stop a network, so it trains for as long as the typical member did.
    """
    whole = fitter.data.whole
    seeds = [fitter.fit_seed(trial, number) for number in range(len(inner))]
    if fitter.model.family == "conventional":
        return list(fitter.fit_many(params, [whole], seeds[:1]))
    rows = Matrices(whole.X, whole.y, whole.X_val, whole.y_val)
    if splits.in_time_order:
        # Validating on a later period stops a network early if that period holds something new,
        # and so too early to learn it.
        drawn = _drawn(fitter, rows, task, splits)
        inner = list(fitter.fit_many(params, drawn, seeds[: len(drawn)])) or inner
    last = median_high(member.last_epoch for member in inner)
    rows = replace(rows, X_val=rows.X[:WATCHED_ROWS], y_val=rows.y[:WATCHED_ROWS])
    members = list(fitter.fit_many(params | {"last_epoch": last}, [rows] * len(seeds), seeds))
    if any(member.diverged for member in members):
        key = f"search.{fitter.model.name}"
        raise DivergedError(f"Training on all training rows diverged. Lower {key}.lr.")
    return members


def _drawn(fitter: Fitter, rows: Matrices, task: Task, splits: Splits) -> list[Matrices]:
    """One split that takes no notice of time, if there are groups enough."""
    train = splits.fold(fitter.unit.fold).train
    groups = task.group_codes() if splits.grouped else None
    drawn = inner_splits(train, task, groups, Validation(), derive_seed(fitter.seed, "epochs"))
    masks = (np.isin(train, split.validation) for split in drawn or [])
    return [Matrices(rows.X[~held], rows.y[~held], rows.X[held], rows.y[held]) for held in masks]
