"""Folds that a file gives, and which of its lines is which row of the table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.core.findings import Finding
from samefold.core.names import matching_columns
from samefold.data.groups import group_key
from samefold.data.labels import label_key, label_order, spellings
from samefold.data.spectra.join import are_names, counts_up, name_keys, unmatched
from samefold.data.table import Table
from samefold.folds.kind import ProtocolKind
from samefold.folds.splits import Fold, Splits
from samefold.targets.task import Task

Pairs = dict[str, str]
"""Columns of the study's table, each with its counterpart in the file."""
ALIKE = 0.9
"""The share of their values that two columns have in common if they hold the same names."""


class Given(ProtocolKind):
    key = "given"
    needs = ("path", "column")
    takes = ("grouped",)

    @classmethod
    def defaults(cls, has_groups: bool) -> dict[str, Any]:
        return {"grouped": None if has_groups else False}

    def outer(self, table: Table, task: Task, seed: int, file: Table | None) -> Splits:
        """`-1` or `train` marks a row that is never tested."""
        assert file is not None
        name = str(self.protocol.column).replace("{target}", task.name)
        column = file.column(name, f"{self.where}.column")
        cells, findings = _in_row_order(table, task, file, column, self.where)
        cells, about = cells[task.rows], f"{self.where}: column {column!r} of {file.source}"
        if blank := task.rows[cells == ""].tolist():
            raise SamefoldError(
                f"{about} gives no fold for rows {listed(blank)} (counted from 0), which are "
                f"{table.locate(blank)}. Write -1 for a row that is only trained on."
            )
        ways = spellings(cells)
        tested = [value for value in ways if label_key(value) not in (-1, "train", "training")]
        if not tested:
            raise SamefoldError(f"{about} has no test rows.")
        folds = []
        for number, value in zip(_numbers(tested), tested, strict=True):
            held = np.isin(cells, ways[value])
            folds.append(
                Fold(number=number, train=task.rows[~held], test=task.rows[held], held_out=value)
            )
        return self._splits(task, folds, findings=findings)


def _numbers(folds: list[str]) -> Sequence[int]:
    """Folds keep their names if all of those are numbers that could count them."""
    keys = map(label_key, folds)
    numbers = [int(key) for key in keys if not isinstance(key, str) and 0 <= key == int(key)]
    return numbers if len(numbers) == len(folds) else range(len(folds))


def _in_row_order(
    table: Table, task: Task, file: Table, column: str, key: str
) -> tuple[np.ndarray, list[Finding]]:
    """The file's cells for each row of the table.

    Names come first, then a column `row`. The order of the lines serves only where nothing
    speaks against it.
    """
    cells = file.text[column].to_numpy(dtype=object)
    if file.text.equals(table.text):
        return cells, []
    others = [name for name in file.text if name != column]
    shared = {ours: name for name in others for ours in matching_columns(name, table.text)[:1]}
    if task.id_column not in shared and (index := matching_columns("row", others)):
        return _by_row_number(table, file, cells, index[0], key), []

    folds = pd.Series([label_key(cell) for cell in cells])
    spare = [name for name in others if name not in shared.values()]
    for pairs in chain(_namesakes(task, shared), _renamed(table, task, file, spare)):
        ours, theirs = _names(table, pairs), _names(file, pairs.values())
        if ours == theirs and len(set(ours)) == len(ours):
            return cells, []
        if ours == theirs or folds.groupby(np.array(theirs)).nunique().max() > 1:
            continue
        fold_of = dict(zip(theirs, cells, strict=True))
        if not (lacking := [row for row in task.rows if ours[row] not in fold_of]):
            message = (
                f"The folds in {file.source} were joined to {table.source} by {quoted(pairs)}."
            )
            joined = np.array([fold_of.get(name, "") for name in ours], dtype=object)
            return joined, [Finding("reading.joined", list(pairs), message)]
        if task.id_column in pairs or len(lacking) < len(task.rows) / 2:
            raise SamefoldError(
                f"{key}: {file.source} has no line for the {quoted(pairs)} on "
                f"{table.locate(lacking)}. Add them, with -1 for a row that is only trained on."
            )
    if "column 1" in spare and counts_up(sorted(_names(file, ["column 1"]), key=label_order)):
        return _by_row_number(table, file, cells, "column 1", key), []  # as pandas and R write it
    _require_same_order(table, task, file, shared, key)
    return cells, _unjoined(table, task, file, spare)


