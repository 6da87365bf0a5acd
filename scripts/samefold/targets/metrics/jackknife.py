"""How sure a score is, from leaving out one group of test rows at a time. Nothing is refitted.

benchmarks/check_statistics.py chose the allowances below, and docs/statistics.md has its results.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import stats

from samefold.targets.metrics.panel import Metric, Predictions
from samefold.targets.metrics.resampling import VALUES_PER_CHUNK

POWER = 0.8
SHUFFLES = 8


@dataclass(frozen=True)
class Allowance:
    """For what the test rows cannot show: each group also trained the other folds' models."""

    variance: float
    """The share of one cross-validation's variance that is added. Repeats do not shrink it."""
    freedom: float = 1.0
    """The share of the degrees of freedom that is kept."""


FOR_SCORES = Allowance(variance=0.25)
FOR_DIFFERENCES = Allowance(variance=0.5, freedom=0.5)
FOR_CHANCE = Allowance(variance=1.0)


@dataclass(frozen=True)
class Estimate:
    """A value whose error follows Student's t. Its interval and its tests therefore agree."""

    value: float
    error: float
    freedom: float

    def interval(self, confidence: float) -> tuple[float, float]:
        reach = self.error * stats.t.isf((1 - confidence) / 2, self.freedom)
        return self.value - reach, self.value + reach

    def share_interval(self, sizes: np.ndarray, confidence: float) -> tuple[float, float]:
        """For a share of some rows, of which each group has `sizes`: Wilson's interval for as many
        independent rows as would have this error (Korn and Graubard, 1998).

        A share of 0 or 1 has no error to go by, so each group then counts as one row.
        """
        share, tail, rows = self.value, (1 - confidence) / 2, sizes.sum()
        count = rows**2 / (sizes**2).sum()
        if 0 < share < 1:
            by_rows, by_groups = stats.t.isf(tail, np.maximum(1, [rows - 1, count - 1]))
            worth = share * (1 - share) / self.error**2 if self.error else rows
            count = min(worth, rows) * (by_rows / by_groups) ** 2
        added = stats.norm.isf(tail) ** 2 / count
        reach = np.sqrt(added * share * (1 - share) + added**2 / 4)
        low, high = (share + added / 2 + np.array([-reach, reach])) / (1 + added)
        return round(low, 12), round(high, 12)

    def p_value(self, side: int = 0) -> float:
        """Against 0: on both sides, or only on that of a sign."""
        if self.error == 0:
            return float(side * self.value <= 0 if side else self.value == 0)
        t = self.value / self.error
        return stats.t.sf(side * t, self.freedom) if side else 2 * stats.t.sf(abs(t), self.freedom)

    def detectable(self, level: float) -> float:
        """The size of a true value that a two-sided test at this level finds with `POWER`."""
        return self.error * stats.t.isf([level / 2, 1 - POWER], self.freedom).sum()


@dataclass(frozen=True)
class Jackknife:
    values: np.ndarray
    """(repeats, 1 + groups): a score on all test rows, and then without each group."""
    sizes: np.ndarray
    """The rows of each group."""
    unit: float = 1.0
    """The size of the scores. Twelve digits below it, there is only the noise of arithmetic."""

    @classmethod
    def of(cls, metric: Metric, values: np.ndarray, sizes: np.ndarray) -> Self:
        return cls(values, sizes, values[:, 0].max() if metric.in_units else 1.0)

    def __sub__(self, other: Self) -> Self:
        return replace(self, values=self.values - other.values, unit=max(self.unit, other.unit))

    def _rounded(self, values: np.ndarray) -> Any:
        return (values / (self.unit or 1)).round(12) * self.unit

    def estimate(self, allowance: Allowance) -> Estimate:
        whole, groups = self.values[:, :1], len(self.sizes)
        moves = self._rounded(self.values[:, 1:] - whole)  # a constant score has no error at all
        of_mean, of_one = (moves.mean(axis=0) ** 2).sum(), (moves**2).mean(axis=0).sum()
        variance = (groups - 1) / groups * (of_mean + allowance.variance * of_one)
        # Uneven groups count as fewer even ones.
        effective = self.sizes.sum() ** 2 / (self.sizes**2).sum()
        error = np.sqrt(variance) if groups > 1 else np.nan
        freedom = max(1, allowance.freedom * (effective - 1))
        return Estimate(self._rounded(whole.mean()), error, freedom)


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
        values = self._left_out(lambda _, own: [metric(own) for metric in metrics])
        return [Jackknife.of(m, values[:, number], self.sizes) for number, m in enumerate(metrics)]

    def shuffled(
        self, metric: Metric, strata: Sequence[np.ndarray], rng: np.random.Generator
    ) -> Jackknife:
        """The score if rows swapped their predictions at random, within their stratum.

        A group that is left out takes its labels with it, and its predictions wherever they went.
        """
        times = -(-SHUFFLES // len(self.repeats))
        partners = [[_shuffle(own, rng) for _ in range(times)] for own in strata]

        def score(repeat: int, own: Predictions) -> list[np.ndarray]:
            return [metric(own.predicted_as(other)) for other in partners[repeat]]

        return Jackknife.of(metric, self._left_out(score).mean(axis=1), self.sizes)

    def _left_out(self, scores: Callable[[int, Predictions], list[np.ndarray]]) -> np.ndarray:
        """(repeats, scores, 1 + groups)."""
        repeats = []
        for number, (own, groups) in enumerate(zip(self.repeats, self.groups, strict=True)):
            chunks = (replace(own, weights=w) for w in _weights(groups, len(self.sizes)))
            with np.errstate(invalid="ignore"):  # no row is left of a single group
                repeats.append(np.hstack([scores(number, chunk) for chunk in chunks]))
        return np.stack(repeats)


def _weights(groups: np.ndarray, count: int) -> Iterator[np.ndarray]:
    left_out, step = np.arange(-1, count), max(1, VALUES_PER_CHUNK // len(groups))
    for start in range(0, len(left_out), step):
        yield (groups != left_out[start : start + step, None]).astype(float)


def _shuffle(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    partner = np.empty(len(strata), dtype=int)
    partner[np.argsort(strata, kind="stable")] = np.lexsort((rng.random(len(strata)), strata))
    return partner
