"""The kinds of protocol, and the way from a protocol to its checked outer and inner splits."""

from collections.abc import Iterable
from dataclasses import replace

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.phrases import capitalised
from samefold.core.seeds import derive_seed
from samefold.core.settings import Protocol, Validation
from samefold.data.table import Table
from samefold.folds.checks import check_splits, check_trainable, class_sizes
from samefold.folds.drawn import Grouped, Random
from samefold.folds.external import External
from samefold.folds.given import Given
from samefold.folds.kind import ProtocolKind
from samefold.folds.leave_one_out import LeaveOneOut
from samefold.folds.splits import Fold, Splits
from samefold.folds.temporal import Temporal
from samefold.targets.task import Task

PROTOCOL_KINDS: dict[str, type[ProtocolKind]] = {
    kind.key: kind for kind in (Random, Grouped, LeaveOneOut, Temporal, Given, External)
}


def protocol_kind(protocol: Protocol) -> ProtocolKind:
    return PROTOCOL_KINDS[protocol.kind](protocol)


def headline(protocols: Iterable[Protocol]) -> str:
    """The protocol that the report leads with: a cross-validation that keeps groups apart; else
    one in time order; else another site's groups. The config's order decides among equals."""

    def rank(kind: ProtocolKind) -> tuple[bool, ...]:
        elsewhere = kind.in_time_order or kind.is_external
        return (
            kind.keeps_groups_apart and not elsewhere,
            kind.in_time_order,
            kind.keeps_groups_apart,
            not kind.is_external,
        )

    return max(map(protocol_kind, protocols), key=rank).protocol.name


def make_splits(
    table: Table,
    task: Task,
    protocol: Protocol,
    validation: Validation,
    seed: int,
    assignments: Table | None = None,
) -> Splits:
    """`assignments` is the table at the protocol's `path`, if it has one."""
    kind = protocol_kind(protocol)
    if kind.keeps_groups_apart:
        _refuse_blank_groups(table, task, kind.where)
    splits = kind.outer(table, task, seed, assignments)
    folds, findings = [], list(splits.findings)
    for fold in splits.folds:
        divided, notes = divide(kind, task, splits, fold, validation, inner_seed(seed, fold))
        folds.append(divided)
        findings += notes
    splits = replace(splits, folds=folds)
    findings += check_splits(splits, task)
    return replace(splits, findings=[replace(f, target=task.name) for f in findings])


def final_splits(
    table: Table, task: Task, protocol: Protocol, validation: Validation, seed: int
) -> Splits:
    """One fold that trains on every row, divided as the protocol's folds are."""
    kind = protocol_kind(protocol)
    splits = kind.whole(table, task)
    fold, _ = divide(kind, task, splits, splits.folds[0], validation, derive_seed(seed, "final"))
    return replace(splits, folds=[fold], findings=[])


def inner_seed(seed: int, fold: Fold) -> int:
    return derive_seed(seed, "inner", fold.number)


def divide(
    kind: ProtocolKind, task: Task, splits: Splits, fold: Fold, validation: Validation, seed: int
) -> tuple[Fold, list[Finding]]:
    """The fold with its inner splits."""
    where = f"{kind.where}: fold {fold.number} of {task.name}"
    check_trainable(fold.train, task, where)
    inner, notes = kind.inner(task, splits, fold, validation, seed)
    if inner is not None:
        return replace(fold, inner=inner), notes
    units = f"values of {kind.protocol.column!r}" if kind.column_is_group else "rows"
    ways = ["lower tuning.inner_folds"] if validation.inner_folds > 2 else []
    if task.groups is not None and kind.inner_groups(task, fold) is not None:
        units, ways = "groups", [*ways, "name a finer data.group"]
    raise SamefoldError(
        f"{where} has too few {units} in training to set any aside for validation; it needs "
        f"{max(2, validation.inner_folds)}. {class_sizes(task)} "
        f"{capitalised(', or '.join(ways or ['choose another protocol']))}."
    )


def _refuse_blank_groups(table: Table, task: Task, key: str) -> None:
    if task.groups is not None and len(blank := task.rows[task.groups[task.rows] == ""]):
        raise SamefoldError(
            f"{key} keeps groups apart, but {task.group_column!r} is blank on "
            f"{table.locate(blank)}. Fill those cells in, leave the rows out with "
            "`data.group.blank: drop`, or make each a group with `data.group.blank: alone`."
        )
