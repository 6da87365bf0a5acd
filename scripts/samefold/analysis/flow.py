"""What became of each row that was read: left out and why, or used and how."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.findings import Finding
from samefold.data.table import Table
from samefold.folds.splits import Splits
from samefold.targets.task import Task

READ, LEFT_OUT, MERGED, USED = "read", "left_out", "merged", "used"
TESTED, TRAINED, UNUSED = "tested", "training_only", "unused"
COLUMNS = ["target", "protocol", "source", "step", "code", "reason", "rows", "groups"]
REASONS: dict[str, tuple[str, str]] = {
    "selection.rows_left_out": (LEFT_OUT, "not selected by {column}"),
    "missing.spectra_left_out": (LEFT_OUT, "no usable spectrum"),
    "quality.left_out": (LEFT_OUT, "a spectrum of poor quality"),
    "selection.mixed_left_out": (LEFT_OUT, "a mixed result in {column}"),
    "selection.classes_left_out": (LEFT_OUT, "an excluded class of {column}"),
    "missing.blank_left_out": (LEFT_OUT, "no value of {column}"),
    "duplicates.left_out": (LEFT_OUT, "a repeat of an earlier row"),
    "selection.replicates_averaged": (MERGED, "averaged with another spectrum of the isolate"),
}
"""By the code of the finding that lists the rows."""


def flow(
    table: Table, task: Task, protocols: Sequence[Splits], tested: Sequence[Table]
) -> pd.DataFrame:
    """One target's rows of flow.csv. `tested` is the table that each protocol tests on."""
    records = [*_selection(table, task), _step(USED, table, task, task.rows)]
    for splits, other in zip(protocols, tested, strict=True):
        test = np.unique(np.concatenate([fold.test for fold in splits.folds]))
        train = np.unique(np.concatenate([fold.train for fold in splits.folds]))
        steps = [*_selection(other, splits.external)] if splits.external else []
        steps.append(_step(TESTED, other, splits.external or task, test))
        tested_here = test[:0] if splits.external else test
        rest = {
            TRAINED: np.setdiff1d(train, tested_here),
            UNUSED: np.setdiff1d(task.rows, np.union1d(train, tested_here)),
        }
        steps += [_step(step, table, task, rows) for step, rows in rest.items() if len(rows)]
        records += [step | {"protocol": splits.protocol} for step in steps]
    made = pd.DataFrame(records, columns=COLUMNS)
    return made.assign(target=task.name).astype({"groups": "Int64"})


def _selection(table: Table, task: Task) -> Iterator[dict[str, Any]]:
    """A row that has several reasons to be left out counts under the first."""
    yield {"source": table.source, "step": READ, "rows": len(table)}
    labels, of_labels = task.kind.labels(table, task.target)
    blank = [row for row, label in enumerate(labels) if label is None]
    unlabelled = Finding("missing.blank_left_out", [task.column], "", blank)
    left = np.setdiff1d(np.arange(len(table)), task.rows)
    for finding in (*table.findings, *of_labels, unlabelled, *task.findings):
        if finding.code in REASONS and len(rows := np.intersect1d(left, finding.rows)):
            (step, words), left = REASONS[finding.code], np.setdiff1d(left, rows)
            reason = words.format(column=" and ".join(finding.columns))
            about = {"code": finding.code, "reason": reason, "rows": len(rows)}
            yield {"source": table.source, "step": step} | about
    if len(left):
        reason = "another fault, which the audit names"
        yield {"source": table.source, "step": LEFT_OUT, "reason": reason, "rows": len(left)}


def _step(step: str, table: Table, task: Task, rows: np.ndarray) -> dict[str, Any]:
    groups = None if task.groups is None else len(set(task.groups[rows]) - {""})
    return {"source": table.source, "step": step, "rows": len(rows), "groups": groups}
