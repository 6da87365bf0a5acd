"""For whom does it work? Scores among the test rows that share a level of a column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.scorer import Scorer
from samefold.core.names import matching_columns
from samefold.data.labels import spellings
from samefold.data.table import Table

COLUMNS = [
    *("protocol", "model", "column", "level", "rows", "metric", "value", "ci_low", "ci_high"),
    *("groups", "small", "note"),
]
BLANK = "(blank)"
MOST_VALUES = 50
"""A column of numbers or dates with more values than this is cut at its quartiles."""
SMALL_ROWS, SMALL_GROUPS = 30, 5


@dataclass(frozen=True, kw_only=True)
class Levels:
    levels: int
    small: int
    scores: dict[str, float]
    """Of the levels that are large enough to judge, the lowest first."""
    differ: bool
    """Whether the intervals of the lowest and the highest lie apart."""


@dataclass(frozen=True)
class Answer:
    model: str
    columns: dict[str, Levels]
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
    """One target's rows of subgroups.csv. `levels` are those of each protocol's tested table."""
    records = []
    for (protocol, model), tested in predictions.groupby(["protocol", "model"], sort=False):
        for column, of_row in levels[protocol].items():
            for level, rows in tested.groupby(
                of_row.array[tested["row"].to_numpy()], observed=True
            ):
                score, size = scorer.score(rows), rows["row"].nunique()
                small = size < SMALL_ROWS or score["groups"] < SMALL_GROUPS
                place = {"protocol": protocol, "model": model, "column": column, "level": level}
                records.append(place | {"rows": size, "small": small} | score)
    return pd.DataFrame(records, columns=COLUMNS)


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    model, columns = results.best(target), {}
    for column, levels in rows[rows["model"] == model].groupby("column", sort=False):
        large = levels[~levels["small"]].dropna(subset="value").sort_values("value")
        columns[column] = Levels(
            levels=len(levels),
            small=int(levels["small"].sum()),
            scores=dict(zip(large["level"], large["value"], strict=True)),
            differ=len(large) > 1 and bool(large["ci_high"].iloc[0] < large["ci_low"].iloc[-1]),
        )
    return Answer(model, columns)
