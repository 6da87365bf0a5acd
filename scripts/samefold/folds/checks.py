"""Checks on finished splits. They trust nothing about how the splits were made."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.core.findings import Finding
from samefold.folds.splits import Splits, partition
from samefold.targets.task import Task

MOST_NAMED = 3


def check_splits(splits: Splits, task: Task) -> list[Finding]:
    """Raise if a split leaks or cannot be trained on. Return findings for classes it lacks."""
    lacking: dict[int, list[str]] = {}
    for fold in splits.folds:
        where = f"protocols.{splits.protocol}: fold {fold.number} of {task.name}"
        if fold.held_out:
            where += f" (holding out {fold.held_out!r})"
        for inner in fold.inner:
            roles = {"training": inner.train, "validation": inner.validation, "test": fold.test}
            _check_apart(roles, task, splits, where)
            check_trainable(inner.train, task, where)
            for role, rows in roles.items():
                for absent in np.setdiff1d(
                    np.arange(len(task.classes)), splits.labels_of(role, task).y[rows]
                ):
                    lacking.setdefault(absent, []).append(f"{role} of fold {fold.number}")
    if not lacking:
        return []
    gaps = "; ".join(
        f"class {task.classes[absent]!r} is missing from {listed(dict.fromkeys(places), limit=4)}"
        for absent, places in sorted(lacking.items())[:MOST_NAMED]
    )
    if len(lacking) > MOST_NAMED:
        gaps += f"; and so on, for {len(lacking)} classes in all"
    return [
        Finding(
            "split.lacks_class",
            [task.column],
            f"Under {splits.protocol}, {gaps}. {class_sizes(task)}",
        )
    ]


def identical_protocols(made: Sequence[Splits]) -> Iterator[Finding]:
    """A second protocol is no second opinion: its folds come from the same seed."""
    firsts = {
        s.protocol: partition(f for f in s.folds if not f.repeat) for s in made if not s.external
    }
    for one, other in combinations(firsts, 2):
        if firsts[one] == firsts[other]:
            message = (
                f"The protocols {one} and {other} have identical folds, so the second adds no "
                "evidence. For different folds, keep one and give it `repeats: 3`."
            )
            yield Finding("split.identical", [], message)


def check_trainable(rows: np.ndarray, task: Task, where: str) -> None:
    if len(trained := np.unique(task.y[rows])) < 2:
        value = ("class " if task.classes else "") + quoted(task.kind.spelled(trained).tolist())
        left = f"only {value}" if len(trained) else "no rows"
        raise SamefoldError(
            f"{where} leaves {left} to train on. {class_sizes(task)} "
            "The target needs more groups, or another protocol."
        )


def _check_apart(roles: dict[str, np.ndarray], task: Task, splits: Splits, where: str) -> None:
    for role, rows in roles.items():
        if len(rows) == 0:
            raise SamefoldError(f"{where} has no {role} rows. {class_sizes(task)}")
    for (one, rows), (other, more) in combinations(roles.items(), 2):
        if splits.external and other == "test":
            continue
        if len(shared := np.intersect1d(rows, more)):
            raise SamefoldError(f"{where} has rows {listed(shared)} in both {one} and {other}.")
        if not splits.grouped or task.groups is None:
            continue
        if both := sorted(set(task.groups[rows]) & set(task.groups[more])):
            raise SamefoldError(
                f"{where} has the groups {quoted(both)} of {task.group_column!r} in both {one} "
                f"and {other}. A grouped protocol needs each group's rows in one fold."
            )


def class_sizes(task: Task) -> str:
    """A sentence with the groups, or else the rows, that each class or range of values has."""
    codes = task.group_codes()
    bands = task.kind.bands(task.y[task.rows], task.y[task.rows])
    sizes = (f"{name}: {len(set(codes[task.rows[inside]]))}" for name, inside in bands.items())
    per = task.kind.band
    return f"{'Rows' if task.groups is None else 'Groups'} per {per}: {listed(sizes, limit=30)}."
