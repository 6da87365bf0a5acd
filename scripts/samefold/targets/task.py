"""One target's rows, classes, groups and features."""

from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding
from samefold.core.phrases import counted
from samefold.data.groups import read_groups
from samefold.data.labels import find_label, label_key, merged_spellings, spellings
from samefold.data.table import Table
from samefold.settings import FILE_COLUMN, Group, Selection, Target
from samefold.targets.merging import merge_findings, merged, require_labels
from samefold.targets.outcome import Outcome

MAX_CLASSES = 1000


@dataclass(frozen=True, kw_only=True)
class Task(Outcome):
    target: Target
    group: Group | None
    column: str
    rows: np.ndarray
    """The table's rows that take part, ascending."""
    y: np.ndarray
    """The class index of every row of the table; -1 for a row that takes no part."""
    groups: np.ndarray | None
    """The group of every row of the table; "" for a blank."""
    group_column: str | None
    features: list[str]
    findings: list[Finding]
    id_column: str | None = None
    ids: np.ndarray | None = None
    """What `data.id` calls every row of the table."""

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
    labels, findings = _labels(table, column, target, key)
    if table.spectra is not None:
        labels = np.where(table.spectra.usable, labels, "")
    groups, group_column = None, None
    if (group := selection.group) is not None:
        group_column = table.column(group.column, "data.group")
        groups, about_groups = read_groups(table, group, "data.group")
        findings += about_groups
        if group.blank == "drop":
            findings += _dropped(table, group_column, (groups == "") & (labels != ""))
            labels = np.where(groups == "", "", labels)

    classes = _ordered(list(spellings(labels[labels != ""])), target, key)
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise SamefoldError(
            f"{key}: column {column!r} of {table.source} leaves {len(classes)} classes "
            f"({quoted(classes)}). A target needs 2 to {MAX_CLASSES}."
            + "".join(f" {f}" for f in findings if f.code == "label_spelling.merged")
        )
    index = {name: number for number, name in enumerate(classes)}
    y = np.array([index.get(label, -1) for label in labels])

    excluded = {table.column(name, "data.ignore or targets") for name in selection.ignore}
    id_column = table.column(selection.id, "data.id") if selection.id else None
    excluded |= {id_column} if id_column else set()
    if table.origins is not None and not selection.file_is_feature:
        excluded.add(FILE_COLUMN)
    features = [name for name in table.values if name not in {column, group_column, *excluded}]
    if table.spectra is not None:
        features = []
    elif not features:
        raise SamefoldError(f"data.ignore: no column of {table.source} is left as a feature.")
    if selection.drop_duplicates:
        repeats = pd.DataFrame({"row": table.twins(features), "y": y}).duplicated() & (y >= 0)
        if rows := np.flatnonzero(repeats).tolist():
            y[rows] = -1
            message = f"Left out for repeating an earlier row and its {column!r}: {len(rows)} rows."
            findings.append(Finding("duplicates.left_out", [], message, rows))
    return Task(
        name=target.name,
        target=target,
        group=group,
        column=column,
        classes=classes,
        ordinal=bool(target.ordinal),
        positive=_positive(classes, target, key),
        rows=np.flatnonzero(y >= 0),
        y=y,
        groups=groups,
        group_column=group_column,
        features=features,
        id_column=id_column,
        ids=table.text[id_column].to_numpy(dtype=object) if id_column else None,
        findings=[replace(finding, target=target.name) for finding in findings],
    )


def _labels(
    table: Table, column: str, target: Target, key: str
) -> tuple[np.ndarray, list[Finding]]:
    """Each row's class in one spelling, or "" if the row takes no part."""
    cells = table.text[column].to_numpy(dtype=object)
    findings = _dropped(table, column, (cells == "") & table.taking_part)
    # A class that only `data.keep` removed may still be named.
    require_labels(cells, target.merge, f"{key}.merge")
    typed, cells = cells, merged(cells, target.merge, f"{key}.merge")
    findings += merge_findings(np.where(table.taking_part, typed, ""), target, column)
    every = list(spellings(cells[cells != ""]))
    dropped = [find_label(label, every, f"{key}.drop_classes") for label in target.drop_classes]
    cells = np.where(table.taking_part, cells, "")
    spelled = spellings(cells[cells != ""])
    findings += merged_spellings(column, spelled)
    gone = [
        spelled.pop(name) for name in list(spelled) if label_key(name) in map(label_key, dropped)
    ]
    if rows := np.flatnonzero(np.isin(cells, [way for ways in gone for way in ways])).tolist():
        message = (
            f"Left out for being {quoted(dropped)} in {column!r}: {counted(len(rows), 'row')}."
        )
        findings.append(Finding("selection.classes_left_out", [column], message, rows))
    names = {way: name for name, ways in spelled.items() for way in ways}
    return np.array([names.get(cell, "") for cell in cells], dtype=object), findings


def _dropped(table: Table, column: str, blank: np.ndarray) -> list[Finding]:
    if not (rows := np.flatnonzero(blank).tolist()):
        return []
    message = f"Left out for a blank {column!r}: {len(rows)} of the rows, {table.locate(rows)}."
    return [Finding("missing.blank_left_out", [column], message, rows)]


def _ordered(classes: list[str], target: Target, key: str) -> list[str]:
    if isinstance(target.ordinal, list):
        dropped = [label_key(label) for label in target.drop_classes]
        kept = [label for label in target.ordinal if label_key(label) not in dropped]
        order = [find_label(label, classes, f"{key}.ordinal") for label in kept]
        if sorted(order) != sorted(classes):
            raise SamefoldError(f"{key}.ordinal: list each class once: {quoted(classes, 20)}.")
        return order
    numeric = all(isinstance(label_key(name), Decimal) for name in classes)
    if target.ordinal and not numeric and len(classes) > 2:
        raise SamefoldError(
            f"{key}.ordinal: the classes are not numbers, so their order is unknown. "
            f"List them from lowest to highest, as in `ordinal: [{quoted(classes, 20)}]`."
        )
    return classes


def _positive(classes: list[str], target: Target, key: str) -> int | None:
    if target.positive is None:
        return 1 if len(classes) == 2 else None
    if len(classes) != 2:
        raise SamefoldError(
            f"{key}.positive: only a target with two classes has a positive one; this has "
            f"{quoted(classes)}. Remove `positive`, or leave classes out with `drop_classes`."
        )
    return classes.index(find_label(target.positive, classes, f"{key}.positive"))
