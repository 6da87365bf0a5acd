"""Features that give a target's classes away."""

from collections.abc import Iterable, Iterator, Sequence
from math import lgamma, log
from typing import NamedTuple

import numpy as np
import pandas as pd

from samefold.core.errors import listed
from samefold.core.findings import Finding, config_line
from samefold.folds.audit.association import (
    chance_of,
    codes_of,
    counts_elsewhere,
    counts_of,
    log_orders,
    lookup_hits,
    purity,
    threshold_hits,
)
from samefold.folds.audit.feature import Feature
from samefold.targets.task import Task

# Shares of the majority guess's errors that one column alone must remove. A measurement may be
# that good by nature (petal length removes 0.93 for the irises), so thresholds must do better.
BY_LOOKUP, BY_THRESHOLDS = 0.85, 0.97
DECIDES, DECIDE_TOGETHER = 0.9, 0.95
"""Share of some values' rows that have a class, and of the class's rows that have those values."""
FALSE_STOPS, FALSE_WARNINGS = 0.001, 0.2
"""How many features of a study may be expected to show a pattern by chance."""
LEAST_ROWS, LEAST_FILLED = 10, 0.1
"""A pattern in so many rows, or a copy in this share of them, bears on the scores."""
MEASURED_LEVELS, MAX_LEVELS = 16, 1000
MANY_OTHERS = 4
EITHER_WAY = log(2)


class Pattern(NamedTuple):
    reason: str
    chance: float
    """That a feature which is unrelated to the target has it."""


def leaks(features: Sequence[Feature], task: Task) -> Iterator[Finding]:
    if "classes" not in task.kind.traits:
        return
    classes, rivals = _Classes(task), rivals_of(features)
    found = {f.name: judged(f, task, classes.patterns(f), rivals[f.name]) for f in features}
    stopping = {name for name, finding in found.items() if finding and finding.stops}
    leaking = [f for f in features if f.name in stopping and len(f.sizes) <= len(f.codes) / 10]
    for feature in features:
        finding = found[feature.name]
        if feature.name not in stopping:
            if reason := _recodes(feature, leaking):
                finding = judged(feature, task, [Pattern(reason, 0)], 1)
            else:
                finding = classes.decided(feature, rivals[feature.name]) or finding
        if finding:
            yield finding


def rivals_of(features: Sequence[Feature]) -> dict[str, int]:
    """How many features have no more values than each, and so as good a chance of its pattern."""
    distinct = np.array([feature.distinct for feature in features])
    counts = np.sort(distinct[distinct > 1]).searchsorted(distinct, "right")
    return {feature.name: int(count) for feature, count in zip(features, counts, strict=True)}


def judged(
    feature: Feature, task: Task, patterns: Iterable[Pattern], rivals: int
) -> Finding | None:
    """By the first pattern that chance cannot explain, or else the one that it hardly can."""
    found = sorted(patterns, key=lambda pattern: max(pattern.chance * rivals, FALSE_STOPS))
    if not found or (expected := found[0].chance * max(1, rivals)) > FALSE_WARNINGS:
        return None
    name, reason = feature.name, found[0].reason
    if expected <= FALSE_STOPS:
        return leak(feature, f"{name!r} gives {task.column!r} away: {reason}.", [])
    message = (
        f"{name!r} may give {task.column!r} away: {reason}. With so few rows or groups, that could "
        "be chance. Leave it out, unless it is known before the outcome is."
    )
    return Finding("leak.suspected", [name], message, remedy=config_line("data.ignore", [name]))


def leak(feature: Feature, what: str, rows: list[int], **details: str) -> Finding:
    message = f"{what} Leave it out, unless it is known before the outcome is."
    remedy = config_line("data.ignore", [feature.name])
    return Finding("leak.column", [feature.name], message, rows, remedy, details=details)


def _recodes(feature: Feature, leaking: Sequence[Feature]) -> str | None:
    for source in leaking:
        varies = len(feature.codes) - feature.sizes.max() >= LEAST_ROWS
        if (
            varies
            and len(feature.sizes) <= len(source.sizes)
            and purity(source.codes, feature.codes) == 1
        ):
            return f"it is a recoding of {source.name!r}, which does"
    return None


