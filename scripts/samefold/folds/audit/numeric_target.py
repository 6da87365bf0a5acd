"""What would mislead a study of a numeric target: features that give it away, and heavy skew."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.stats import rankdata, skew

from samefold.core.findings import Finding, config_line
from samefold.folds.audit.association import chance_of, codes_of, log_orders
from samefold.folds.audit.feature import Feature
from samefold.folds.audit.leaks import (
    EITHER_WAY,
    LEAST_FILLED,
    LEAST_ROWS,
    Pattern,
    judged,
    rivals_of,
)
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
    numbers, rivals = _Numbers(task), rivals_of(features)
    for feature in features:
        if finding := judged(feature, task, numbers.patterns(feature), rivals[feature.name]):
            yield finding
        elif feature.known.sum() >= max(2 * LEAST_ROWS, len(task.rows) / 2):
            for close in numbers.correlated(feature, SUSPECT):
                message = (
                    f"{feature.name!r} follows {task.column!r} closely: {close.reason}. If it is "
                    "another measure of the outcome, leave it out."
                )
                remedy = config_line("data.ignore", [feature.name])
                yield Finding("leak.suspected", [feature.name], message, remedy=remedy)
    y = numbers.y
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


class _Numbers:
    """A task's numbers and groups, against which one feature after another is tried.

    A pattern's chance is that of telling as well which rows lie above the mean.
    """

    def __init__(self, task: Task) -> None:
        self.y, self.groups = task.y[task.rows], codes_of(task.group_codes()[task.rows])
        self.ranks = rankdata(self.y)

    def patterns(self, feature: Feature) -> Iterator[Pattern]:
        known, levels = feature.known, feature.codes
        if feature.distinct < 2:
            return
        yield from self.correlated(feature, BY_RANKS)
        if feature.kind == "number" and feature.distinct > BINS:
            places, levels = rankdata(feature.values[known]), np.full(len(known), BINS)
            levels[known] = (places - 1) * BINS / len(places)
        for values in (self.y, self.ranks):
            guess = _means_elsewhere(levels, y := values - values.mean(), self.groups)
            if (explained := 1 - ((y - guess) ** 2).sum() / (y**2).sum()) >= BY_LOOKUP:
                above = np.bincount(levels, y)[np.unique(levels)] > 0
                rules = log_orders(np.bincount(above))
                chance = chance_of((guess > 0) == (y > 0), y > 0, self.groups, rules)
                yield Pattern(f"its value alone explains {explained:.0%} of the variation", chance)

    def correlated(self, feature: Feature, least: float) -> Iterator[Pattern]:
        """Over the rows that have the feature, if it is a measurement."""
        known = feature.known
        is_measured = feature.kind == "number" and feature.distinct > min(BINS, known.sum() / 2)
        if not is_measured or known.mean() < LEAST_FILLED or not np.ptp(self.y[known]):
            return
        x = rankdata(feature.values[known])
        y = self.ranks if known.all() else rankdata(self.y[known])
        if feature.distinct > 1 and abs(correlation := np.corrcoef(x, y)[0, 1]) >= least:
            above = y > y.mean()
            hits = ((x - x.mean()) * correlation > 0) == above
            reason = f"their rank correlation is {correlation:.3f}"
            if not known.all():
                reason += f" in the {known.mean():.0%} of rows that have both"
            yield Pattern(reason, chance_of(hits, above, self.groups[known], EITHER_WAY))


def _means_elsewhere(levels: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row, the mean of other groups' rows with the same level, or 0."""
    cells = codes_of(groups * (levels.max() + 1) + levels)
    total, count = (
        np.bincount(levels, v)[levels] - np.bincount(cells, v)[cells] for v in (y, None)
    )
    return total / count.clip(min=1)
