"""Testing on another table. What it shares with the study's rows has to leave training."""

from dataclasses import replace
from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding, config_line
from samefold.core.phrases import counted
from samefold.data.groups import group_key, read_groups
from samefold.data.labels import label_order
from samefold.data.spectra.join import counts_up
from samefold.data.table import Table
from samefold.folds.kind import ProtocolKind
from samefold.folds.splits import Fold, Splits
from samefold.targets.external import external_task
from samefold.targets.task import Task

LEAST_LEFT = 0.1
"""Of the study's rows. Where more is shared, the other table is no external set."""


class External(ProtocolKind):
    key = "external"
    needs = ("path",)
    takes = ("root", "matrix", "leave_out", "shared")
    is_external = True
    known_folds = range(1)

    @classmethod
    def defaults(cls, has_groups: bool) -> dict[str, Any]:
        """Another site's rows are new groups, so the validation rows must be too."""
        return {"grouped": has_groups}

    def outer(self, table: Table, task: Task, seed: int, file: Table | None) -> Splits:
        """Train without the groups that `file` has too, or those of the samples that it repeats."""
        assert file is not None
        tested = external_task(table, task, file, self.where)
        named = _in_shared_groups(table, task, tested)
        repeated, twins = _repeated(table, task, file, tested)
        repeated |= _with_shared_ids(task, tested)
        train, findings = task.rows, list(tested.findings)
        if task.groups is not None and tested.groups is None:
            message = (
                f"{file.source} has no column {task.group_column!r}, so it could not be checked "
                "for groups that are in training too."
            )
            findings.append(Finding("duplicates.unchecked", [], message))
        if twins and not repeated.any():
            message = (
                f"{twins} rows of {file.source} repeat the features of a row of {table.source}."
            )
            findings.append(Finding("duplicates.external_twins", [], message))

        codes = task.group_codes()
        if len(shared := train[np.isin(codes[train], codes[named | repeated])]):
            what = counted(repeated[train].sum(), "sample")
            if task.groups is not None and (names := sorted({*task.groups[shared[named[shared]]]})):
                what = (
                    f"{counted(len(names), 'group')} of {task.group_column!r} ({quoted(names, 3)})"
                )
            about = f"Under {self.protocol.name}, {file.source} shares {what} with {table.source}"
            findings.append(finding := self._about_shared(task, shared, about))
            train = np.setdiff1d(train, np.array(finding.rows, dtype=int))
        folds = [Fold(number=0, train=train, test=tested.rows)]
        return self._splits(task, folds, external=tested, findings=findings)

    def _about_shared(self, task: Task, shared: np.ndarray, about: str) -> Finding:
        """The finding's rows are those that leave training."""
        key, columns = f"{self.where}.shared", [*task.group_columns]
        size = f"{len(shared):,} of the {len(task.rows):,} training rows"
        if self.protocol.shared == "distinct":
            message = (
                f"{about}, but these were declared to be different ones that only look the same."
            )
            return Finding("duplicates.same_names", columns, message)
        if self.protocol.shared == "accept":
            message = f"{about}. These were trained on ({size}), so the test set is not external."
            return Finding("leak.external", columns, message, accepted=True)
        if len(task.rows) - len(shared) < LEAST_LEFT * len(task.rows):
            raise SamefoldError(
                f"{about}, which is {size}, so it is no external set. Add the first line to the "
                "config if they are different ones that only look the same. The second trains on "
                "them all the same, and the answer and the Methods will say so."
                + "".join(f"\n    > {config_line(key, way)}" for way in ("distinct", "accept"))
            )
        message, remedy = f"{about}, so {size} were left out.", config_line(key, "distinct")
        return Finding("duplicates.external_groups", columns, message, shared.tolist(), remedy)


def _in_shared_groups(table: Table, task: Task, tested: Task) -> np.ndarray:
    """For each row of the study's table. Names are compared as they were before any `merge`."""
    if task.group is None or tested.groups is None:
        return np.zeros(len(table), dtype=bool)
    theirs = set(map(group_key, tested.groups[tested.rows])) - {""}
    ours = read_groups(table, replace(task.group, merge=[]), "data.group")[0]
    return np.array([group_key(name) in theirs for name in ours])


def _with_shared_ids(task: Task, tested: Task) -> np.ndarray:
    """For each row of the study's table. Ids that count the rows in both files name no sample."""
    if task.ids is None or tested.ids is None:
        return np.zeros(len(task.y), dtype=bool)
    ours, theirs = (list(map(group_key, ids)) for ids in (task.ids, tested.ids))
    count = all(counts_up(sorted(ids, key=label_order)) for ids in (ours, theirs))
    shared = set() if count else {theirs[row] for row in tested.rows} - {""}
    return np.array([name in shared for name in ours])


def _repeated(table: Table, task: Task, other: Table, tested: Task) -> tuple[np.ndarray, int]:
    """Which of the study's rows are surely tested too, and how many tested rows have a twin."""
    inputs = table.input_kind
    ours, theirs = inputs.twins_with(other.input_kind, task.features)
    samples = set(zip(theirs[tested.rows], tested.y[tested.rows], strict=True))
    repeated = np.array([pair in samples for pair in zip(ours, task.y, strict=True)])
    repeated &= inputs.identifies_samples(task.rows, task.features)
    return repeated, int(np.isin(theirs[tested.rows], ours[task.rows]).sum())
