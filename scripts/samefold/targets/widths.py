"""How the size of a model's errors changes with its prediction.

The root of the absolute error, which is nearly normal, is regressed on the prediction's rank. So
neither the target's units nor a few wild errors or predictions decide the curve.
"""

from dataclasses import dataclass

import numpy as np

KNOTS = np.linspace(0.025, 0.975, 11)
DEGREES = (1, 2, 3)
LEAST_GROUPS = 3
LEAST_GAIN = 0.75
"""The standard errors by which a curve must predict left-out groups' errors better than a simpler
one does. Chosen with benchmarks/check_coverage.py."""
LEAST_ROOT = 0.3
"""Relative to the mean. No interval is under about a tenth of the usual width."""


@dataclass(frozen=True)
class Widths:
    left_out: np.ndarray
    """Each row's scale, from a curve fitted without its group. It calibrates as a new row's."""
    knots: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()
    """At those predictions, relative to the usual error. There are none without a trend."""


def fit_widths(predicted: np.ndarray, errors: np.ndarray, groups: np.ndarray) -> Widths:
    """Each group has one vote, as it has in `conformal_limit`."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    chosen = Widths(np.ones(len(errors)))
    if len(sizes) < LEAST_GROUPS or not errors.any():
        return chosen
    votes = 1 / sizes[member]
    roots = np.sqrt(errors) / np.average(np.sqrt(errors), weights=votes)
    knots = np.unique(np.quantile(predicted, KNOTS, method="nearest"))
    ranks = np.array([np.average(np.sign(knot - predicted), weights=votes) for knot in knots])
    least = None
    for degree in (0, *DEGREES[: len(knots) - 1]):
        at_knots = np.vander(ranks, degree + 1)
        design = np.column_stack([np.interp(predicted, knots, power) for power in at_knots.T])
        of_all, without = _least_squares(design, roots, member, votes)
        left_out = (design * without[member]).sum(axis=1).clip(min=LEAST_ROOT)
        losses = np.bincount(member, votes * (roots - left_out) ** 2)
        if least is None:
            least = losses
        elif _is_clear(least - losses):
            scales = (at_knots @ of_all).clip(min=LEAST_ROOT) ** 2
            least = losses
            chosen = Widths(left_out**2, tuple(knots.tolist()), tuple(scales.tolist()))
    return chosen


def _least_squares(
    design: np.ndarray, y: np.ndarray, member: np.ndarray, votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients from all groups, and a row of them for the fit without each."""
    width = design.shape[1]
    sums = np.zeros((member.max() + 1, width, width + 1))
    both = np.column_stack([design, y])
    np.add.at(sums, member, (votes[:, None] * design)[:, :, None] * both[:, None, :])
    sums = sums.sum(axis=0) - np.concatenate([0 * sums[:1], sums])
    fits = np.linalg.solve(sums[..., :-1] + 1e-9 * np.eye(width), sums[..., -1:])[..., 0]
    return fits[0], fits[1:]


def _is_clear(gains: np.ndarray) -> bool:
    return gains.mean() > LEAST_GAIN * gains.std(ddof=1) / np.sqrt(len(gains)) + 1e-9
