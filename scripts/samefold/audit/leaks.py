"""Features that give a target away."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from samefold.audit.association import codes_of, counts_of, lookup_hits, purity, threshold_hits
from samefold.core.findings import Code, Finding, config_line
from samefold.data.table import Table
from samefold.targets.task import Task

# Shares of the majority guess's errors that one column alone must remove. A measurement may be
# that good by nature (petal length removes 0.93 for the irises), so thresholds must do better.
BY_LOOKUP, BY_THRESHOLDS = 0.85, 0.97
DECIDES = 0.9
"""Share of a value's rows that have a class, and of the class's rows that have the value."""
LEAST_ROWS, LEAST_GROUPS = 10, 8
"""With less evidence than this, chance alone makes such patterns."""
MAX_LEVELS = 1000


def leaks(table: Table, task: Task, skip: Collection[str]) -> Iterator[Finding]:
    """`skip` names the columns already found to be identifiers."""
    y, groups = task.y[task.rows], codes_of(task.group_codes()[task.rows])
    if len(y) - np.bincount(y).max() < LEAST_ROWS:
        return
    columns = {
        name: table.values[name].iloc[task.rows] for name in task.features if name not in skip
    }
    reasons = {name: _gives_away(values, y, groups) for name, values in columns.items()}
    leaking = {name: codes_of(columns[name]) for name, reason in reasons.items() if reason}
    for name, values in columns.items():
        if reason := reasons[name] or _recodes(values, leaking):
            message = (
                f"{name!r} gives {task.column!r} away: {reason}. Unless it is known before the "
                "outcome is, leave it out."
            )
            yield Finding("leak.column", [name], message, remedy=config_line("data.ignore", [name]))
        else:
            yield from _decided_classes(name, values, task, groups)


def _gives_away(values: pd.Series, y: np.ndarray, groups: np.ndarray) -> str | None:
    codes, known = codes_of(values), values.notna().to_numpy()
    if codes.max() == 0:
        return None
    baseline = 1 - np.bincount(y).max() / len(y)

    def removes(hits: np.ndarray, share: float) -> bool:
        return bool(1 - hits.mean() <= (1 - share) * baseline)

    if not known.all() and removes(hits := lookup_hits(known.astype(int), y, groups), BY_LOOKUP):
        return f"where it is missing tells the class of {hits.mean():.0%} of the rows"
    few_values = codes.max() < min(MAX_LEVELS, len(y) / 2)
    if few_values:
        measured = is_numeric_dtype(values) and codes.max() > 4 * (y.max() + 1)
        if removes(hits := lookup_hits(codes, y, groups), BY_THRESHOLDS if measured else BY_LOOKUP):
            return f"its value alone tells the class of {hits.mean():.0%} of the rows"
        others = len(y) - np.bincount(codes).max()
        spread = len(set(groups[codes != np.bincount(codes).argmax()])) >= LEAST_GROUPS
        if spread and others >= LEAST_ROWS and (1 - purity(y, codes)) * len(y) <= 0.01 * others:
            return "the class fixes its value, so it is a coarser label"
    evidence = min(values.nunique(), len(set(groups[known]))) if len(set(groups)) > 1 else 0
    if is_numeric_dtype(values) and evidence >= 2 * LEAST_GROUPS:
        hits = y == np.bincount(y[~known], minlength=1).argmax()
        hits[known] = threshold_hits(values.to_numpy(dtype=float)[known], y[known])
        if removes(hits, BY_THRESHOLDS):
            return f"thresholds on it tell the class of {hits.mean():.0%} of the rows"
    return None


def _recodes(values: pd.Series, leaking: dict[str, np.ndarray]) -> str | None:
    codes = codes_of(values)
    if len(codes) - np.bincount(codes).max() < LEAST_ROWS:
        return None
    for name, source in leaking.items():
        if source.max() < len(source) / 10 and purity(source, codes) == 1:
            return f"it is a recoding of {name!r}, which does"
    return None


def _decided_classes(
    name: str, values: pd.Series, task: Task, groups: np.ndarray
) -> Iterator[Finding]:
    codes, y = codes_of(values), task.y[task.rows]
    if codes.max() == 0:
        return
    counts = counts_of(codes, y)
    precision, recall = counts / counts.sum(axis=1, keepdims=True), counts / counts.sum(axis=0)
    for level, c in np.argwhere(
        (precision >= DECIDES) & (recall >= DECIDES) & (counts >= LEAST_ROWS)
    ):
        # A value that nearly every row has decides nothing.
        marked = codes == level
        if marked[y != c].mean() > 1 - DECIDES or len(set(groups[marked])) < 3:
            continue
        value, label = values[marked].iloc[0], task.classes[c]
        value = "is missing" if pd.isna(value) else f"= {str(value).removesuffix('.0')}"
        message = (
            f"{name!r} {value} decides class {label!r} of {task.column!r}: "
            f"{precision[level, c]:.0%} of those rows have it, and they are {recall[level, c]:.0%} "
            "of the class. Scores are flattered by a class that needs no model."
        )
        code: Code = "leak.one_class"
        remedy = config_line(f"targets.{task.name}.drop_classes", [label])
        if len(task.classes) == 2:
            code, remedy = "leak.column", config_line("data.ignore", [name])
        yield Finding(
            code, [name], message, task.rows[marked].tolist(), remedy, details={"class": label}
        )
