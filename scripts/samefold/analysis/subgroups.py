"""For whom does it work? Scores among the test rows that share a level of a column."""

from collections.abc import Mapping, Sequence

import pandas as pd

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


def levels_of(table: Table, columns: Sequence[str]) -> pd.DataFrame:
    """Each row's level in each column. An external table may lack one, which is then blank."""
    found = {name: matching_columns(name, table.values) for name in columns}
    return pd.DataFrame(
        {
            name: _levels(table, own[0]) if own else pd.Categorical([BLANK] * len(table))
            for name, own in found.items()
        }
    )


def _levels(table: Table, column: str) -> pd.Categorical:
    """Spellings of one label are one level, as they are for classes."""
    values, cells = table.values[column], table.text[column]
    names: dict[str, str] = {}
    if table.kind(column) != "text" and values.nunique() > MOST_VALUES:
        limits = values.quantile([0.25, 0.5, 0.75], interpolation="lower")
        quarters = cells[values.notna()].groupby(limits.searchsorted(values.dropna()))
        for _, own in quarters:
            ends = dict.fromkeys(cells[[values[own.index].idxmin(), values[own.index].idxmax()]])
            names |= dict.fromkeys(own, " to ".join(ends))
    else:
        spelled = spellings(cells[cells != ""])
        names = {way: name for name, ways in spelled.items() for way in ways}
    return pd.Categorical(
        cells.map(names).fillna(BLANK), list(dict.fromkeys([*names.values(), BLANK]))
    )


def subgroups(
    predictions: pd.DataFrame, scorer: Scorer, levels: Mapping[str, pd.DataFrame]
) -> pd.DataFrame:
    """One target's rows of subgroups.csv. `levels` are those of each protocol's tested table."""
    records = []
    for (protocol, model), tested in predictions.groupby(["protocol", "model"], sort=False):
        for column, own in levels[protocol].items():
            for level, rows in tested.groupby(own.array[tested["row"].to_numpy()], observed=True):
                score, size = scorer.score(rows), rows["row"].nunique()
                small = size < SMALL_ROWS or score["groups"] < SMALL_GROUPS
                place = {"protocol": protocol, "model": model, "column": column, "level": level}
                records.append(place | {"rows": size, "small": small} | score)
    return pd.DataFrame(records, columns=COLUMNS)