def _unjoined(table: Table, task: Task, file: Table, headers: list[str]) -> list[Finding]:
    """Order is no safe guide where both files name their rows, and in different ways."""

    def naming(rows: Table, columns: Iterable[str]) -> list[str]:
        return [n for n in columns if rows.kind(n) == "text" and are_names(_names(rows, [n]))]

    ours = [task.id_column] if task.id_column else naming(table, table.text)
    theirs = naming(file, headers)[:1] if ours else []
    return [unmatched(file.source, file.text[name].iloc[0], table, ours) for name in theirs]


def _namesakes(task: Task, shared: Pairs) -> Iterator[Pairs]:
    """Columns of both files that may name the rows or their groups, the likeliest first."""
    ids = [task.id_column] if task.id_column else []
    for columns in [ids, task.group_columns, list(shared), *([name] for name in shared)]:
        if columns and all(name in shared for name in columns):
            yield {name: shared[name] for name in columns}


def _renamed(table: Table, task: Task, file: Table, headers: list[str]) -> Iterator[Pairs]:
    """Under another header, a column must have nearly the same names. Counting is no naming."""
    named = [name for name in (task.id_column, *task.group_columns) if name]
    some = table.text.iloc[task.rows[:3]]
    for header in headers:
        if len(theirs := set(names := _names(file, [header]))) < len(names):
            continue
        alike = (name for name in some if not theirs.isdisjoint(name_keys(some[name].tolist())))
        for name in dict.fromkeys([*named, *alike]):
            ours = set(_names(table, [name]))
            if counts_up(names):
                matches = name in named and ours == theirs
            else:
                matches = len(ours & theirs) >= ALIKE * len(
                    ours if name in named else ours | theirs
                )
            if matches:
                yield {name: header}


def _names(table: Table, columns: Iterable[str]) -> list[str]:
    """A file's name stands for its path, unless several paths end in it."""

    def keys(cells: list[str]) -> list[str]:
        short, whole = name_keys(cells), list(map(group_key, cells))
        return short if len(set(short)) == len(set(whole)) else whole

    return list(map("\t".join, zip(*(keys(table.text[n].tolist()) for n in columns), strict=True)))


def _require_same_order(table: Table, task: Task, file: Table, shared: Pairs, key: str) -> None:
    for name, header in shared.items():
        ours, theirs = _names(table, [name]), _names(file, [header])
        if ours != theirs and (name == task.id_column or sorted(ours) == sorted(theirs)):
            raise SamefoldError(
                f"{key}: {name!r} is in another order in {file.source} than in {table.source}, and "
                "one of its values has several folds. Give both files a column that names each "
                "row once, or put them in the same order."
            )
    if len(file) != len(table):
        raise SamefoldError(
            f"{key}: {file.source} has {len(file)} rows and {table.source} has {len(table)}. Give "
            "one line per row, or add a column that names the rows in both files, or a column "
            "`row` that counts from 0."
        )


def _by_row_number(
    table: Table, file: Table, cells: np.ndarray, index: str, key: str
) -> np.ndarray:
    rows = file.values[index]
    if len(rows) == len(table) and set(rows) == set(range(1, len(table) + 1)):
        rows = rows - 1
    if (wrong := rows.duplicated() | ~rows.isin(range(len(table)))).any():
        raise SamefoldError(
            f"{key}: column {index!r} must name each row once, from 0 to {len(table) - 1}; "
            f"see {file.locate(np.flatnonzero(wrong))}."
        )
    ordered = np.full(len(table), "", dtype=object)
    ordered[rows.to_numpy(dtype=int)] = cells
    return ordered
