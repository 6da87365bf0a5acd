"""Choosing the test rows, for each kind of protocol."""

from collections import Counter

import numpy as np

from samefold.core.errors import SamefoldError, listed
from samefold.core.findings import Finding
from samefold.core.seeds import derive_seed
from samefold.core.settings import Protocol
from samefold.data.labels import label_order, spellings
from samefold.data.table import Table
from samefold.folds.allocation import held_out_sets
from samefold.folds.splits import Fold, Partition, partition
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
        key=label_order,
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
