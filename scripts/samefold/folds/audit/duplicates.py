"""Repeated rows, and how much of each protocol's test rows training has in effect seen."""

from collections.abc import Iterator, Sequence

import numpy as np

from samefold.core.findings import Finding, config_line
from samefold.core.phrases import counted
from samefold.core.settings import Protocol
from samefold.folds.audit.association import codes_of
from samefold.folds.splits import Splits
from samefold.targets.task import Task


def duplicates(twins: np.ndarray, task: Task, protocols: Sequence[Splits]) -> Iterator[Finding]:
    """`twins` has a number per row of the table, equal for rows with equal features."""
    keys, y = twins[task.rows], codes_of(task.y[task.rows])
    repeats = np.delete(task.rows, np.unique(keys, return_index=True)[1])
    seen = {
        splits.protocol: {"twin": _seen(twins, splits)}
        | ({} if task.groups is None else {"group_mate": _seen(task.group_codes(), splits)})
        for splits in protocols
    }
    if len(repeats):
        conflicting = np.bincount(np.unique(np.column_stack([keys, y]), axis=0)[:, 0]) > 1
        shares = ", ".join(f"{share['twin']:.1%} under {name}" for name, share in seen.items())
        message = f"An earlier row's features are repeated in {counted(len(repeats), 'row')}."
        if conflicting.any():
            message += (
                f" In {counted(conflicting.sum(), 'set')} of such twins "
                f"({conflicting[keys].sum()} rows), {task.column!r} has different values."
            )
        message += f" Test rows with a twin in training: {shares}." if seen else ""
        # If most rows repeat, the features are few and coarse, and the rows are real.
        droppable = len(keys) / 3 <= len(set(zip(keys, y, strict=True))) < len(keys)
        message += " Drop them only if they are one sample entered twice." if droppable else ""
        details = {
            "repeated": len(repeats),
            "conflicting_rows": int(conflicting[keys].sum()),
            "seen": seen,
        }
        remedy = config_line("data.drop_duplicates", True) if droppable else None
        yield Finding("duplicates.twins", [], message, repeats.tolist(), remedy, details=details)
    mates = {name: share["group_mate"] for name, share in seen.items() if "group_mate" in share}
    if any(mates.values()):
        shares = ", ".join(f"{share:.1%} under {name}" for name, share in mates.items())
        message = (
            f"Test rows with a group-mate in training: {shares}. Only a protocol at 0% tells how a "
            f"model does on a new {task.group_column!r}."
        )
        folds = len(set(task.group_codes()[task.rows]))
        grouped = {"kind": "grouped"} | ({"folds": folds} if folds < Protocol.folds else {})
        possible = folds > 2 and task.groups is not None and all(task.groups[task.rows])
        is_due = possible and all(mates.values())
        remedy = config_line("protocols.grouped", grouped) if is_due else None
        columns, details = [*task.group_columns], {"seen": seen}
        yield Finding("duplicates.group_mates", columns, message, [], remedy, details=details)


def _seen(keys: np.ndarray, splits: Splits) -> float:
    shared = [np.isin(keys[fold.test], keys[fold.train]) for fold in splits.folds]
    return float(np.concatenate(shared).mean())
