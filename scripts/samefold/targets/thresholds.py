"""Where to cut the probability of the positive class. A row at or above the cut is positive."""

import numpy as np

SLACK = 1e-9
"""Probabilities that differ by less are equal, however they were summed."""


def reaches(proba: np.ndarray, threshold: float | np.ndarray) -> np.ndarray:
    return proba >= threshold - SLACK


def youden_threshold(positive: np.ndarray, proba: np.ndarray) -> float:
    """The greatest sum of sensitivity and specificity, midway between the two nearest rows.

    Rows of one class, or of one probability, have nothing to choose by, and give 0.5.
    """
    values, place = np.unique(proba, return_inverse=True)
    missed, cleared = (np.bincount(place, side).cumsum() for side in (positive, ~positive))
    if len(values) == 1 or not (missed[-1] and cleared[-1]):
        return 0.5
    best = np.argmax((cleared * missed[-1] - missed * cleared[-1])[:-1])
    return float(values[best : best + 2].mean())


def required_threshold(
    proba: np.ndarray, groups: np.ndarray, sensitivity: float
) -> tuple[float, float]:
    """From the positive rows: the threshold, and how many independent rows they are worth.

    For independent rows, this is the highest threshold that a new positive row reaches with a
    probability of `sensitivity` or more (split conformal prediction). Rows that resemble their
    group count as fewer, which lowers it. With too few, it is the lowest probability of all.
    """
    effect = _design_effect(proba, groups)
    may_miss = (1 - sensitivity) * len(proba) - sensitivity * effect
    return float(np.sort(proba)[max(0, int(may_miss + SLACK))]), len(proba) / effect


def positives_needed(sensitivity: float) -> int:
    """With fewer independent ones, even the lowest of them is missed too often."""
    return int(np.ceil(sensitivity / (1 - sensitivity) - SLACK))


def is_promised(sensitivity: float, positives: float) -> bool:
    return positives + SLACK >= positives_needed(sensitivity)


def _design_effect(proba: np.ndarray, groups: np.ndarray) -> float:
    """How many rows are worth one independent row: the variance of their mean rank by groups,
    over that by rows. It lies between 1 and the size of a typical row's group."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    _, place, ties = np.unique(proba, return_inverse=True, return_counts=True)
    count, most = len(proba), (sizes**2).sum() / len(proba)
    ranks = (ties.cumsum() - ties / 2)[place] - count / 2
    if len(sizes) == 1 or not ranks.any():
        return float(most)
    by_groups = (np.bincount(member, ranks) ** 2 / (1 - sizes / count)).sum()
    return float(np.clip(by_groups / ((ranks**2).sum() / (1 - 1 / count)), 1, most))
