"""Features that carry no information, or that only name a row or its group."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from samefold.core.errors import listed, quoted
from samefold.core.findings import Finding, config_line
from samefold.folds.audit.association import purity
from samefold.folds.audit.feature import Feature
from samefold.targets.task import Task

MOSTLY_MISSING = 0.5
LEAST_ROWS = 20
"""With fewer rows, a column of distinct values says nothing."""
HUGE = 1e9
"""A value this large, and this many times the usual one, leaves no trace of the others."""
_ID_NAME = re.compile(r"(?:^|[\W_])(?i:id|no|nr|number|index|row|#)\.?$|[a-z]I[Dd]$")
_NAMES_A_ROW = re.compile(
    r"(?:sample|subject|patient|participant|specimen|case|record|accession|barcode|mrn|(?:tele)?phone)"
    r"(?:[\W_]?(?:id|no|nr|num|number|code|name))?",
    re.IGNORECASE,
)


def empty_columns(features: Sequence[Feature]) -> Iterator[Finding]:
    if constant := [f.name for f in features if len(f.sizes) == 1]:
        message = f"{quoted(constant)}: the same in every row, so of no use to a model."
        remedy = config_line("data.ignore", constant)
        yield Finding("constant.column", constant, message, remedy=remedy)
    gaps = {
        f.name: 1 - np.count_nonzero(f.known) / len(f.known) for f in features if len(f.sizes) > 1
    }
    if sparse := [name for name, share in gaps.items() if share >= MOSTLY_MISSING]:
        message = (
            f"Mostly gaps: {listed(f'{name!r} ({gaps[name]:.0%})' for name in sparse)}. Whether a "
            "value was reported may matter more than the value. If a gap means none, as for an "
            "unused ingredient, keep the column and give it `impute: 0` under `preprocess`."
        )
        remedy = config_line("data.ignore", sparse)
        yield Finding("missing.mostly_gaps", sparse, message, remedy=remedy)


def huge_values(features: Sequence[Feature]) -> Iterator[Finding]:
    for feature in (feature for feature in features if feature.kind == "number"):
        sizes = np.abs(feature.values)
        if not (largest := np.fmax.reduce(sizes)) > HUGE:
            continue
        usual = np.quantile(sizes[sizes > 0], 0.25, method="lower")
        if largest / HUGE > usual or largest > float(np.finfo(np.float32).max):
            message = (
                f"{feature.name!r} reaches {largest:.2g}, while a quarter of its values are at "
                f"most {usual:.2g}. Scaling makes those all look the same, unless a rule under "
                "`preprocess` gives the column `transform: log1p`."
            )
            yield Finding("constant.huge_values", [feature.name], message)


def identifiers(features: Sequence[Feature], task: Task) -> Iterator[Finding]:
    groups = None if task.groups is None else task.group_codes()[task.rows]
    n_groups = 0 if groups is None else len(set(groups))
    for feature in features:
        reason = _names_rows(feature)
        if not reason and groups is not None and _names_groups(feature, groups, n_groups):
            reason = f"is a second spelling of the group, {task.group_column!r}"
        if reason:
            name = feature.name
            message = f"{name!r} {reason}. A model could use it to recognise rows it has seen."
            remedy = config_line("data.ignore", [name])
            yield Finding("identifier.column", [name], message, remedy=remedy)


def _names_rows(feature: Feature) -> str | None:
    distinct, values = feature.distinct, feature.values[feature.known]
    a_date = "is a date, which tends to stand for a batch or a visit"
    if feature.kind == "date":
        return a_date if distinct > 1 else None
    if distinct < LEAST_ROWS:
        return None
    if feature.kind == "text":
        if sum(cell.count(" ") for cell in values) > 5 * len(values):
            return "is free text"
        return "differs in most rows" if distinct > len(values) / 2 else None
    if (values % 1).any():
        return None
    if 1900_00_00 < values.min() <= values.max() < 2100_00_00 and _are_days(values):
        return a_date
    if distinct >= 0.9 * len(values) and _NAMES_A_ROW.fullmatch(feature.name):
        return "numbers the rows"
    return _numbers_rows(feature.name, values) if distinct == len(values) else None


def _are_days(values: np.ndarray) -> bool:
    """Whether numbers such as 20240131 all hold a month and a day."""
    month, day = values // 100 % 100, values % 100
    return bool(((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)).all())


def _numbers_rows(name: str, values: np.ndarray) -> str | None:
    """For whole numbers that all differ. Counts do that too, so there must be another sign."""
    steps = np.diff(values)
    if np.ptp(values) < 1.2 * len(values) or (steps == 1).mean() > 0.5 or _ID_NAME.search(name):
        return "numbers the rows"
    shortest, longest = (len(f"{end:.0f}") for end in (values.min(), values.max()))
    if shortest == longest >= 5 and (steps > 0).all():
        return "differs in every row and only rises, as a serial number does"
    if 9 <= shortest == longest <= 15 and (values % 10).any():
        return (
            f"has {longest} digits and differs in every row, as a telephone or a case number does"
        )
    return None


def _names_groups(feature: Feature, groups: np.ndarray, n_groups: int) -> bool:
    if n_groups < 5 or len(feature.sizes) <= n_groups / 2:
        return False
    # A measurement made once per group, such as a patient's weight, is a fair feature.
    measured = feature.kind == "number" and not _ID_NAME.search(feature.name)
    if measured and ((feature.values % 1).any() or np.ptp(feature.values) >= n_groups):
        return False
    return min(purity(feature.codes, groups), purity(groups, feature.codes)) >= 0.95