class _Classes:
    """A task's classes and groups, against which one feature after another is tried."""

    def __init__(self, task: Task) -> None:
        self.task, self.y = task, task.y[task.rows]
        self.groups = codes_of(task.group_codes()[task.rows])
        self.sizes = np.bincount(self.y)
        self.errors = len(self.y) - self.sizes.max()
        """Those of always guessing the commonest class."""
        self.least_rows = min(LEAST_ROWS, self.errors / 2)

    def patterns(self, feature: Feature) -> Iterator[Pattern]:
        """The ways in which a feature tells all the classes, or they tell it."""
        y, codes, known = self.y, feature.codes, feature.known
        if len(feature.sizes) == 1:
            return
        if self.errors / 2 <= np.count_nonzero(known) <= len(y) - self.errors / 2:
            hits = lookup_hits(known.astype(int), y, self.groups)
            yield from self._told("where it is missing tells", hits, BY_LOOKUP, EITHER_WAY)
        if self._has_few_values(feature):
            yield from self._looked_up(feature)
            counts, others = counts_of(codes, y), len(y) - feature.sizes.max()
            if others >= self.least_rows and len(y) - counts.max(axis=0).sum() <= 0.01 * others:
                usual = counts.argmax(axis=0)
                rules = log_orders(np.bincount(usual))
                chance = chance_of(usual[y] == codes, codes, self.groups, rules)
                yield Pattern("the class fixes its value, so it is a coarser label", chance)
            if LEAST_FILLED <= known.mean() < 1 and self._is_copy(codes[known], y[known]):
                rules = lgamma(len(self.sizes) + 1)
                chance = chance_of(known[known], y[known], self.groups[known], rules)
                yield Pattern(
                    f"it is a copy in the {known.mean():.0%} of rows that have it", chance
                )
        is_measured = feature.distinct >= min(MEASURED_LEVELS, len(y) / 2)
        if is_measured and (scale := feature.scale) is not None:
            hits = y == np.bincount(y[~known], minlength=1).argmax()
            hits[known] = threshold_hits(scale[known], y[known])
            rules = lgamma(len(self.sizes) + 1 + (not known.all()))
            yield from self._told("thresholds on it tell", hits, BY_THRESHOLDS, rules)

    def _looked_up(self, feature: Feature) -> Iterator[Pattern]:
        counts = counts_of(feature.codes, self.y)
        # Judging by all rows is quick, and rules most columns out.
        if len(self.y) - counts.max(axis=1).sum() <= self.errors / 2:
            share = BY_THRESHOLDS if self._is_measured(feature) else BY_LOOKUP
            hits = lookup_hits(feature.codes, self.y, self.groups)
            rules = log_orders(np.bincount(counts.argmax(axis=1)))
            yield from self._told("its value alone tells", hits, share, rules)

    def _told(self, by: str, hits: np.ndarray, share: float, rules: float) -> Iterator[Pattern]:
        if np.count_nonzero(~hits) <= (1 - share) * self.errors:
            chance = chance_of(hits, self.y, self.groups, rules)
            yield Pattern(f"{by} the class of {hits.mean():.0%} of the rows", chance)

    def _is_copy(self, codes: np.ndarray, y: np.ndarray) -> bool:
        differing = len(y) - np.bincount(y).max()
        return differing >= self.least_rows and purity(codes, y) == purity(y, codes) == 1

    def decided(self, feature: Feature, rivals: int) -> Finding | None:
        """One class, told by one value; by having any value but one; or by a set of categories."""
        codes, few = feature.codes, self._has_few_values(feature)
        if len(feature.sizes) == 1 or not (few or feature.sizes.max() >= self.least_rows):
            return None
        counts = counts_of(codes, self.y)
        pure = counts >= DECIDES * feature.sizes[:, None]
        single = np.argwhere(pure & (counts >= DECIDES * self.sizes))
        commonest = feature.sizes.argmax()
        candidates = [(codes == level, c, DECIDES) for level, c in single]
        for c in np.flatnonzero(counts[commonest] <= (1 - DECIDE_TOGETHER) * self.sizes):
            candidates.append((codes != commonest, c, DECIDE_TOGETHER))
        if few and not self._is_measured(feature):
            for c in np.flatnonzero((counts * pure).sum(axis=0) >= DECIDE_TOGETHER * self.sizes):
                elsewhere = counts_elsewhere(codes, self.y, self.groups)
                marked = elsewhere[:, c] > DECIDES * elsewhere.sum(axis=1)
                candidates.append((marked, c, DECIDE_TOGETHER))
        for marked, c, share in candidates:
            both = np.count_nonzero(marked & (in_class := self.y == c))
            enough = both >= max(self.least_rows, share * marked.sum(), share * self.sizes[c])
            # A value that nearly every row has decides nothing.
            if enough and marked[~in_class].mean() <= 1 - DECIDES:
                values = len(np.unique(codes[marked])) if few else 1
                rules = log_orders(np.array([values, len(feature.sizes) - values]))
                chance = chance_of(marked == in_class, in_class, self.groups, rules)
                if chance * len(self.sizes) * rivals <= FALSE_STOPS:
                    return self._finding(feature, marked, c)
        return None

    def _finding(self, feature: Feature, marked: np.ndarray, c: int) -> Finding:
        task, label, name = self.task, self.task.classes[c], feature.name
        telling, rest = (_spelled(feature.values[rows]) for rows in (marked, ~marked))
        if telling == [""] or rest == [""]:
            which = f"{'A gap' if telling == [''] else 'Having a value'} in {name!r}"
        elif len(rest) == 1 < len(telling):
            which = f"Any value of {name!r} but {rest[0]}"
        else:
            which = f"{name!r} = {listed((value or 'a gap' for value in telling), 5)}"
        both = np.count_nonzero(marked & (self.y == c))
        what = (
            f"{which} decides class {label!r} of {task.column!r}: {both / marked.sum():.0%} of "
            f"those rows have that class, and they are {both / self.sizes[c]:.0%} of it."
        )
        rows = task.rows[marked].tolist()
        # One value among many, such as "no cells" or 0, marks rows to which the question does not
        # apply. The column is still worth having for the others.
        one_of_many = len(telling) == 1 and len(set(rest) - {""}) >= MANY_OTHERS
        if not (one_of_many and telling != [""] and len(task.classes) > 2):
            return leak(feature, what, rows, **{"class": label})
        message = f"{what} Scores are flattered by a class that needs no model."
        remedy = config_line(f"targets.{task.name}.drop_classes", [label])
        return Finding("leak.one_class", [name], message, rows, remedy, details={"class": label})

    def _has_few_values(self, feature: Feature) -> bool:
        return len(feature.sizes) - 1 < min(MAX_LEVELS, len(self.y) / 2)

    def _is_measured(self, feature: Feature) -> bool:
        return feature.kind == "number" and len(feature.sizes) - 1 > 4 * len(self.sizes)


def _spelled(values: np.ndarray) -> list[str]:
    """The distinct values, with "" for a gap."""
    return sorted({"" if pd.isna(v) else str(v).removesuffix(".0") for v in values})
