"""Training on the past and testing on the future, in outer and inner splits alike."""

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.phrases import counted, span
from samefold.core.settings import Protocol, Validation
from samefold.data.table import Table
from samefold.data.tables.times import limits, ordered_values, spelled
from samefold.folds.splits import Fold, Inner
from samefold.targets.task import Task

VALIDATED_SHARE = 0.5
"""Several inner folds share the later half, so that each has at least the earlier to train on."""


class Timeline:
    """A task's rows in the order of a protocol's column."""

    def __init__(self, table: Table, task: Task, protocol: Protocol) -> None:
        self.task, self.protocol, self.key = task, protocol, f"protocols.{protocol.name}"
        self.column = table.column(protocol.column, f"{self.key}.column")
        self.times = ordered_values(table, self.column, f"{self.key}.column")
        if table.spectra is not None and table.spectra.isolates is not None:
            # An isolate's mean spectrum is as late as the last one that went into it.
            times = self.times.where(table.spectra.usable)
            self.times = times.groupby(table.spectra.isolates).transform("max")
        self.steps, self.distinct = pd.factorize(self.times, sort=True)
        self.rows = task.rows[self.steps[task.rows] >= 0]
        self.findings: list[Finding] = []
        if len(blank := np.setdiff1d(task.rows, self.rows)):
            self._left_out(
                blank,
                f"a blank {self.column!r} left out {counted(len(blank), 'row')} of {task.name}",
            )
        if len(self.rows) == 0:
            raise SamefoldError(f"{self.key}.column: {self.column!r} is blank in every row.")

    def folds(self) -> list[Fold]:
        folds, shared = [], []
        for number, (past, test) in enumerate(self._periods(self.rows, self._starts())):
            train, period = self._apart(past, test), self._span(test)
            if len(train) == 0:
                raise SamefoldError(
                    f"{self.key}: every group of {self.task.group_column!r} with rows before the "
                    f"test period {period} also has rows in it, which leaves none to train on. To "
                    "predict later rows of groups that are already known, add `grouped: false`."
                )
            shared.append(np.setdiff1d(past, train))
            first, *more = map(spelled, self.distinct[np.unique(self.steps[test])])
            label = f"from {first}" if more else first
            folds.append(Fold(number=number, train=train, test=test, held_out=label))
        if len(lost := np.unique(np.concatenate(shared))):
            self._left_out(
                lost,
                f"groups of {self.task.group_column!r} with rows in a test period were left out of "
                f"training for that period, which removed {span(map(len, shared))} rows of "
                f"{self.task.name}{' per fold' * (len(folds) > 1)}",
            )
        return folds

    def inner_splits(self, rows: np.ndarray, validation: Validation) -> list[Inner] | None:
        """Each validates on a period and trains on what came before. None if all is one time."""
        count = validation.inner_folds
        share = validation.validation_fraction if count == 1 else VALIDATED_SHARE
        starts = _cuts(self.steps[rows], np.linspace(1 - share, 1, count + 1)[:-1])
        splits = [Inner(self._apart(past, own), own) for past, own in self._periods(rows, starts)]
        trainable = [split for split in splits if len(np.unique(self.task.y[split.train])) > 1]
        return trainable or splits or None

    def _starts(self) -> list[int]:
        """The first step of each test period."""
        protocol, steps, whole = self.protocol, self.steps[self.rows], self._span(self.rows)
        if protocol.test_from is not None:
            first = limits(protocol.test_from, self.times, f"{self.key}.test_from")[0]
            if not steps.min() < (start := int((self.distinct < first).sum())) <= steps.max():
                raise SamefoldError(
                    f"{self.key}.test_from: there must be rows both before {protocol.test_from} "
                    f"and from then on, but {self.column!r} covers {whole} for {self.task.name}."
                )
            return [start]
        shares = np.linspace(0, 1, protocol.folds + 2)[1:-1]
        if protocol.test_fraction:
            shares = np.array([1 - protocol.test_fraction])
        if len(starts := _cuts(steps, shares)) < len(shares):
            raise SamefoldError(
                f"{self.key}: {len(shares)} test periods and a first one to train on need "
                f"{len(shares) + 1} different times, but {self.column!r} has {len(starts) + 1} "
                f"({whole}). Ask for fewer folds, or give test_from."
            )
        return starts

    def _periods(self, rows: np.ndarray, starts: list[int]) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each period, the rows before it and the rows in it."""
        period = np.searchsorted(starts, self.steps[rows], side="right") - 1
        return [(rows[period < own], rows[period == own]) for own in range(len(starts))]

    def _apart(self, past: np.ndarray, later: np.ndarray) -> np.ndarray:
        if not self.protocol.keeps_groups_apart:
            return past
        groups = self.task.group_codes()
        return past[~np.isin(groups[past], groups[later])]

    def _span(self, rows: np.ndarray) -> str:
        ends = self.distinct[[self.steps[rows].min(), self.steps[rows].max()]]
        return " to ".join(dict.fromkeys(map(spelled, ends)))

    def _left_out(self, rows: np.ndarray, words: str) -> None:
        message = f"Under {self.protocol.name}, {words}."
        self.findings.append(Finding("split.left_out", [self.column], message, rows.tolist()))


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
