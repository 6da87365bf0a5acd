"""From a target's column to its classes."""

import re
from decimal import Decimal

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding, config_line
from samefold.core.names import folded
from samefold.core.phrases import counted
from samefold.core.settings import Target
from samefold.data.labels import find_label, label_key, names_label, spellings
from samefold.data.spellings import spelling_findings
from samefold.data.table import Table
from samefold.targets.measuring import cut, cut_names, measurements
from samefold.targets.merging import merge_findings, merged, require_labels
from samefold.targets.mixed import settled

MAX_CLASSES = 1000
MANY_NUMBERS, FEW_ROWS = 20, 3
"""With more classes than this, most of them under so many rows, numbers are measurements."""
RESISTANT = re.compile(
    r"r|ns|res|.*(?<!non-)(?<!non )(?<!not )\bresist\w*|no[nt]\W?susceptible|[ri]\W*[ri]|mrsa"
)
_SUSCEPTIBLE = re.compile(r"s|[si]\W*[si]|susc?|sens|.*\b(?:suscept|sensi)\w*|mssa")
_ABSENT = re.compile(
    r"(?:\w+ )?controls?|ctr?l|healthy(?: \w+)?|normal|benign|neg(?:ative)?|[-−–]|none?|no|absent"
    r"|wt|wild\W?type|sensitive|susceptible|(?:no|non|not)\W.+"
)
"""Names of a class in which nothing was found, after `folded`."""
_NO_RESULT = re.compile(r"n\W?[adt]\.?|not (?:done|tested|determined|available)|unknown|missing|\?")


def class_labels(table: Table, target: Target) -> tuple[np.ndarray, list[Finding]]:
    """Each row's class in one spelling, or None if the row takes no part."""
    column, typed = _typed(table, target)
    typed, findings = settled(np.where(table.taking_part, typed, ""), target, column)
    cells = merged(typed, target.merge, f"targets.{target.name}.merge")
    spelled = spellings(cells[cells != ""])
    findings += merge_findings(typed, target, column)
    findings += spelling_findings(
        column, cells[cells != ""].tolist(), table.kind(column) == "number"
    )
    gone = [n for n in spelled if any(names_label(label, n) for label in target.drop_classes)]
    names = {way: name for name, ways in spelled.items() if name not in gone for way in ways}
    if rows := [row for row, cell in enumerate(cells) if cell and cell not in names]:
        message = f"Left out for being {quoted(gone)} in {column!r}: {counted(len(rows), 'row')}."
        findings.append(Finding("selection.classes_left_out", [column], message, rows))
    classes = [name for name in spelled if name not in gone]
    no_result = [name for name in classes if _NO_RESULT.fullmatch(folded(name))]
    if no_result and len(classes) - len(no_result) >= 2:
        message = (
            f"In {column!r}, {quoted(no_result)} is a class to predict. If it means that there is "
            "no result, leave those rows out."
        )
        line = config_line(f"targets.{target.name}.drop_classes", no_result)
        findings.append(Finding("missing.as_class", [column], message, remedy=line))
    if target.positive is None and positive_of(classes, target) == 0:
        positive, negative = classes
        message = f"In {column!r}, {positive} is the positive class, and {negative} the negative."
        line = config_line(f"targets.{target.name}.positive", positive)
        findings.append(Finding("reading.positive", [column], message, remedy=line))
    return np.array([names.get(cell) for cell in cells], dtype=object), findings


def classes_of(labels: np.ndarray, table: Table, target: Target) -> list[str]:
    """In their order. A label that the config names must be in the column, if only in rows that
    `data.keep` removed."""
    key, (column, typed) = f"targets.{target.name}", _typed(table, target)
    typed = np.append(typed, settled(typed[table.taking_part], target, column)[0])
    require_labels(typed, target.merge, f"{key}.merge")
    every = list(spellings(filter(None, merged(typed, target.merge, f"{key}.merge"))))
    for label in target.drop_classes:
        find_label(label, every, f"{key}.drop_classes")
    used = list(filter(None, labels))
    classes = list(spellings(used))
    if target.cut:
        names = cut_names(sorted(target.cut))
        classes.sort(key=lambda name: names.index(name) if name in names else len(names))
    else:
        classes = _ordered(classes, target, key)
    sparse = (
        len(classes) > MANY_NUMBERS and np.median(np.unique(used, return_counts=True)[1]) < FEW_ROWS
    )
    if sparse and table.kind(column) == "number":
        raise SamefoldError(
            f"{key}: {column!r} has {len(classes):,} different numbers in {len(used):,} rows, so "
            f"it is a measurement. Add `{key}.kind: regression`, or make classes of it at limits "
            f"of your choice with `{key}.cut: [...]`. If the numbers are codes, add "
            f"`{config_line('data.types', {column: 'text'})}`."
        )
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise SamefoldError(
            f"{key}: column {column!r} of {table.source} leaves {len(classes)} classes "
            f"({quoted(classes)}). A target needs 2 to {MAX_CLASSES}."
            + "".join(f" {f}" for f in spelling_findings(column, [*filter(None, typed)]))
        )
    return classes


def _typed(table: Table, target: Target) -> tuple[str, np.ndarray]:
    """The target's header, and its cells with "" for a blank."""
    column = table.column(target.column, f"targets.{target.name}.column")
    if target.cut:
        return column, cut(measurements(table, target), sorted(target.cut))
    return column, table.text[column].to_numpy(dtype=object)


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


def _finding_comes_first(classes: list[str]) -> bool:
    """Whether, of two classes, the first is what a test looks for, as in R and S."""
    if len(classes) != 2:
        return False
    first, second = map(folded, classes)
    if RESISTANT.fullmatch(first):
        return bool(_SUSCEPTIBLE.fullmatch(second) or _ABSENT.fullmatch(second))
    return bool(_ABSENT.fullmatch(second)) and not _ABSENT.fullmatch(first)


def positive_of(classes: list[str], target: Target) -> int | None:
    key = f"targets.{target.name}"
    if target.positive is None:
        first = not isinstance(target.ordinal, list) and _finding_comes_first(classes)
        return int(not first) if len(classes) == 2 else None
    if len(classes) != 2:
        raise SamefoldError(
            f"{key}.positive: only a target with two classes has a positive one; this has "
            f"{quoted(classes)}. Remove `positive`, or leave classes out with `drop_classes`."
        )
    return classes.index(find_label(target.positive, classes, f"{key}.positive"))
