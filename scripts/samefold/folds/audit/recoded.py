"""A feature whose categories another file writes in another way: Yes and No here, 1 and 0 there."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from samefold.core.errors import quoted
from samefold.core.findings import Finding, config_line
from samefold.core.names import folded, matching_columns
from samefold.data.labels import label_key, spellings
from samefold.data.table import Table
from samefold.folds.audit.feature import Feature
from samefold.targets.task import Task

Shares = dict[object, tuple[str, float]]
"""Each category's usual spelling, and its share of the filled cells."""
MOST_CATEGORIES = 10
"""Among more, such as cell lines, new ones are to be expected."""
MOST_GRADES = 5
"""So few whole numbers may be codes."""
COMMON = 0.1
"""The share of its file's rows from which a category's absence from the other file is no chance."""
_SYNONYMS = (
    {"yes", "y", "true", "1", "+", "pos", "positive", "present", "ja", "oui"},
    {"no", "n", "false", "0", "-", "neg", "negative", "absent", "nein", "non"},
)


def recoded(
    table: Table, task: Task, features: Sequence[Feature], external: Sequence[Table]
) -> Iterator[Finding]:
    """Between the study's table and each external set, and among the files that were joined."""
    for name in (feature.name for feature in features if _may_be_categories(feature, table)):
        cells = table.text[name].to_numpy()[task.rows]
        for other in external:
            for header in matching_columns(name, other.values)[:1]:
                theirs = other.text[header].to_numpy()[other.taking_part]
                yield from _compared(name, table.source, cells, other.source, theirs)
        if table.origins is not None:
            origins = table.origins[task.rows]
            first, *later = ((file, cells[origins == file]) for file in dict.fromkeys(origins))
            # Files of different years may well differ, so only a translation is asked about.
            yield from (f for file in later for f in _compared(name, *first, *file) if f.details)


def _may_be_categories(feature: Feature, table: Table) -> bool:
    if feature.kind == "date" or not 2 <= feature.distinct <= 2 * MOST_CATEGORIES:
        return False
    values = set(table.values[feature.name].dropna())
    return feature.kind == "text" or (
        len(values) <= MOST_GRADES and values <= set(range(MOST_CATEGORIES))
    )


def _compared(
    name: str, source: str, ours: np.ndarray, other: str, theirs: np.ndarray
) -> Iterator[Finding]:
    here, there = _shares(ours), _shares(theirs)
    gone, new = _common_only_in(here, there), _common_only_in(there, here)
    if not (gone and new and 2 <= len(here) <= MOST_CATEGORIES):
        return
    old_labels, new_labels = (quoted(label for label, _ in one.values()) for one in (here, there))
    about = f"{name!r} is {old_labels} in {source}, but {new_labels} in {other}. As it is, a model"
    ignoring = config_line("data.ignore", [name])
    translation = {label: match for label in new if (match := _translated(label, gone))}
    if len(set(translation.values())) == len(new):
        spelled = spellings(theirs)
        changes = {way: translation[label] for label in new for way in spelled[label]}
        yield Finding(
            "unreadable.recoded",
            [name],
            f"{about} would take them for different things.",
            remedy=config_line("data.replace", {name: changes}),
            alternatives=[ignoring],
            details={"translation": translation},
        )
        return
    message = (
        f"{about} would meet {quoted(new)} for the first time. If they are other codes for the "
        "same things, write them alike in both files"
    )
    if here.keys().isdisjoint(there):
        example = json.dumps({name: {new[0]: gone[0]}}, ensure_ascii=False)
        message += f", or translate each as in `data.replace: {example}`"
    yield Finding("unreadable.recoded", [name], f"{message}.", remedy=ignoring)


def _common_only_in(one: Shares, other: Shares) -> list[str]:
    return [label for key, (label, share) in one.items() if key not in other and share >= COMMON]


def _shares(cells: np.ndarray) -> Shares:
    counts = Counter(cells[cells != ""])
    return {
        label_key(label): (label, sum(counts[way] for way in ways) / counts.total())
        for label, ways in spellings(counts.elements()).items()
    }


def _translated(label: str, known: list[str]) -> str | None:
    """The one known label that is its synonym, its abbreviation or its full form."""

    def means_the_same(a: str, b: str) -> bool:
        shortens = a.isalpha() and b.isalpha() and (a.startswith(b) or b.startswith(a))
        return shortens or any({a, b} <= words for words in _SYNONYMS)

    matches = [name for name in known if means_the_same(folded(label), folded(name))]
    return matches[0] if len(matches) == 1 else None
