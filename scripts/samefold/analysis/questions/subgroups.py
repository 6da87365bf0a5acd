"""For whom does it work? Scores among the test rows that share a level of a column.

A score such as F1 or R² moves with a level's outcomes alone. So levels are tested on what does not:
the recall of each class, or a number's absolute error.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from samefold.analysis.grouping import clusters
from samefold.analysis.jackknife import FOR_SCORES, Estimate, Jackknife, degrees_of_freedom
from samefold.analysis.results import Results
from samefold.analysis.scorer import Scorer
from samefold.analysis.verdicts import of_row
from samefold.core.names import matching_columns
from samefold.data.labels import spellings
from samefold.data.table import Table

COLUMNS = [
    *("protocol", "model", "column", "level", "rows", "metric", "value", "ci_low", "ci_high"),
    *("groups", "small", "note", "class", "rate", "rate_of_others", "difference"),
    *("difference_low", "difference_high", "p_adjusted"),
]
BLANK = "(blank)"
MOST_VALUES = 50
"""A column of numbers or dates with more values than this is cut at its quartiles."""
SMALL_ROWS, SMALL_GROUPS = 30, 5


@dataclass(frozen=True, kw_only=True)
class Contrast:
    """A level's recall of a class, or its mean absolute error, less that of all other rows."""

    level: str
    of_class: str | None
    rate: float
    rate_of_others: float
    difference: float
    difference_low: float
    difference_high: float


@dataclass(frozen=True, kw_only=True)
class Levels:
    levels: int
    small: int
    scores: dict[str, float]
    """Of the levels that are large enough to judge, the lowest first."""
    is_tested: bool
    differing: list[Contrast]
    """Those whose adjusted interval leaves out 0, the worst served first."""
    is_feature: bool


@dataclass(frozen=True)
class Answer:
    model: str
    columns: dict[str, Levels]
    p_adjusted: float
    """Of the joint test that no level of any column differs. NaN if none could be tested."""
    small_rows: int = SMALL_ROWS
    small_groups: int = SMALL_GROUPS


def levels_of(data: Table, columns: Sequence[str]) -> pd.DataFrame:
    """Each row's level in each column. An external table may lack one, which is then blank."""
    found = {name: matching_columns(name, data.values) for name in columns}
    return pd.DataFrame(
        {
            name: _levels(data, named[0]) if named else pd.Categorical([BLANK] * len(data))
            for name, named in found.items()
        }
    )


def _levels(data: Table, column: str) -> pd.Categorical:
    """Spellings of one label are one level, as they are for classes."""
    values, cells = data.values[column], data.text[column]
    names: dict[str, str] = {}
    if data.kind(column) != "text" and values.nunique() > MOST_VALUES:
        limits = values.quantile([0.25, 0.5, 0.75], interpolation="lower")
        quarters = cells[values.notna()].groupby(limits.searchsorted(values.dropna()))
        for _, quarter in quarters:
            inside = values[quarter.index]
            ends = dict.fromkeys(cells[[inside.idxmin(), inside.idxmax()]])
            names |= dict.fromkeys(quarter, " to ".join(ends))
    else:
        spelled = spellings(cells[cells != ""])
        names = {way: name for name, ways in spelled.items() for way in ways}
    return pd.Categorical(
        cells.map(names).fillna(BLANK), list(dict.fromkeys([*names.values(), BLANK]))
    )


