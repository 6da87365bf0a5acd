"""How sure a score is, from leaving out one group of test rows at a time. Nothing is refitted.

benchmarks/check_statistics.py chose the allowances below, and benchmarks/README.md has its results.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from samefold.targets.metrics.panel import Metric, Predictions
from samefold.targets.metrics.resampling import VALUES_PER_CHUNK

POWER = 0.8
SHUFFLES = 8
# A score's variance is raised by these shares, for what the test rows cannot show: each group also
# trained the other folds' models. Repeats do not shrink what is added.
FOR_SCORES, FOR_DIFFERENCES, FOR_PROPER_SCORES, FOR_CHANCE = 0.25, 0.5, 0.3, 1.0
UNSEEN = 1.5
"""Where no group moves a score, its error is this over their number. The interval then reaches
about 3 / groups, which is how common a thing can be that none of them showed."""


def _t_beyond(tail: Any, freedom: Any) -> Any:
    """As `scipy.stats.t.isf`, which takes a second to import and 100 times as long to call."""
    return -stdtrit(freedom, tail)


@dataclass(frozen=True)
class Estimate:
    """A value whose error follows Student's t. Its interval and its tests therefore agree."""

    value: float
    error: float
    freedom: float
    family: int = 1
    """Its interval and `p_adjusted` hold for so many estimates at once, by Šidák's rule."""

    def among(self, family: int) -> Self:
        return replace(self, family=max(1, family))

    def __sub__(self, other: Self) -> Self:
        """Of two that are independent, with Welch's degrees of freedom."""
        error = np.hypot(self.error, other.error)
        freedom = 1 / sum((part.error / error) ** 4 / part.freedom for part in (self, other))
        return type(self)(self.value - other.value, error, freedom)

    def interval(self, confidence: float) -> tuple[float, float]:
        reach = self.error * _t_beyond(self._level(confidence) / 2, self.freedom)
        return self.value - reach, self.value + reach

    def reach(self, confidence: float) -> float:
        """How far the truth may lie on one given side of the value."""
        return self.error * _t_beyond(self._level(confidence), self.freedom)

    def _level(self, confidence: float) -> float:
        return 1 - confidence ** (1 / self.family)

    def share_interval(self, sizes: np.ndarray, confidence: float) -> tuple[float, float]:
        """For a share of some rows, of which each group has `sizes`: Wilson's interval for as many
        independent rows as would have this error (Korn and Graubard, 1998).

        A share of 0 or 1 has no error to go by, so each group then counts as one row.
        """
        share, tail, rows = self.value, (1 - confidence) / 2, sizes.sum()
        count = rows**2 / (sizes**2).sum()
        if 0 < share < 1:
            by_rows, by_groups = _t_beyond(tail, np.maximum(1, [rows - 1, count - 1]))
            worth = share * (1 - share) / self.error**2
            count = min(worth, rows) * (by_rows / by_groups) ** 2
        added = ndtri(tail) ** 2 / count
        reach = np.sqrt(added * share * (1 - share) + added**2 / 4)
        low, high = (share + added / 2 + np.array([-reach, reach])) / (1 + added)
        return round(low, 12), round(high, 12)

    def p_value(self, side: int = 0) -> float:
        """Against 0: on both sides, or only on that of a sign."""
        t = self.value / self.error
        return stdtr(self.freedom, -side * t) if side else 2 * stdtr(self.freedom, -abs(t))

    @property
    def p_adjusted(self) -> float:
        return 1 - (1 - self.p_value()) ** self.family

    def detectable(self, confidence: float) -> float:
        """The size of a true value that the two-sided, adjusted test finds with `POWER`."""
        tails = [self._level(confidence) / 2, 1 - POWER]
        return self.error * _t_beyond(tails, self.freedom).sum()


