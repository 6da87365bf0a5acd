"""Features that give a target's classes away."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from samefold.core.errors import listed
from samefold.core.findings import Finding, config_line
from samefold.folds.audit.association import (
    codes_of,
    counts_elsewhere,
    counts_of,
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
LEAST_ROWS, LEAST_GROUPS = 10, 8
"""With less evidence than this, chance alone makes such patterns."""
FEW_LEVELS, MAX_LEVELS = 10, 1000


def leaks(features: Sequence[Feature], task: Task) -> Iterator[Finding]:
    if "classes" not in task.kind.traits or (classes := _Classes(task)).errors < LEAST_ROWS:
        return
    reasons = {feature.name: classes.given_away(feature) for feature in features}
    leaking = [f for f in features if reasons[f.name] and len(f.sizes) <= len(f.codes) / 10]
    for feature in features:
        if reason := reasons[feature.name] or _recodes(feature, leaking):
            yield leak(feature, f"{feature.name!r} gives {task.column!r} away: {reason}.", [])
        else:
            yield from classes.decided(feature)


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

    def given_away(self, feature: Feature) -> str | None:
        y, groups, codes, known = self.y, self.groups, feature.codes, feature.known
        if len(feature.sizes) == 1:
            return None

        def removes(hits: np.ndarray, share: float) -> bool:
            return len(y) - np.count_nonzero(hits) <= (1 - share) * self.errors

        patchy = self.errors / 2 <= np.count_nonzero(known) <= len(y) - self.errors / 2
        if patchy and removes(hits := lookup_hits(known.astype(int), y, groups), BY_LOOKUP):
            return f"where it is missing tells the class of {hits.mean():.0%} of the rows"
        if self._has_few_values(feature):
            share = BY_THRESHOLDS if self._is_measured(feature) else BY_LOOKUP
            counts = counts_of(codes, y)
            # Judging by all rows is quick, and rules most columns out.
            possible = len(y) - counts.max(axis=1).sum() <= self.errors / 2
            if possible and removes(hits := lookup_hits(codes, y, groups), share):
                return f"its value alone tells the class of {hits.mean():.0%} of the rows"
            others = len(y) - feature.sizes.max()
            fixed = others >= LEAST_ROWS and len(y) - counts.max(axis=0).sum() <= 0.01 * others
            if fixed and self._groups_among(codes != feature.sizes.argmax()) >= LEAST_GROUPS:
                return "the class fixes its value, so it is a coarser label"
        if feature.distinct >= 2 * LEAST_GROUPS and (scale := feature.scale) is not None:
            hits = y == np.bincount(y[~known], minlength=1).argmax()
            hits[known] = threshold_hits(scale[known], y[known])
            if removes(hits, BY_THRESHOLDS) and self._groups_among(known) >= 2 * LEAST_GROUPS:
                return f"thresholds on it tell the class of {hits.mean():.0%} of the rows"
        return None

    def decided(self, feature: Feature) -> Iterator[Finding]:
        """One class, told by one value; by having any value but one; or by a set of categories."""
        codes, few = feature.codes, self._has_few_values(feature)
        if len(feature.sizes) == 1 or not (few or feature.sizes.max() >= LEAST_ROWS):
            return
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
            both = np.count_nonzero(marked & (self.y == c))
            enough = both >= max(LEAST_ROWS, share * marked.sum(), share * self.sizes[c])
            # A value that nearly every row has decides nothing.
            if (
                enough
                and marked[self.y != c].mean() <= 1 - DECIDES
                and self._groups_among(marked) >= 3
            ):
                yield self._finding(feature, marked, c)
                return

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
        # One category among many, such as "no cells", marks rows to which the question does not
        # apply. The column is still worth having for the others.
        one_of_many = feature.kind == "text" and len(telling) == 1 and len(rest) > FEW_LEVELS
        if not (one_of_many and telling != [""] and len(task.classes) > 2):
            return leak(feature, what, rows, **{"class": label})
        message = f"{what} Scores are flattered by a class that needs no model."
        remedy = config_line(f"targets.{task.name}.drop_classes", [label])
        return Finding("leak.one_class", [name], message, rows, remedy, details={"class": label})

    def _has_few_values(self, feature: Feature) -> bool:
        return len(feature.sizes) - 1 < min(MAX_LEVELS, len(self.y) / 2)

    def _is_measured(self, feature: Feature) -> bool:
        return feature.kind == "number" and len(feature.sizes) - 1 > 4 * len(self.sizes)

    def _groups_among(self, rows: np.ndarray) -> int:
        return len(np.unique(self.groups[rows]))


def _spelled(values: np.ndarray) -> list[str]:
    """The distinct values, with "" for a gap."""
    return sorted({"" if pd.isna(v) else str(v).removesuffix(".0") for v in values})
