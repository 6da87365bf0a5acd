"""Training on the past and testing on the future, in outer and inner splits alike."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.phrases import counted, span
from samefold.core.settings import Validation
from samefold.data.table import Table
from samefold.data.tables.times import limits, ordered_values, require_one_order, spelled
from samefold.folds.kind import Division, ProtocolKind
from samefold.folds.splits import Fold, Inner, Splits
from samefold.targets.task import Task

VALIDATED_SHARE = 0.5
"""Several inner folds share the later half, so that each has at least the earlier to train on."""


class Temporal(ProtocolKind):
    key = "temporal"
    needs = ("column",)
    takes = ("test_from", "folds", "test_fraction", "grouped")
    holds_column_out = in_time_order = True

    @classmethod
    def defaults(cls, has_groups: bool) -> dict[str, Any]:
        return {"grouped": has_groups}

    @property
    def known_folds(self) -> range:
        is_holdout = self.protocol.test_fraction or self.protocol.test_from is not None
        return range(1 if is_holdout else self.protocol.folds)

    def whole(self, table: Table, task: Task) -> Splits:
        column, times = self._times(table)
        steps = pd.factorize(times, sort=True)[0]
        is_dated, findings = steps[task.rows] >= 0, []
        if not is_dated.any():
            raise SamefoldError(f"{self.where}.column: {column!r} is blank in every row.")
        if len(blank := task.rows[~is_dated]):
            words = f"a blank {column!r} left out {counted(len(blank), 'row')} of {task.name}"
            findings.append(self._left_out(column, blank, words))
        folds = [Fold.untested(task.rows[is_dated])]
        return self._splits(task, folds, split_by=column, steps=steps, findings=findings)

    def outer(self, table: Table, task: Task, seed: int, file: Table | None) -> Splits:
        whole, (column, times) = self.whole(table, task), self._times(table)
        rows, steps, findings = whole.folds[0].train, whole.steps, list(whole.findings)
        assert steps is not None
        folds, shared = [], []
        starts = self._starts(task, column, times, steps, rows)
        for number, (past, test) in enumerate(_periods(steps, rows, starts)):
            ends = _ends(times, test)
            if len(train := self._apart(task, past, test)) == 0:
                raise SamefoldError(
                    f"{self.where}: every group of {task.group_column!r} with rows before the test "
                    f"period {' to '.join(ends)} also has rows in it, which leaves none to train "
                    "on. To predict later rows of groups that are already known, add "
                    "`grouped: false`."
                )
            shared.append(np.setdiff1d(past, train))
            label = f"from {ends[0]}" if len(ends) > 1 else ends[0]
            folds.append(Fold(number=number, train=train, test=test, held_out=label))
        if len(lost := np.unique(np.concatenate(shared))):
            words = (
                f"groups of {task.group_column!r} with rows in a test period were left out of "
                f"training for that period, which removed {span(map(len, shared))} rows of "
                f"{task.name}{' per fold' if len(folds) > 1 else ''}"
            )
            findings.append(self._left_out(column, lost, words))
        return replace(whole, folds=folds, findings=findings)

    def inner(
        self, task: Task, splits: Splits, fold: Fold, validation: Validation, seed: int
    ) -> Division:
        """Each split validates on a period, and trains on what came before."""
        count, steps = validation.inner_folds, splits.steps
        assert steps is not None
        share = validation.validation_fraction if count == 1 else VALIDATED_SHARE
        if starts := _cuts(steps[fold.train], np.linspace(1 - share, 1, count + 1)[:-1]):
            periods = _periods(steps, fold.train, starts)
            inner = [Inner(self._apart(task, past, later), later) for past, later in periods]
            return [
                split for split in inner if len(np.unique(task.y[split.train])) > 1
            ] or inner, []
        message = (
            f"Under {splits.protocol}, all training rows of fold {fold.number} of {task.name} have "
            f"the same {splits.split_by!r}, so its validation rows were drawn at random."
        )
        drawn, _ = super().inner(task, splits, fold, validation, seed)
        return drawn, [Finding("split.one_time", [str(splits.split_by)], message)]

    def _times(self, table: Table) -> tuple[str, pd.Series]:
        column = table.column(self.protocol.column, key := f"{self.where}.column")
        require_one_order(table, column, key)
        times, inputs = ordered_values(table, column, key), table.input_kind
        if inputs.isolates is not None:
            # An isolate's mean spectrum is as late as the last one that went into it.
            times = times.where(inputs.usable).groupby(inputs.isolates).transform("max")
        return column, times

    def _starts(
        self, task: Task, column: str, times: pd.Series, steps: np.ndarray, rows: np.ndarray
    ) -> list[int]:
        """The first step of each test period."""
        protocol, covered = self.protocol, " to ".join(_ends(times, rows))
        if protocol.test_from is not None:
            first = limits(protocol.test_from, times, f"{self.where}.test_from")[0]
            start = times[times < first].nunique()
            if not steps[rows].min() < start <= steps[rows].max():
                raise SamefoldError(
                    f"{self.where}.test_from: there must be rows both before {protocol.test_from} "
                    f"and from then on, but {column!r} covers {covered} for {task.name}."
                )
            return [start]
        shares = np.linspace(0, 1, protocol.folds + 2)[1:-1]
        if protocol.test_fraction:
            shares = np.array([1 - protocol.test_fraction])
        if len(starts := _cuts(steps[rows], shares)) < len(shares):
            raise SamefoldError(
                f"{self.where}: {len(shares)} test periods and a first one to train on need "
                f"{len(shares) + 1} different times, but {column!r} has {len(starts) + 1} "
                f"({covered}). Ask for fewer folds, or give test_from."
            )
        return starts

    def _apart(self, task: Task, past: np.ndarray, later: np.ndarray) -> np.ndarray:
        if not self.keeps_groups_apart:
            return past
        groups = task.group_codes()
        return past[~np.isin(groups[past], groups[later])]

    def _left_out(self, column: str, rows: np.ndarray, words: str) -> Finding:
        message = f"Under {self.protocol.name}, {words}."
        return Finding("split.left_out", [column], message, rows.tolist())


def _ends(times: pd.Series, rows: np.ndarray) -> list[str]:
    """The first time of these rows, and the last if that is another."""
    return list(dict.fromkeys(map(spelled, (times.iloc[rows].min(), times.iloc[rows].max()))))


def _periods(
    steps: np.ndarray, rows: np.ndarray, starts: list[int]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each period, the rows before it and the rows in it."""
    period = np.searchsorted(starts, steps[rows], side="right") - 1
    return [(rows[period < number], rows[period == number]) for number in range(len(starts))]


def _cuts(steps: np.ndarray, shares: np.ndarray) -> list[int]:
    """The steps before which about these shares of the rows lie. Rows of one time stay together.

    If there are too few times for so many cuts, there is one before every time but the first.
    """
    distinct, sizes = np.unique(steps, return_counts=True)
    before, cuts = np.cumsum(sizes)[:-1] / len(steps), [-1]
    shares = shares[max(0, len(shares) - len(before)) :]
    for to_come, share in zip(range(len(shares))[::-1], shares, strict=True):
        nearest = int(np.abs(before - share).argmin())
        cuts.append(min(max(nearest, cuts[-1] + 1), len(before) - 1 - to_come))
    return [int(distinct[cut + 1]) for cut in cuts[1:]]
