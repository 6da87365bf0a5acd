"""Another table, seen as the study saw its own."""

from dataclasses import replace

import numpy as np

from samefold.core.findings import Finding, config_line
from samefold.core.names import find_columns, matching_columns
from samefold.data.groups import read_groups
from samefold.data.table import Table
from samefold.targets.isolates import one_per_isolate
from samefold.targets.measuring import reading_findings
from samefold.targets.task import Task


def external_task(studied: Table, task: Task, other: Table, key: str) -> Task:
    """The other table's rows, with their targets in the task's own terms."""
    columns = find_columns(task.features, list(other.values), other.source)
    other.require_readable(list(columns.values()))
    column = other.column(task.column, key)
    typed = other.text[column].to_numpy(dtype=object)
    labels, about_labels = task.kind.labels(other, task.target)
    used = np.array([label is not None for label in labels]) & other.taking_part
    other.input_kind.require_like(studied.input_kind, key)
    used &= other.input_kind.usable
    groups = _groups(task, other, key)
    shared = {column: labels}
    if groups is not None:
        shared[str(task.group_column)] = groups
    used, about_isolates = one_per_isolate(other, used, shared)
    where = f"{key}: {task.column!r} of {other.source}"
    y = task.kind.encoded(np.where(used, labels, None), where)  # type: ignore[call-overload]

    findings = [f for f in other.findings if f.kind != "unreadable" or f.accepted]
    findings += [*reading_findings(other, task.target), *about_isolates]
    findings += [
        replace(f, code="missing.external_left_out", rows=[]) for f in about_labels if f.rows
    ]
    if left_out := np.flatnonzero((typed == "") & other.taking_part).tolist():
        message = f"Left out for a blank {task.column!r}: {other.locate(left_out)}."
        findings.append(Finding("missing.external_left_out", [task.column], message))
    findings = [_at_site(finding, key) for finding in findings]
    ids = ids_of(other, task.id_column)
    return replace(task, rows=np.flatnonzero(used), y=y, groups=groups, ids=ids, findings=findings)


def _at_site(finding: Finding, key: str) -> Finding:
    """Two sites' files can have one name, and so can their spectra."""
    site, (setting, names) = key.removeprefix("protocols."), finding.setting
    if setting == "spectra.leave_out":
        finding = replace(finding, remedy=config_line(f"{key}.leave_out", names))
    details = finding.details | {"protocol": site}
    return replace(finding, message=f"Under {site}: {finding.message}", details=details)


def ids_of(other: Table, column: str | None) -> np.ndarray | None:
    """Its rows' ids, if the study has `data.id` and this table has that column."""
    if column is None or not matching_columns(column, other.values):
        return None
    return other.text[other.column(column, "data.id")].to_numpy(dtype=object)


def _groups(task: Task, other: Table, key: str) -> np.ndarray | None:
    """Its groups if it has that column; they serve the intervals."""
    if task.group is None or not all(matching_columns(n, other.values) for n in task.group_columns):
        return None
    return read_groups(other, replace(task.group, merge=[]), key)[0]
