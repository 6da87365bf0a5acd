"""What an external set shares with the study's own rows, and so has to leave training."""

from dataclasses import replace

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding, config_line
from samefold.core.names import find_columns
from samefold.core.phrases import counted, joined
from samefold.core.settings import Protocol
from samefold.data.groups import group_key, read_groups
from samefold.data.table import Table
from samefold.targets.task import Task

LEAST_LEFT = 0.1
"""Of the study's rows. Where more is shared, the other table is no external set."""


def training_rows(
    table: Table, task: Task, other: Table, tested: Task, protocol: Protocol
) -> tuple[np.ndarray, list[Finding]]:
    """Without the groups that `other` has too, nor those of the samples that it repeats."""
    key, codes, findings = f"protocols.{protocol.name}.shared", task.group_codes(), []
    named = _in_shared_groups(table, task, tested)
    repeated, twins = _repeated(table, task, other, tested)
    rows = task.rows[np.isin(codes[task.rows], codes[named | repeated])]
    if task.groups is not None and tested.groups is None:
        message = (
            f"{other.source} has no column {task.group_column!r}, so it could not be checked for "
            "groups that are in training too."
        )
        findings.append(Finding("duplicates.unchecked", [], message))
    if twins and not repeated.any():
        message = f"{twins} rows of {other.source} repeat the features of a row of {table.source}."
        findings.append(Finding("duplicates.external_twins", [], message))
    if len(rows) == 0:
        return task.rows, findings

    shared = [counted(repeated[task.rows].sum(), "sample")] * bool(repeated.any())
    if task.groups is not None and (groups := sorted(set(task.groups[rows[named[rows]]]))):
        shared = [f"{counted(len(groups), 'group')} of {task.group_column!r} ({quoted(groups, 3)})"]
    about = f"Under {protocol.name}, {other.source} shares {joined(shared)} with {table.source}"
    size, columns = f"{len(rows):,} of the {len(task.rows):,} training rows", [*task.group_columns]
    if protocol.shared == "distinct":
        message = f"{about}, but these were declared to be different ones that only look the same."
        return task.rows, [*findings, Finding("duplicates.same_names", columns, message)]
    if protocol.shared == "accept":
        message = f"{about}. These were trained on ({size}), so the test set is not external."
        return task.rows, [*findings, Finding("leak.external", columns, message, accepted=True)]
    if len(task.rows) - len(rows) < LEAST_LEFT * len(task.rows):
        raise SamefoldError(
            f"{about}, which is {size}, so it is no external set. Add the first line to the config "
            "if they are different ones that only look the same. The second trains on them all the "
            "same, and the answer and the Methods will say so."
            + "".join(f"\n    > {config_line(key, way)}" for way in ("distinct", "accept"))
        )
    message = f"{about}, so {size} were left out."
    remedy = config_line(key, "distinct")
    findings.append(Finding("duplicates.external_groups", columns, message, rows.tolist(), remedy))
    return np.setdiff1d(task.rows, rows), findings


def _in_shared_groups(table: Table, task: Task, tested: Task) -> np.ndarray:
    """For each row of the study's table. Names are compared as they were before any `merge`."""
    if task.group is None or tested.groups is None:
        return np.zeros(len(table), dtype=bool)
    theirs = set(map(group_key, tested.groups[tested.rows])) - {""}
    ours = read_groups(table, replace(task.group, merge=[]), "data.group")[0]
    return np.array([group_key(name) in theirs for name in ours])


def _repeated(table: Table, task: Task, other: Table, tested: Task) -> tuple[np.ndarray, int]:
    """Which of the study's rows are surely tested too, and how many tested rows have a twin.

    Equal features show one sample only where they hold a measurement that few rows share.
    """
    if table.spectra is not None and other.spectra is not None:
        ours, theirs, measured = table.spectra.digests(), other.spectra.digests(), True
    else:
        columns = find_columns(task.features, list(other.values), other.source)
        cells = other.values[list(columns.values())].set_axis(list(columns), axis=1)
        both = pd.concat([table.values[task.features], cells])
        hashes = pd.util.hash_pandas_object(both, index=False).to_numpy()
        ours, theirs = hashes[: len(table)], hashes[len(table) :]
        numbers = table.values[task.features].iloc[task.rows].select_dtypes("number")
        measured = numbers.shape[1] > 1 and (numbers.nunique() > len(numbers) / 2).any()
    samples = set(zip(theirs[tested.rows], tested.y[tested.rows], strict=True))
    repeated = np.array([measured and pair in samples for pair in zip(ours, task.y, strict=True)])
    return repeated, int(np.isin(theirs[tested.rows], ours[task.rows]).sum())
