"""From local effects to an accumulated curve, and how sure that curve is."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from samefold.analysis.explaining.held_out import ROUNDING, HeldOut
from samefold.analysis.jackknife import Estimate, degrees_of_freedom


@dataclass(frozen=True, kw_only=True)
class Curve:
    held: HeldOut
    effect: np.ndarray
    """(points, outputs)"""
    without_group: np.ndarray
    """(groups, points, outputs): how it changes when a group's test rows are left out."""
    of_models: np.ndarray
    """(folds, points, outputs): the curve of each fold's model, all on the same rows."""
    group_sizes: np.ndarray

    def combined(self, weights: np.ndarray) -> Self:
        """Its points become these (new points, points) sums of them."""
        parts = ("effect", "without_group", "of_models")
        return replace(self, **{name: weights @ getattr(self, name) for name in parts})

    def estimate(self) -> Estimate:
        """Of each point and output.

        The variance that the test rows cause comes from leaving out their groups. Each fold's model
        was trained without that fold, so on the same rows the models are a jackknife of training.
        """
        count, unit = len(self.without_group), self.held.unit
        testing = (count - 1) / count * ((self.without_group / unit) ** 2).sum(axis=0)
        training = self.held.training_per_test * (self.of_models / unit).var(axis=0)
        variance = (testing + training).clip(min=ROUNDING**2)
        of_groups, share = _freedom(self.group_sizes), training / variance
        # Repeats divide the same groups again, so each adds less than the one before.
        times, sizes = self.held.times_tested, [*map(len, self.held.folds.values())]
        per_fold = 1 / max(1, _freedom(np.array(sizes)) + 1 - times) + (1 - 1 / times) / of_groups
        freedom = 1 / (share**2 * min(1, per_fold) + (1 - share) ** 2 / of_groups)
        parts: Any = self.effect, unit * np.sqrt(variance), freedom
        return Estimate(*parts)


def mean_steps(
    held: HeldOut, local: np.ndarray, steps: np.ndarray, rows: np.ndarray, of_models: np.ndarray
) -> Curve:
    """The mean of the (rows, outputs) local effects in each step.

    A step with no rows is 0, so one that rests on a single group is as unsure as it is large.
    """
    _, groups, group_sizes = np.unique(held.groups[rows], return_inverse=True, return_counts=True)
    shape = len(group_sizes), of_models.shape[1]
    sums, sizes = np.zeros((*shape, local.shape[1])), np.zeros((*shape, 1))
    np.add.at(sums, (groups, steps), local)
    np.add.at(sizes, (groups, steps), 1)
    total, size = sums.sum(axis=0), sizes.sum(axis=0)
    means = total / size.clip(min=1)
    return Curve(
        held=held,
        effect=means,
        without_group=(total - sums) / (size - sizes).clip(min=1) - means,
        of_models=of_models,
        group_sizes=group_sizes,
    )


def _freedom(sizes: np.ndarray) -> float:
    return degrees_of_freedom(sizes) if len(sizes) > 1 else 1.0
