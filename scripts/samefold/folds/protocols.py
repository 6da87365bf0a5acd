"""From a protocol to its checked outer and inner splits."""

from dataclasses import replace

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.seeds import derive_seed
from samefold.data.groups import read_groups
from samefold.data.table import Table
from samefold.folds.checks import check_splits, check_trainable, class_sizes
from samefold.folds.inner import inner_splits, inner_splits_by_value, leaves_enough_to_train
from samefold.folds.outer import drawn_folds, given_folds, leave_one_out_folds
from samefold.folds.splits import Fold, Inner, Splits
from samefold.folds.temporal import Timeline
from samefold.settings import Group, Protocol, Validation
from samefold.targets.external import external_task
from samefold.targets.isolates import require_agreement
from samefold.targets.task import Task


def make_splits(
    table: Table,
    task: Task,
    protocol: Protocol,
    validation: Validation,
    seed: int,
    assignments: Table | None = None,
) -> Splits:
    """`assignments` is the file of a `given` or an `external` protocol."""
    key = f"protocols.{protocol.name}"
    if protocol.keeps_groups_apart:
        _refuse_blank_groups(table, task, key)
    column, values, findings = _held_out_values(table, protocol)
    external, timeline = None, timeline_of(table, task, protocol)
    if timeline:
        folds, column, findings = timeline.folds(), timeline.column, timeline.findings
    elif column is not None and values is not None:
        require_agreement(table, table.taking_part, column, values)
        folds, untested = leave_one_out_folds(task, protocol, column, values)
        findings += untested
    elif assignments is not None and protocol.kind == "external":
        external = external_task(table, task, assignments, key)
        folds = [Fold(number=0, train=task.rows, test=external.rows)]
        findings += external.findings
    elif assignments is not None:
        folds = given_folds(table, task, protocol, assignments)
    else:
        # The study's own seed, so that renaming a protocol or a target keeps its test rows.
        folds = drawn_folds(table, task, protocol, seed)

    divided = []
    for fold in folds:
        inner, notes = divide(
            fold, task, protocol, values, validation, inner_seed(seed, fold), timeline
        )
        divided.append(replace(fold, inner=inner))
        findings += notes
    splits = Splits(
        target=task.name,
        protocol=protocol.name,
        folds=divided,
        grouped=protocol.keeps_groups_apart,
        split_by=column,
        findings=[],
        external=external,
        sites=values,
    )
    findings += check_splits(splits, task)
    return replace(splits, findings=[replace(f, target=task.name) for f in findings])


def inner_seed(seed: int, fold: Fold) -> int:
    return derive_seed(seed, "inner", fold.number)


def final_splits(
    table: Table, task: Task, protocol: Protocol, validation: Validation, seed: int
) -> Splits:
    """One fold that trains on every row, divided as the protocol's folds are."""
    column, values, _ = _held_out_values(table, protocol)
    timeline = timeline_of(table, task, protocol)
    column, rows = (timeline.column, timeline.rows) if timeline else (column, task.rows)
    fold = Fold(number=0, train=rows, test=rows[:0])
    inner, _ = divide(
        fold, task, protocol, values, validation, derive_seed(seed, "final"), timeline
    )
    return Splits(
        target=task.name,
        protocol=protocol.name,
        folds=[replace(fold, inner=inner)],
        grouped=protocol.keeps_groups_apart,
        split_by=column,
        findings=[],
        sites=values,
    )


def timeline_of(table: Table, task: Task, protocol: Protocol) -> Timeline | None:
    return Timeline(table, task, protocol) if protocol.kind == "temporal" else None


def _held_out_values(
    table: Table, protocol: Protocol
) -> tuple[str | None, np.ndarray | None, list[Finding]]:
    """The column whose values a protocol holds out in turn, and each row's."""
    if protocol.kind != "leave_one_out":
        return None, None, []
    column = table.column(protocol.column, key := f"protocols.{protocol.name}.column")
    return column, *read_groups(table, Group(column=column), key)


def _refuse_blank_groups(table: Table, task: Task, key: str) -> None:
    if task.groups is not None and len(blank := task.rows[task.groups[task.rows] == ""]):
        raise SamefoldError(
            f"{key} keeps groups apart, but {task.group_column!r} is blank on "
            f"{table.locate(blank)}. Fill those cells in, leave the rows out with "
            "`data.group.blank: drop`, or make each a group with `data.group.blank: alone`."
        )


def divide(
    fold: Fold,
    task: Task,
    protocol: Protocol,
    values: np.ndarray | None,
    validation: Validation,
    seed: int,
    timeline: Timeline | None,
) -> tuple[list[Inner], list[Finding]]:
    where = f"protocols.{protocol.name}: fold {fold.number} of {task.name}"
    check_trainable(fold.train, task, where)
    groups = task.group_codes() if protocol.keeps_groups_apart else None
    notes = []
    if timeline:
        if in_order := timeline.inner_splits(fold.train, validation):
            return in_order, []
        message = (
            f"Under {protocol.name}, all training rows of fold {fold.number} of {task.name} have "
            f"the same {timeline.column!r}, so its validation rows were drawn at random."
        )
        notes.append(Finding("split.one_time", [timeline.column], message))
    if values is None or groups is None:
        inner = inner_splits(fold.train, task, groups, validation, seed)
    else:
        inner = inner_splits_by_value(fold.train, task, values, groups, validation, seed)
        if task.groups is not None and not (inner and leaves_enough_to_train(inner, task)):
            inner = inner_splits(fold.train, task, groups, validation, seed)
            message = (
                f"Under {protocol.name}, fold {fold.number} of {task.name} is validated on "
                f"groups of {task.group_column!r}: holding out further values of "
                f"{protocol.column!r} would leave too little to train on."
            )
            notes.append(Finding("split.validated_on_groups", [str(protocol.column)], message))
    if inner is None:
        raise SamefoldError(
            f"{where} has too few {'rows' if groups is None else 'groups'} in training to set "
            f"any aside for validation; it needs {max(2, validation.inner_folds)}. "
            f"{class_sizes(task)} Lower tuning.inner_folds, or name a finer data.group."
        )
    return inner, notes
