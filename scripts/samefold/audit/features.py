"""Features that carry no information, or that only name a row or its group."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from samefold.audit.association import codes_of, purity
from samefold.core.errors import listed, quoted
from samefold.core.findings import Finding, config_line
from samefold.data.table import Table
from samefold.targets.task import Task

MOSTLY_MISSING = 0.5
LEAST_ROWS = 20
"""With fewer rows, a column of distinct values says nothing."""
_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|no|nr|number|index|row|#)\.?$|[a-z]I[Dd]$")


def empty_columns(table: Table, task: Task) -> Iterator[Finding]:
    rows = table.values.iloc[task.rows][task.features]
    gaps = rows.isna().mean()
    distinct = rows.nunique(dropna=False)
    if constant := [name for name in rows if distinct[name] == 1]:
        message = f"{quoted(constant)}: the same in every row, so of no use to a model."
        yield Finding(
            "constant.column", constant, message, remedy=config_line("data.ignore", constant)
        )
    if sparse := [name for name in rows if gaps[name] >= MOSTLY_MISSING and distinct[name] > 1]:
        shares = listed(f"{name!r} ({gaps[name]:.0%})" for name in sparse)
        message = (
            f"Mostly gaps: {shares}. Whether a value was reported may matter more than the value."
        )
        yield Finding(
            "missing.mostly_gaps", sparse, message, remedy=config_line("data.ignore", sparse)
        )


def identifiers(table: Table, task: Task) -> Iterator[Finding]:
    groups = None if task.groups is None else task.group_codes()[task.rows]
    for name in task.features:
        values = table.values[name].iloc[task.rows]
        if reason := _names_rows(name, values.dropna()) or _names_groups(
            name, values, groups, task
        ):
            message = f"{name!r} {reason}. A model could use it to recognise rows it has seen."
            yield Finding(
                "identifier.column", [name], message, remedy=config_line("data.ignore", [name])
            )


def _names_rows(name: str, values: pd.Series) -> str | None:
    distinct = values.nunique()
    if is_datetime64_any_dtype(values):
        return "is a date, which tends to stand for a batch or a visit" if distinct > 1 else None
    if distinct < LEAST_ROWS:
        return None
    if not is_numeric_dtype(values):
        if values.str.count(" ").mean() > 5:
            return "is free text"
        return "differs in most rows" if distinct > len(values) / 2 else None
    if distinct == len(values) and (values % 1 == 0).all():
        counts_up = np.ptp(values) < 1.2 * len(values) or (np.diff(values) == 1).mean() > 0.5
        if counts_up or _ID_NAME.search(name):
            return "numbers the rows"
    return None


def _names_groups(
    name: str, values: pd.Series, groups: np.ndarray | None, task: Task
) -> str | None:
    if groups is None or (n_groups := len(set(groups))) < 5:
        return None
    # A measurement made once per group, such as a patient's weight, is a fair feature.
    if is_numeric_dtype(values):
        numbering = (values % 1 == 0).all() and np.ptp(values) < n_groups
        if not (numbering or _ID_NAME.search(name)):
            return None
    codes = codes_of(values)
    if min(purity(codes, groups), purity(groups, codes)) >= 0.95 and len(set(codes)) > n_groups / 2:
        return f"is a second spelling of the group, {task.group_column!r}"
    return None
