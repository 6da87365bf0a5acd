"""From local effects to an accumulated curve, and how sure that curve is."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import stats

TINY = np.finfo(float).tiny
LEAST_SCALE, STEEPNESS = 2, 4
"""Chosen on planted effects. docs/explain.md has the coverage on others."""


@dataclass(frozen=True, kw_only=True)
class Curve:
    effect: np.ndarray
    """(points, outputs)"""
    without_group: np.ndarray
    """(groups, points, outputs): how it changes when a group's test rows are left out."""
    without_fold: np.ndarray
    """The same, when a fold's test rows and so its model are left out."""
    group_sizes: np.ndarray
    training_per_test: float
    times_tested: float
    """The mean number of folds that test a row."""

    def combined(self, weights: np.ndarray) -> Self:
        """Its points become these (new points, points) sums of them."""
        parts = ("effect", "without_group", "without_fold")
        return replace(self, **{name: weights @ getattr(self, name) for name in parts})

    def reach(self, confidence: float) -> np.ndarray:
        """Half the width of the interval at each point.

        The variance that the test rows cause comes from leaving out their groups. That of training
        shows between the folds, whose models share most of their rows and so agree too well. A
        jackknife scales their differences up for that, but would scale up their test rows' noise
        too. So that scale is reached only where groups explain next to none of those differences.
        """
        groups, folds = map(_jackknife_variance, (self.without_group, self.without_fold))
        count, sizes = len(self.without_fold), self.group_sizes
        unexplained = max(0, 1 - groups.sum() / self.times_tested / max(folds.sum(), TINY))
        full = self.training_per_test * (count - 1)
        least = min(LEAST_SCALE * self.times_tested, (count - 1) / 2, full)
        training = (least + (full - least) * unexplained**STEEPNESS) * folds
        share = training / (groups + training).clip(min=TINY)
        even_groups = sizes.sum() ** 2 / (sizes**2).sum()
        freedom = 1 / (share**2 / max(1, count - 1) + (1 - share) ** 2 / max(1, even_groups - 1))
        return np.sqrt(groups + training) * stats.t.isf((1 - confidence) / 2, freedom)


def mean_steps(
    local: np.ndarray,
    steps: np.ndarray,
    count: int,
    *,
    rows: np.ndarray,
    groups: np.ndarray,
    folds: np.ndarray,
    training_per_test: float,
) -> Curve:
    """The mean of the (rows, outputs) local effects in each of `count` steps.

    A step with no rows is 0, so one that rests on a single group is as unsure as it is large.
    """

    def totals(units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        at = np.unique(units, return_inverse=True)[1], steps
        sums, sizes = (np.zeros((at[0].max() + 1, count, n)) for n in (local.shape[1], 1))
        np.add.at(sums, at, local)
        np.add.at(sizes, at, 1)
        return sums, sizes

    def without(units: np.ndarray) -> np.ndarray:
        unit_sums, unit_sizes = totals(units)
        return (sums - unit_sums) / (sizes - unit_sizes).clip(min=1) - means

    sums, sizes = (total[0] for total in totals(np.zeros(len(steps))))
    means = sums / sizes.clip(min=1)
    return Curve(
        effect=means,
        without_group=without(groups),
        without_fold=without(folds),
        group_sizes=np.unique(groups, return_counts=True)[1],
        training_per_test=training_per_test,
        times_tested=len(set(zip(rows, folds, strict=True))) / len(set(rows)),
    )


def _jackknife_variance(changes: np.ndarray) -> np.ndarray:
    return (len(changes) - 1) / len(changes) * (changes**2).sum(axis=0)
