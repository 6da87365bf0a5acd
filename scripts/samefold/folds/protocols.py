"""From a protocol to its checked outer and inner splits."""

from dataclasses import replace

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.findings import Code, Finding
from samefold.core.phrases import capitalised
from samefold.core.seeds import derive_seed
from samefold.core.settings import Group, Protocol, Validation
from samefold.data.groups import read_groups
from samefold.data.table import Table
from samefold.folds.checks import check_splits, check_trainable, class_sizes
from samefold.folds.external import training_rows
from samefold.folds.given import given_folds
from samefold.folds.inner import inner_splits, inner_splits_by_value, leaves_enough_to_train
from samefold.folds.outer import drawn_folds, leave_one_out_folds
from samefold.folds.splits import Fold, Inner, Splits
from samefold.folds.temporal import Timeline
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
        train, shared = training_rows(table, task, assignments, external, protocol)
        folds = [Fold(number=0, train=train, test=external.rows)]
        findings += [*external.findings, *shared]
    elif assignments is not None:
        folds, findings = given_folds(table, task, protocol, assignments)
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
    codes, notes = task.group_codes(), []
    as_given = protocol.grouped is None and not np.isin(codes[fold.test], codes[fold.train]).any()
    groups = codes if protocol.keeps_groups_apart or as_given else None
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
        # With enough values for one split, asking for more of them is the config's fault.
        lone = task.groups is not None or len(set(values[fold.train]) - {""}) < 2
        if not leaves_enough_to_train(inner, task) if inner else lone:
            inner = inner_splits(fold.train, task, groups, validation, seed)
            on = (
                "rows drawn at random"
                if task.groups is None
                else f"groups of {task.group_column!r}"
            )
            message = (
                f"Under {protocol.name}, fold {fold.number} of {task.name} is validated on {on}: "
                f"holding out further values of {protocol.column!r} would leave too little to "
                "train on."
            )
            code: Code = (
                "split.validated_on_rows" if task.groups is None else "split.validated_on_groups"
            )
            details = {"protocol": protocol.name}
            notes.append(Finding(code, [str(protocol.column)], message, details=details))
    if inner is None:
        units = "rows" if groups is None or task.groups is None else "groups"
        units = (
            f"values of {protocol.column!r}" if values is not None and units == "rows" else units
        )
        ways = ["lower tuning.inner_folds"] * (validation.inner_folds > 2)
        ways += ["name a finer data.group"] * (units == "groups")
        raise SamefoldError(
            f"{where} has too few {units} in training to set any aside for validation; it needs "
            f"{max(2, validation.inner_folds)}. {class_sizes(task)} "
            f"{capitalised(', or '.join(ways or ['choose another protocol']))}."
        )
    return inner, notes
