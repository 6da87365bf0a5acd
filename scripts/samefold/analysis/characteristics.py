"""Table 1: the rows that a target used, by class and by split."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.names import matching_columns
from samefold.core.settings import Block
from samefold.data.labels import spellings
from samefold.data.table import Table
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.splits import Splits
from samefold.targets.task import Task

COLUMNS = [
    *("target", "protocol", "subset", "rows", "groups", "column", "summary", "level"),
    *("missing", "count", "median", "q1", "q3", "rank", "unit"),
]
NUMBER, SPARSE, CATEGORY, OTHER = "number", "non_zero", "category", "other_categories"
MOST_COLUMNS, MOST_LEVELS, MOST_SUBSETS = 300, 6, 20


@dataclass(frozen=True)
class _Subset:
    name: str
    rows: np.ndarray
    """Among the study's rows, followed by those of any external table."""


def characteristics(
    table: Table,
    task: Task,
    protocols: Sequence[Splits],
    tested: Sequence[Table],
    asked: Collection[str],
    ignored: Collection[str],
    rules: Sequence[Block] = (),
) -> pd.DataFrame:
    """One target's rows of table_1.csv. Those by class have no protocol.

    Beside the features it has the columns `asked` for; beside spectra, all that are not `ignored`.
    A column that the `rules` of preprocessing encode as categories is counted as such.
    """
    encoded = {plan.name for plan in plan_columns(table, task.features, rules) if plan.categorical}
    ranks = _ranked(table, task, [*asked, *(s.split_by for s in protocols if s.split_by)], ignored)
    bands = task.kind.bands(task.y[task.rows], task.y[task.rows])
    subsets = _largest([_Subset(name, task.rows[inside]) for name, inside in bands.items()])
    parts = [_described([table], [task], [_Subset("", task.rows), *subsets], ranks, encoded)]
    for splits, other in zip(protocols, tested, strict=True):
        both = ([table, other], [task, splits.external]) if splits.external else ([table], [task])
        subsets = _largest(_by_split(splits, len(table)))
        described = _described(*both, subsets, {task.column: 0} | ranks, encoded)
        parts.append(described.assign(protocol=splits.protocol))
    whole = pd.concat(parts).assign(target=task.name).reindex(columns=COLUMNS)
    whole["unit"] = whole["column"].map(table.units)
    return whole.astype({"groups": "Int64", "count": "Int64"})


def _ranked(
    table: Table, task: Task, asked: Sequence[str], ignored: Collection[str]
) -> dict[str, int]:
    """The columns in the file's order, each with its rank by the rows that hold a value other than
    0. That says which matter most in a table too wide to print, without looking at the target."""
    values, names = table.values.iloc[task.rows], task.features
    if table.spectra is not None:  # the other columns describe the samples, unless they name them
        unwanted = {column for name in ignored for column in matching_columns(name, values)}
        unwanted.update(filter(None, [task.group_column, task.id_column]))
        names = [
            n for n in values if n not in unwanted and 2 < 2 * values[n].nunique() <= len(values)
        ]
    first = [column for name in asked for column in matching_columns(name, values)[:1]]
    filled = (values[names].notna() & (values[names] != 0)).sum()
    order = dict.fromkeys([*first, *filled.sort_values(ascending=False, kind="stable").index])
    order.pop(task.column, None)
    ranks = dict(zip(order, range(1, MOST_COLUMNS + 1), strict=False))
    return {name: ranks[name] for name in values if name in ranks}


def _by_split(splits: Splits, study_rows: int) -> list[_Subset]:
    """Rows that were only trained on, and each fold's test rows, in the first repeat."""
    folds = [fold for fold in splits.folds if fold.repeat == 0]
    tests = [fold.test + (study_rows if splits.external else 0) for fold in folds]
    only = np.setdiff1d(np.concatenate([fold.train for fold in folds]), np.concatenate(tests))
    if len(folds) == 1:
        return [_Subset("Training", only), _Subset("Test", tests[0])]
    names = (f"Test {fold.held_out or f'fold {fold.number}'}" for fold in folds)
    return [*([_Subset("Training only", only)] if len(only) else []), *map(_Subset, names, tests)]