@dataclass(frozen=True)
class Jackknife:
    values: np.ndarray
    """(repeats, 1 + groups): a score on all test rows, and then without each group."""
    sizes: np.ndarray
    """The rows of each group."""
    unit: float = 1.0
    """The size of the scores. Twelve digits below it, there is only the noise of arithmetic."""
    by_rows: Self | None = None
    """The same without regard to groups. A few groups can agree by luck, but are never more
    evidence than as many independent rows."""

    @classmethod
    def of(cls, metric: Metric, values: np.ndarray, sizes: np.ndarray) -> Self:
        return cls(values, sizes, values[:, 0].max() if metric.in_units else 1.0)

    def __sub__(self, other: Self) -> Self:
        by_rows = self.by_rows and other.by_rows and self.by_rows - other.by_rows
        unit = max(self.unit, other.unit)
        repeats = np.lcm(len(self.values), len(other.values))  # two protocols may differ in those
        ours, theirs = (np.tile(j.values, (repeats // len(j.values), 1)) for j in (self, other))
        return replace(self, values=ours - theirs, unit=unit, by_rows=by_rows)

    def _rounded(self, values: np.ndarray) -> Any:
        return (values / (self.unit or 1)).round(12) * self.unit

    @property
    def value(self) -> float:
        return self._rounded(self.values[:, 0].mean())

    def estimate(self, allowance: float) -> Estimate:
        value = self.value
        if len(self.sizes) == 1:
            return Estimate(value, np.nan, 1)
        freedom, error = degrees_of_freedom(self.sizes), self._error(allowance)
        if self.by_rows:
            error = np.maximum(error, self.by_rows._error(allowance))
        return Estimate(value, error or (self.unit or 1) * UNSEEN / (freedom + 1), freedom)

    def _error(self, allowance: float) -> float:
        moves, groups = self._rounded(self.values[:, 1:] - self.values[:, :1]), len(self.sizes)
        of_mean, of_one = (moves.mean(axis=0) ** 2).sum(), (moves**2).mean(axis=0).sum()
        return np.sqrt((groups - 1) / groups * (of_mean + allowance * of_one))


def degrees_of_freedom(sizes: np.ndarray) -> float:
    """Bell and McCaffrey's (2002) for a mean over groups of these sizes: one less than their
    number if they are even, and fewer if they are not."""
    odds = sizes / (sizes.sum() - sizes)
    squares = (odds**2).sum()
    return max(1.0, odds.sum() ** 2 / (squares + squares**2 - (odds**4).sum()))


@dataclass(frozen=True)
class Tested:
    """One model's test rows under one protocol."""

    repeats: Sequence[Predictions]
    groups: Sequence[np.ndarray]
    """For each repeat, each row's group, numbered from 0 over all repeats."""

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(np.concatenate(self.groups))

    def jackknives(self, metrics: Sequence[Metric]) -> list[Jackknife]:
        values = self._left_out(lambda _, rows: [metric(rows) for metric in metrics])
        return [Jackknife.of(m, values[:, number], self.sizes) for number, m in enumerate(metrics)]

    def shuffled(
        self, metric: Metric, strata: Sequence[np.ndarray], rng: np.random.Generator
    ) -> Jackknife:
        """The score if rows swapped their predictions at random, within their stratum.

        A group that is left out takes its labels with it, and its predictions wherever they went.
        """
        times = -(-SHUFFLES // len(self.repeats))
        partners = [[_shuffle(stratum, rng) for _ in range(times)] for stratum in strata]

        def score(repeat: int, rows: Predictions) -> list[np.ndarray]:
            return [metric(_predicted_as(rows, other)) for other in partners[repeat]]

        return Jackknife.of(metric, self._left_out(score).mean(axis=1), self.sizes)

    def _left_out(self, scores: Callable[[int, Predictions], list[np.ndarray]]) -> np.ndarray:
        """(repeats, scores, 1 + groups)."""
        repeats = []
        for number, (rows, groups) in enumerate(zip(self.repeats, self.groups, strict=True)):
            chunks = (replace(rows, weights=w) for w in _weights(groups, len(self.sizes)))
            with np.errstate(invalid="ignore"):  # no row is left of a single group
                repeats.append(np.hstack([scores(number, chunk) for chunk in chunks]))
        return np.stack(repeats)


def _predicted_as(rows: Predictions, others: np.ndarray) -> Predictions:
    """Each row with another's prediction. It counts in the draws that hold both."""
    return replace(
        rows,
        proba=rows.proba[others],
        decided=None if rows.decided is None else rows.decided[others],
        weights=rows.weights * rows.weights[:, others],
        sortings={},
    )


def _weights(groups: np.ndarray, count: int) -> Iterator[np.ndarray]:
    left_out, step = np.arange(-1, count), max(1, VALUES_PER_CHUNK // len(groups))
    for start in range(0, len(left_out), step):
        yield (groups != left_out[start : start + step, None]).astype(float)


def _shuffle(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    partner = np.empty(len(strata), dtype=int)
    partner[np.argsort(strata, kind="stable")] = np.lexsort((rng.random(len(strata)), strata))
    return partner
