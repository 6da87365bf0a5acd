"""What would mislead a study of a numeric target: features that give it away, and heavy skew."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import rankdata, skew

from samefold.core.findings import Finding, config_line
from samefold.folds.audit.association import codes_of
from samefold.folds.audit.feature import Feature
from samefold.folds.audit.leaks import LEAST_GROUPS, LEAST_ROWS, leak
from samefold.targets.task import Task

BY_RANKS, BY_LOOKUP = 0.98, 0.95
"""A rank correlation, and a share of the variance, beyond what one measurement has by nature."""
SUSPECT = 0.9
"""A rank correlation that deserves a look, though nature has such ones."""
BINS = 20
HEAVY_SKEW = 2


def number_findings(features: Sequence[Feature], task: Task) -> Iterator[Finding]:
    if "numbers" not in task.kind.traits:
        return
    y, groups = task.y[task.rows], codes_of(task.group_codes()[task.rows])
    if len(y) >= 2 * LEAST_ROWS:
        ranks = rankdata(y)
        for feature in features:
            if reason := _gives_away(feature, y, ranks, groups):
                yield leak(feature, f"{feature.name!r} gives {task.column!r} away: {reason}.", [])
            elif abs(close := _rank_correlation(feature, y, ranks)) >= SUSPECT:
                message = (
                    f"{feature.name!r} follows {task.column!r} closely: their rank correlation is "
                    f"{close:.3f}. If it is another measure of the outcome, leave it out."
                )
                remedy = config_line("data.ignore", [feature.name])
                yield Finding("leak.suspected", [feature.name], message, remedy=remedy)
    heavy = len(y) >= 2 * LEAST_ROWS and (skewness := skew(y)) > HEAVY_SKEW
    if (
        heavy
        and task.target.transform == "none"
        and y.min() > 0
        and abs(skew(np.log(y))) < skewness
    ):
        message = (
            f"{task.column!r} is heavily skewed: its largest value is "
            f"{y.max() / np.median(y):,.1f} times its median, so a few rows will decide every fit. "
            "Models can learn its logarithm instead; the scores stay in its own units."
        )
        remedy = config_line(f"targets.{task.name}.transform", "log")
        yield Finding("skewed.target", [task.column], message, remedy=remedy)


def _gives_away(
    feature: Feature, y: np.ndarray, ranks: np.ndarray, groups: np.ndarray
) -> str | None:
    known, levels = feature.known, feature.codes
    if feature.distinct < 2 or len(np.unique(groups[known])) < LEAST_GROUPS:
        return None
    if feature.kind == "number" and feature.distinct > BINS:
        if abs(correlation := _rank_correlation(feature, y, ranks)) >= BY_RANKS:
            return f"their rank correlation is {correlation:.3f}"
        places, levels = rankdata(feature.values[known]), np.full(len(y), BINS)
        levels[known] = (places - 1) * BINS / len(places)
    if max(explained := [_explained(levels, v, groups) for v in (y, ranks)]) >= BY_LOOKUP:
        return f"its value alone explains {max(explained):.0%} of the variation"
    return None


def _rank_correlation(feature: Feature, y: np.ndarray, ranks: np.ndarray) -> float:
    """0 unless the feature is a measurement that most rows have."""
    known, measured = feature.known, feature.kind == "number" and feature.distinct > BINS
    if not measured or known.sum() < max(2 * LEAST_ROWS, len(y) / 2) or not np.ptp(y[known]):
        return 0.0
    of_target = ranks if known.all() else rankdata(y[known])
    return float(np.corrcoef(rankdata(feature.values[known]), of_target)[0, 1])


def _explained(levels: np.ndarray, y: np.ndarray, groups: np.ndarray) -> float:
    """R² of the mean of other groups' rows with the same level."""
    cells, y = codes_of(groups * (levels.max() + 1) + levels), y - y.mean()
    total, count = (
        np.bincount(levels, v)[levels] - np.bincount(cells, v)[cells] for v in (y, None)
    )
    return float(1 - ((y - total / count.clip(min=1)) ** 2).sum() / (y**2).sum())
