"""A column that another file writes in another way: Yes and No here, 1 and 0 there."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from samefold.core.errors import quoted
from samefold.core.findings import Finding, config_line
from samefold.core.names import column_key, folded
from samefold.data.labels import label_key, spellings
from samefold.data.table import Table, indispensable
from samefold.folds.audit.feature import Feature
from samefold.targets.task import Task

Shares = dict[object, tuple[str, float]]
"""Each category's usual spelling, and its share of the filled cells."""
FEW_CATEGORIES, MOST_CATEGORIES = 10, 100
"""Among more than a few, such as cell lines, new ones are to be expected."""
MOST_GRADES = 5
"""So few whole numbers may be codes."""
COMMON = 0.1
"""The share of its file's rows from which a category's absence from the other file is no chance."""
LEAST_VALUES = 10
"""Fewer do not show a measurement's range."""
_CODE = re.compile(r"[\d.+-]+|..?")
_SYNONYMS = (
    {"yes", "y", "true", "1", "+", "pos", "positive", "present", "ja", "oui"},
    {"no", "n", "false", "0", "-", "neg", "negative", "absent", "nein", "non"},
)


def recoded(
    table: Table, task: Task, features: Sequence[Feature], external: Sequence[Table]
) -> Iterator[Finding]:
    """Between the study's table and each external set, and among the files that were joined."""
    for other in external:
        headers = {column_key(name): name for name in other.text} | {n: n for n in other.text}
        for feature in features:
            if header := headers.get(feature.name) or headers.get(column_key(feature.name)):
                yield from _against(feature, table, task, other, header)
    if table.origins is not None:
        for feature in (feature for feature in features if _may_be_categories(feature)):
            yield from _among_files(feature.name, table, task)
        if task.classes and not (task.target.merge or task.target.cut):
            yield from map(indispensable, _among_files(task.column, table, task))


def _against(
    feature: Feature, table: Table, task: Task, other: Table, header: str
) -> Iterator[Finding]:
    name, cells = feature.name, other.text[header].to_numpy()[other.taking_part]
    if not any(cells):
        if feature.known.mean() >= 0.5:
            yield _differs(name, f"{name!r} is blank in every row of {other.source}")
    elif _may_be_categories(feature):
        ours = table.text[name].to_numpy()[task.rows]
        yield from _compared(name, table.source, ours, other.source, cells)
    elif feature.kind == other.kind(header) == "number":
        ours, theirs = feature.values[feature.known], other.values[header][other.taking_part]
        yield from _scales(name, table.source, ours, other.source, theirs.dropna().to_numpy())


def _among_files(name: str, table: Table, task: Task) -> Iterator[Finding]:
    """Files of different years may well differ, so only another way of writing is asked about."""
    assert table.origins is not None
    cells, origins = table.text[name].to_numpy()[task.rows], table.origins[task.rows]
    first, *later = ((file, cells[origins == file]) for file in dict.fromkeys(origins))
    for file in later:
        yield from (found for found in _compared(name, *first, *file) if found.details)


def _may_be_categories(feature: Feature) -> bool:
    if feature.kind == "text":
        return 2 <= feature.distinct <= MOST_CATEGORIES
    few = feature.kind == "number" and 2 <= feature.distinct <= MOST_GRADES
    return few and set(feature.values[feature.known]) <= set(range(FEW_CATEGORIES))


def _differs(name: str, how: str) -> Finding:
    message = f"{how}, so what a model has learned from that column will not hold there."
    return Finding("drift.column", [name], message, remedy=config_line("data.ignore", [name]))