def _largest(subsets: list[_Subset]) -> list[_Subset]:
    """Of too many classes or folds, the smallest are described together."""
    if len(subsets) <= MOST_SUBSETS:
        return subsets
    places = np.argsort([-len(subset.rows) for subset in subsets], kind="stable")
    rest = [subsets[place].rows for place in places[MOST_SUBSETS - 1 :]]
    kept = [subsets[place] for place in sorted(places[: MOST_SUBSETS - 1])]
    return [*kept, _Subset(f"({len(rest)} others)", np.concatenate(rest))]


def _described(
    tables: Sequence[Table],
    tasks: Sequence[Task],
    subsets: list[_Subset],
    ranks: dict[str, int],
    encoded: Collection[str],
) -> pd.DataFrame:
    groups = np.concatenate([[""] * len(t.y) if t.groups is None else t.groups for t in tasks])
    sizes = [
        {
            "subset": subset.name,
            "rows": len(subset.rows),
            "groups": len({*groups[subset.rows]} - {""}) or None,
        }
        for subset in subsets
    ]
    records, used = [], np.unique(np.concatenate([subset.rows for subset in subsets]))
    for column, rank in ranks.items():
        if column != tasks[0].column:
            values, levels = _column(tables, column, used, column in encoded)
        else:
            values, levels = np.concatenate([task.y for task in tasks]), tasks[0].classes
        for size, subset in zip(sizes, subsets, strict=True):
            about = size | {"column": column, "rank": rank}
            records += [
                about | line for line in _summary(values[subset.rows], levels, values[used])
            ]
    return pd.DataFrame(records or sizes)


def _column(
    tables: Sequence[Table], name: str, used: np.ndarray, encoded: bool
) -> tuple[np.ndarray, list[str]]:
    """Numbers; or each row's place among the commonest categories, where one more is any other.

    Dates count by their year, and 0 or 1 as the one category 1. A gap is NaN.
    """
    kind, parts = "text" if encoded else tables[0].kind(name), []
    for table in tables:
        found = [name] if name in table.values else matching_columns(name, table.values)
        if not found or (kind != "text" and table.kind(found[0]) != kind):
            parts.append(np.full(len(table), "" if kind == "text" else np.nan))
        else:
            cells = (table.text if kind == "text" else table.values)[found[0]]
            parts.append((cells.dt.year if kind == "date" else cells).to_numpy())
    values = np.concatenate(parts)
    if kind == "number":
        values = values.astype(float)
        yes_or_no = set(values[used][~np.isnan(values[used])]) == {0, 1}
        one = "100%" if tables[0].units.get(name) == "%" else "1"
        return (np.where(values == 1, 0, values - 1), [one]) if yes_or_no else (values, [])
    if kind == "date":
        values = np.array(["" if np.isnan(year) else f"{year:.0f}" for year in values])
    spelled = spellings(filter(None, map(str, values[used])))
    cells = pd.Series(values).map({way: name for name, ways in spelled.items() for way in ways})
    counts = cells[used].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    common = counts.index[: MOST_LEVELS - (len(counts) > MOST_LEVELS)]
    levels = [level for level in spelled if level in common]
    places = dict.fromkeys(spelled, len(levels)) | {level: n for n, level in enumerate(levels)}
    return cells.map(places).to_numpy(dtype=float), levels


def _summary(values: np.ndarray, levels: list[str], every: np.ndarray) -> Iterator[dict[str, Any]]:
    """A column that is mostly 0, as an ingredient is, has the quartiles of its other values."""
    known = values[~np.isnan(values)]
    gaps = {"missing": len(values) - len(known)}
    for place, level in enumerate(levels):
        yield gaps | {"summary": CATEGORY, "level": level, "count": (known == place).sum()}
    if levels and (every == len(levels)).any():
        yield gaps | {"summary": OTHER, "count": (known == len(levels)).sum()}
    if not levels:
        sparse = 2 * (every == 0).sum() > (~np.isnan(every)).sum()
        known = known[known != 0] if sparse else known
        q1, median, q3 = np.quantile(known, [0.25, 0.5, 0.75]) if len(known) else [np.nan] * 3
        about = {"summary": SPARSE if sparse else NUMBER, "count": len(known)}
        yield gaps | about | {"median": median, "q1": q1, "q3": q3}
