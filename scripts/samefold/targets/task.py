"""One target's rows, values, groups and features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.findings import Finding
from samefold.core.settings import FILE_COLUMN, Group, Selection, Target
from samefold.data.groups import read_groups
from samefold.data.table import Table
from samefold.targets.isolates import one_per_isolate
from samefold.targets.kind import TargetKind
from samefold.targets.kinds import KINDS, kind_of
from samefold.targets.measuring import reading_findings


@dataclass(frozen=True, kw_only=True)
class Task:
    kind: TargetKind
    target: Target
    group: Group | None
    column: str
    rows: np.ndarray
    """The table's rows that take part, ascending."""
    y: np.ndarray
    """For every row of the table, its class index or its number; -1 or NaN if it takes no part."""
    groups: np.ndarray | None
    """The group of every row of the table; "" for a blank."""
    group_column: str | None
    """For messages: the header, or several with + between them."""
    features: list[str]
    findings: list[Finding]
    id_column: str | None = None
    ids: np.ndarray | None = None
    """What `data.id` calls every row of the table."""
    group_columns: Sequence[str] = ()

    @property
    def name(self) -> str:
        return self.kind.name

    @property
    def classes(self) -> list[str]:
        return self.kind.classes

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Version 1 kept the fields of its one kind here."""
        vars(self).update({"kind": state.get("kind") or kind_of(state["name"], state)} | state)

    def group_codes(self) -> np.ndarray:
        """A number per row of the table, equal within a group. A row with no group is alone."""
        alone = np.arange(len(self.y))
        if self.groups is None:
            return alone
        _, first, inverse = np.unique(self.groups, return_index=True, return_inverse=True)
        return np.where(self.groups == "", alone, first[inverse])


def define_task(table: Table, target: Target, selection: Selection) -> Task:
    """Settle what is predicted, for which rows, from which columns."""
    key = f"targets.{target.name}"
    column = table.column(target.column, f"{key}.column")
    labels, findings = KINDS[target.kind].labels(table, target)
    accounted = [row for finding in findings if finding.kind == "selection" for row in finding.rows]
    used = np.array([label is not None for label in labels]) & table.taking_part
    blank = table.taking_part & ~used & ~np.isin(np.arange(len(table)), accounted)
    findings = [*reading_findings(table, target), *_dropped(table, column, blank), *findings]
    inputs = table.input_kind
    used &= inputs.usable

    groups, group = None, selection.group
    group_columns = [table.column(name, "data.group") for name in group.columns] if group else []
    group_column = " + ".join(group_columns)
    if group is not None:
        groups, about_groups = read_groups(table, group, "data.group")
        findings += about_groups
        if group.blank == "drop":
            findings += _dropped(table, group_column, (groups == "") & used)
            used &= groups != ""
    shared = {column: labels} | ({} if groups is None else {group_column: groups})
    used, about_isolates = one_per_isolate(table, used, shared)
    findings += about_isolates
    if groups is not None and group is not None and group.blank == "alone":
        groups = np.array([name or f"(row {row})" for row, name in enumerate(groups)], dtype=object)

    labels = np.where(used, labels, None)  # type: ignore[call-overload]
    kind = KINDS[target.kind].of(labels, table, target)
    y = kind.encoded(labels, table.source)

    excluded = {table.column(name, "data.ignore or targets") for name in selection.ignore}
    id_column = table.column(selection.id, "data.id") if selection.id else inputs.isolate_column
    if table.origins is not None and not selection.file_is_feature:
        excluded.add(FILE_COLUMN)
    taken = {column, id_column, *group_columns, *excluded}
    features = inputs.features([name for name in table.values if name not in taken])
    if selection.drop_duplicates:
        repeats = pd.DataFrame({"row": inputs.twins(features), "y": y}).duplicated() & used
        if rows := np.flatnonzero(repeats).tolist():
            labels[rows], used[rows] = None, False
            message = f"Left out for repeating an earlier row and its {column!r}: {len(rows)} rows."
            findings.append(Finding("duplicates.left_out", [], message, rows))
    return Task(
        kind=kind,
        target=target,
        group=group,
        column=column,
        rows=np.flatnonzero(used),
        y=kind.encoded(labels, table.source),
        groups=groups,
        group_column=group_column or None,
        group_columns=group_columns,
        features=features,
        id_column=id_column,
        ids=table.text[id_column].to_numpy(dtype=object) if id_column else None,
        findings=[replace(finding, target=target.name) for finding in findings],
    )


def _dropped(table: Table, column: str, blank: np.ndarray) -> list[Finding]:
    if not (rows := np.flatnonzero(blank).tolist()):
        return []
    message = f"Left out for a blank {column!r}: {len(rows)} of the rows, {table.locate(rows)}."
    return [Finding("missing.blank_left_out", [column], message, rows)]