def table(
    predictions: pd.DataFrame, scorer: Scorer, levels: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """One target's rows of subgroups.csv. `levels` are those of each protocol's tested table.

    A model's family is every class, level, column and protocol. A level shows its clearest class.
    """
    records, confidence = [], scorer.statistics.confidence
    tests: dict[str, list[tuple[dict[str, Any], list[tuple[Estimate, dict[str, Any]]]]]] = {}
    families: Counter[str] = Counter()
    for (protocol, model), tested in predictions.groupby(["protocol", "model"], sort=False):
        outcomes = _outcomes(tested, scorer)
        for column, of_rows in levels[protocol].items():
            parts = tested.groupby(of_rows.array[tested["row"].to_numpy()], observed=True)
            counts = []
            for level, rows in parts:
                score, size = scorer.score(rows), rows["row"].nunique()
                small = size < SMALL_ROWS or score["groups"] < SMALL_GROUPS
                place = {"protocol": protocol, "model": model, "column": column, "level": level}
                records.append(place | {"rows": size, "small": small} | score)
                if not small and (found := [*_contrasts(outcomes, rows["row"])]):
                    tests.setdefault(model, []).append((records[-1], found))
                    counts.append(len(found))
            # Two levels mirror each other.
            families[model] += max(counts, default=0) if len(parts) == 2 else sum(counts)
    for model, tested_levels in tests.items():
        for record, found in tested_levels:
            estimate, about = min(found, key=lambda test: test[0].p_value())
            estimate = estimate.among(families[model])
            low, high = estimate.interval(confidence)
            record |= about | {"difference": estimate.value, "p_adjusted": estimate.p_adjusted}
            record |= {"difference_low": low, "difference_high": high}
    return pd.DataFrame(records, columns=COLUMNS)


def _outcomes(tested: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """For each row, how often its class was named, or its mean absolute error over the repeats."""
    found, classes = scorer.kind.predictions(tested), scorer.kind.classes
    columns = {
        "class": tested["y_true"].to_numpy() if classes else None,
        "group": clusters(tested),
        "value": 1.0 * (found.predicted == found.y) if classes else np.abs(found.errors),
    }
    by_row = pd.DataFrame(columns).groupby(tested["row"].to_numpy())
    return by_row.agg({"class": "first", "group": "first", "value": "mean"})


def _contrasts(
    outcomes: pd.DataFrame, members: pd.Series
) -> Iterator[tuple[Estimate, dict[str, Any]]]:
    """For each class that enough groups have, among the members and among the others."""
    for label, rows in outcomes.groupby("class", dropna=False):
        values, inside = rows["value"].to_numpy(), rows.index.isin(members)
        groups = pd.factorize(rows["group"])[0]
        sizes, sums = (
            np.array([np.bincount(groups, side * what) for side in (inside, ~inside)])
            for what in (1, values)
        )
        if np.count_nonzero(sizes, axis=1).min() < SMALL_GROUPS:
            continue
        means = _left_out(sums) / _left_out(sizes)
        paired = Jackknife(means[:1] - means[1:], sizes.sum(axis=0), values.max())
        estimate = paired.estimate(FOR_SCORES)
        # A few groups can agree by luck, but are never more evidence than independent rows.
        by_rows = values.std() * np.sqrt((1 / sizes.sum(axis=1)).sum())
        freedom = min(degrees_of_freedom(side[side > 0]) for side in sizes)
        about = {"class": label, "rate": means[0, 0], "rate_of_others": means[1, 0]}
        yield replace(estimate, error=max(estimate.error, by_rows), freedom=freedom), about


def _left_out(by_group: np.ndarray) -> np.ndarray:
    """The totals, and then those without each group."""
    totals = by_group.sum(axis=1, keepdims=True)
    return np.hstack([totals, totals - by_group])


def differs(rows: pd.DataFrame) -> pd.Series:
    """For rows of subgroups.csv."""
    ends = rows.reindex(columns=COLUMNS)
    return (ends["difference_low"] > 0) | (ends["difference_high"] < 0)


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    """Of the chosen model, which is picked without regard to subgroups."""
    model, stored, columns = results.chosen(target), results.study.targets[target], {}
    rows = rows[rows["model"] == model].reindex(columns=COLUMNS)
    for column, levels in rows.groupby("column", sort=False):
        large = levels[~levels["small"]].dropna(subset="value").sort_values("value")
        shown = levels[differs(levels)].sort_values("difference", ascending=bool(stored.classes))
        columns[column] = Levels(
            levels=len(levels),
            small=int(levels["small"].sum()),
            scores=dict(zip(large["level"], large["value"], strict=True)),
            is_tested=bool(levels["p_adjusted"].notna().any()),
            differing=[
                of_row(Contrast, row, of_class=row["class"] if stored.classes else None)
                for row in shown.head(1 if len(levels) == 2 else len(shown)).to_dict("records")
            ],
            is_feature=bool(matching_columns(column, stored.feature_columns)),
        )
    return Answer(model, columns, rows["p_adjusted"].min())