def _scales(
    name: str, source: str, ours: np.ndarray, other: str, theirs: np.ndarray
) -> Iterator[Finding]:
    """Ranges that do not meet. A hundred, a thousand or a million times is another unit."""
    if min(len(ours), len(theirs)) < LEAST_VALUES or np.ptp(ours) == 0:
        return
    here, there = (np.quantile(values, [0.05, 0.5, 0.95]) for values in (ours, theirs))
    if here[0] <= there[2] and there[0] <= here[2]:
        return
    about = (
        f"{name!r} runs from {ours.min():g} to {ours.max():g} in {source}, but from "
        f"{theirs.min():g} to {theirs.max():g} in {other}"
    )
    finding = _differs(name, about)
    powers = abs(np.log10(here[1] / there[1])) if np.sign(here[1]) == np.sign(there[1]) != 0 else 0
    if round(powers) >= 2 and abs(powers - round(powers)) < np.log10(2):
        message = f"{about}. If these are two units, convert the files to one."
        finding = replace(finding, code="unreadable.units", message=message)
    yield finding


def _compared(
    name: str, source: str, ours: np.ndarray, other: str, theirs: np.ndarray
) -> Iterator[Finding]:
    """A finding has details if the files surely write the same things in two ways."""
    here, there = _shares(ours), _shares(theirs)
    gone, new = _only_in(here, there), _only_in(there, here)
    shares = sum(gone.values()), sum(new.values())
    is_clear = min(shares) >= COMMON or (min(shares) > 0 and max(shares) >= 0.5)
    is_disjoint = here.keys().isdisjoint(there)
    if len(here) < 2 or not is_clear or (len(here) > FEW_CATEGORIES and not is_disjoint):
        return
    old_labels, new_labels = (quoted(label for label, _ in one.values()) for one in (here, there))
    about = f"{name!r} is {old_labels} in {source}, but {new_labels} in {other}"
    finding = Finding("unreadable.recoded", [name], "", remedy=config_line("data.ignore", [name]))
    translation = {label: match for label in new if (match := _translated(label, list(gone)))}
    untranslated = sum(share for label, share in new.items() if label not in translation)
    if untranslated < COMMON and len(set(translation.values())) == len(translation) > 0:
        spelled = spellings(theirs)
        changes = {way: match for label, match in translation.items() for way in spelled[label]}
        yield replace(
            finding,
            message=f"{about}. As it is, a model would take them for different things.",
            remedy=config_line("data.replace", {name: changes}),
            alternatives=[str(finding.remedy)],
            details={"translation": translation},
        )
        return
    codes = [all(map(_CODE.fullmatch, labels)) for labels in (gone, new)]
    if not any(codes) or (all(codes) and len(here) > FEW_CATEGORIES):
        yield _differs(name, about)
        return
    message = (
        f"{about}. As it is, a model would meet {quoted(new)} for the first time. If they are "
        "other codes for the same things, write them alike in both files"
    )
    if is_disjoint:
        example = json.dumps({name: {next(iter(new)): next(iter(gone))}}, ensure_ascii=False)
        message += f", or translate each as in `data.replace: {example}`"
    numbered = [not any(isinstance(key, str) for key in labels) for labels in (here, there)]
    is_numbered = is_disjoint and len(here) == len(there) and sum(numbered) == 1
    details: dict[str, dict[str, str]] = {"translation": {}} if is_numbered else {}
    yield replace(finding, message=f"{message}.", details=details)


def _only_in(one: Shares, other: Shares) -> dict[str, float]:
    return dict(one[key] for key in one if key not in other)


def _shares(cells: np.ndarray) -> Shares:
    counts = Counter(cells[cells != ""])
    return {
        label_key(label): (label, sum(counts[way] for way in ways) / counts.total())
        for label, ways in spellings(counts.elements()).items()
    }


def _translated(label: str, known: list[str]) -> str | None:
    """The one known label that is its synonym, its abbreviation, its last word or its full form."""

    def means_the_same(a: str, b: str) -> bool:
        shortens = a.isalpha() and b.isalpha() and (a.startswith(b) or b.startswith(a))
        ends = a.endswith(f" {b}") or b.endswith(f" {a}")
        return shortens or ends or any({a, b} <= words for words in _SYNONYMS)

    matches = [name for name in known if means_the_same(folded(label), folded(name))]
    return matches[0] if len(matches) == 1 else None
