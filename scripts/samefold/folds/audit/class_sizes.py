"""Classes with too few rows, or tied to a few groups or one batch."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from samefold.core.errors import listed
from samefold.core.findings import Code, Finding, config_line
from samefold.data.table import Table
from samefold.targets.task import Task

RARE_ROWS = 10
FEW_GROUPS = 5
MOST_DROPPED = 1 / 3
"""Leaving out more rows than this changes the question, and is no remedy."""
BATCH_NAME = re.compile(
    r"(?:^|[\W_])(?:batch|site|cent(?:re|er)|hospital|lab|plate|run|instrument|operator)(?:$|[\W_])",
    re.IGNORECASE,
)


def class_findings(task: Task) -> Iterator[Finding]:
    rows = _rows_by_class(task)
    if rare := [label for label in rows if len(rows[label]) < RARE_ROWS]:
        sizes = listed(f"{label!r} ({len(rows[label])})" for label in rare)
        message = f"Too few rows to score reliably, in classes of {task.column!r}: {sizes}."
        yield _finding(task, "rare_class.few_rows", [], message, rare)
    if task.groups is not None:
        counts = {label: len(set(task.groups[rows[label]])) for label in rows}
        limit = min(FEW_GROUPS, len(set(task.groups[task.rows])))
        if few := [label for label in rows if counts[label] < limit]:
            message = (
                f"Classes of {task.column!r} in under {limit} groups of {task.group_column!r}: "
                f"{listed(f'{label!r} ({counts[label]})' for label in few)}. A model may learn "
                "the groups in place of the class."
            )
            yield _finding(task, "confounded.groups", task.group_columns, message, few)


def confined_classes(table: Table, task: Task, held_out: list[str]) -> Iterator[Finding]:
    """`held_out` names the columns that protocols split by, which count as batches."""
    for name, dtype in table.values.dtypes.items():
        is_batch = name in held_out or BATCH_NAME.search(name) or dtype.kind == "M"
        if not is_batch or name in (task.column, *task.group_columns):
            continue
        cells, confined = table.text[name].to_numpy(), {}
        for label, rows in _rows_by_class(task).items():
            batch = cells[rows[0]]
            # The chance that so many rows would all fall in a batch of this size must be slight.
            share = (cells[task.rows] == batch).mean()
            if batch and (cells[rows] == batch).all() and share ** (len(rows) - 1) < 0.001:
                confined[label] = batch
        if confined:
            pairs = listed(f"{label!r} only in {batch!r}" for label, batch in confined.items())
            message = f"{task.column!r} is confounded with {name!r}: {pairs}."
            yield _finding(task, "confounded.batch", [name], message, list(confined))


def _rows_by_class(task: Task) -> dict[str, np.ndarray]:
    return {label: np.flatnonzero(task.y == c) for c, label in enumerate(task.classes)}


def _finding(
    task: Task, code: Code, columns: Sequence[str], message: str, labels: list[str]
) -> Finding:
    rows = np.flatnonzero(np.isin(task.y, [*map(task.classes.index, labels)])).tolist()
    remedy = config_line(f"targets.{task.name}.drop_classes", labels)
    droppable = len(rows) <= MOST_DROPPED * len(task.rows)
    return Finding(code, [task.column, *columns], message, rows, remedy if droppable else None)
