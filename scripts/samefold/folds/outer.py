"""Choosing the test rows, for each kind of protocol."""

from collections import Counter

import numpy as np

from samefold.core.errors import SamefoldError, listed
from samefold.core.findings import Finding
from samefold.core.names import folded
from samefold.core.seeds import derive_seed
from samefold.data.labels import label_key, spellings
from samefold.data.table import Table
from samefold.folds.allocation import held_out_sets
from samefold.folds.splits import Fold, Partition, partition
from samefold.settings import Protocol
from samefold.targets.task import Task

SPARE_DRAWS = 100
"""For repeats that come out with the folds of an earlier one."""


def drawn_folds(table: Table, task: Task, protocol: Protocol, seed: int) -> list[Fold]:
    """Stratified folds or one holdout, of rows or of whole groups, for each repeat."""
    key, rows = f"protocols.{protocol.name}", task.rows
    groups = task.group_codes()[rows] if protocol.kind == "grouped" else None
    available = len(rows if groups is None else np.unique(groups))
    needed = 2 if protocol.test_fraction else protocol.folds
    if available < needed:
        what = "rows" if groups is None else f"groups in {task.group_column!r}"
        raise SamefoldError(
            f"{key}: {task.name} has {available} {what}, too few for {needed} parts. "
            "Ask for fewer folds."
        )
    strata = None
    if protocol.stratify:
        cells = table.text[table.column(protocol.stratify, f"{key}.stratify")].iloc[rows]
        strata = _numbered(cells.tolist())
    repeats: dict[Partition, list[Fold]] = {}
    for attempt in range(protocol.repeats + SPARE_DRAWS):
        masks = held_out_sets(
            task.kind.strata(task.y[rows]),
            groups,
            folds=protocol.folds,
            fraction=protocol.test_fraction,
            seed=derive_seed(seed, "repeat", attempt) if attempt else seed,
            strata=strata,
            again=attempt > 0,
        )
        repeat = len(repeats)
        folds = [
            Fold(number=number, repeat=repeat, train=rows[~held], test=rows[held])
            for number, held in enumerate(masks, start=repeat * len(masks))
        ]
        repeats.setdefault(partition(folds), folds)
        if len(repeats) == protocol.repeats:
            return [fold for own in repeats.values() for fold in own]
    raise SamefoldError(
        f"{key}.repeats: the {available} {'rows' if groups is None else 'groups'} of {task.name} "
        f"gave only {len(repeats)} different sets of folds. Ask for fewer repeats or folds."
    )


def _numbered(cells: list[str]) -> np.ndarray:
    number = {way: i for i, ways in enumerate(spellings(cells).values()) for way in ways}
    return np.array([number[cell] for cell in cells])


def leave_one_out_folds(
    task: Task, protocol: Protocol, column: str, values: np.ndarray
) -> tuple[list[Fold], list[Finding]]:
    """One fold per value. A group with a row of that value, even an unused one, leaves training."""
    rows, groups = task.rows, task.group_codes()
    sizes = Counter(value for value in values[rows] if value)
    tested = sorted(
        (value for value, size in sizes.items() if size >= protocol.min_test_rows),
        key=lambda value: (isinstance(label_key(value), str), label_key(value)),
    )
    if not tested:
        raise SamefoldError(
            f"protocols.{protocol.name}.min_test_rows: no value of {column!r} has "
            f"{protocol.min_test_rows} rows; the largest has {max(sizes.values(), default=0)}."
        )
    folds = []
    for number, value in enumerate(tested):
        touched = np.isin(groups[rows], groups[values == value])
        test = rows[values[rows] == value]
        folds.append(Fold(number=number, train=rows[~touched], test=test, held_out=value))

    untested = Counter(value or "blank" for value in values[rows] if value not in set(tested))
    if not untested:
        return folds, []
    message = (
        f"{protocol.name} never tests these values of {column!r}, being blank or under "
        f"min_test_rows: {listed(f'{value} ({size} rows)' for value, size in untested.items())}."
    )
    return folds, [Finding("split.untested", [column], message)]


def given_folds(table: Table, task: Task, protocol: Protocol, assignments: Table) -> list[Fold]:
    """Folds read from a file. `-1` or `train` marks a row that is never tested."""
    key = f"protocols.{protocol.name}"
    name = str(protocol.column).replace("{target}", task.name)
    column = assignments.column(name, f"{key}.column")
    cells = _in_row_order(table, assignments, column, key)[task.rows]
    if blank := task.rows[cells == ""].tolist():
        raise SamefoldError(
            f"{key}: column {column!r} of {assignments.source} gives no fold for rows "
            f"{listed(blank)} (counted from 0). Write -1 for a row that is only trained on."
        )
    tested = {
        value: ways
        for value, ways in spellings(cells).items()
        if label_key(value) not in (-1, "train", "training")
    }
    if not tested:
        raise SamefoldError(f"{key}: column {column!r} of {assignments.source} has no test rows.")
    keys = [label_key(value) for value in tested]
    numbers = [int(k) for k in keys if not isinstance(k, str) and k >= 0 and k == int(k)]
    if len(numbers) < len(keys):
        numbers = list(range(len(keys)))
    folds = []
    for number, (value, ways) in zip(numbers, tested.items(), strict=True):
        held = np.isin(cells, ways)
        folds.append(
            Fold(number=number, train=task.rows[~held], test=task.rows[held], held_out=value)
        )
    return folds


def _in_row_order(table: Table, assignments: Table, column: str, key: str) -> np.ndarray:
    """A fold file's cells for each row of the table, joined by its `row` column or by order."""
    cells = assignments.text[column].to_numpy(dtype=object)
    index = next((name for name in assignments.values if folded(name) == "row"), None)
    if index is None or assignments.text.equals(table.text):
        if len(assignments) != len(table):
            raise SamefoldError(
                f"{key}: {assignments.source} has {len(assignments)} rows and {table.source} has "
                f"{len(table)}. Give one line per row, or add a column `row` that counts from 0."
            )
        return cells
    rows = assignments.values[index]
    if (wrong := rows.duplicated() | ~rows.isin(range(len(table)))).any():
        raise SamefoldError(
            f"{key}: column {index!r} must name each row once, from 0 to {len(table) - 1}; "
            f"see {assignments.locate(np.flatnonzero(wrong))}."
        )
    ordered = np.full(len(table), "", dtype=object)
    ordered[rows.to_numpy(dtype=int)] = cells
    return ordered
