"""A feature whose categories another file writes in another way: Yes and No here, 1 and 0 there."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from samefold.core.errors import quoted
from samefold.core.findings import Finding, config_line
from samefold.core.names import folded, matching_columns
from samefold.data.labels import label_key, spellings
from samefold.data.table import Table
from samefold.targets.task import Task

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


def recoded(table: Table, task: Task, external: Mapping[str, Table]) -> Iterator[Finding]:
    """Between the study's table and each external set, and among the files that were joined."""
    few = table.values[task.features].iloc[task.rows].nunique().between(2, 2 * MOST_CATEGORIES)
    for name in few.index[few]:
        cells = table.text[name].to_numpy()
        if table.kind(name) == "date" or (
            table.kind(name) == "number" and not _may_be_codes(table, name)
        ):
            continue
        for other in external.values():
            for header in matching_columns(name, other.values)[:1]:
                theirs = other.text[header].to_numpy()[other.taking_part]
                yield from _compared(name, table.source, cells[task.rows], other.source, theirs)
        if table.origins is not None:
            origins = table.origins[task.rows]
            first, *later = (
                (file, cells[task.rows][origins == file]) for file in dict.fromkeys(origins)
            )
            for file, theirs in later:
                # Files of different years may well differ, so only a translation is asked about.
                yield from (f for f in _compared(name, *first, file, theirs) if f.details)


def _may_be_codes(table: Table, name: str) -> bool:
    values = table.values[name].dropna()
    return values.nunique() <= MOST_GRADES and values.isin(range(MOST_CATEGORIES)).all()


def _compared(
    name: str, source: str, ours: np.ndarray, other: str, theirs: np.ndarray
) -> Iterator[Finding]:
    here, there = _shares(ours), _shares(theirs)
    gone, new = (
        [label for key, (label, share) in one.items() if key not in rest and share >= COMMON]
        for one, rest in ((here, there), (there, here))
    )
    if not (gone and new and 2 <= len(here) <= MOST_CATEGORIES):
        return
    old_labels, new_labels = (quoted(label for label, _ in one.values()) for one in (here, there))
    about = f"{name!r} is {old_labels} in {source}, but {new_labels} in {other}."
    ignoring = config_line("data.ignore", [name])
    translation = {label: match for label in new if (match := _translated(label, gone))}
    if len(set(translation.values())) == len(new):
        ways = {
            way: translation[label]
            for label, ways in spellings(theirs).items()
            if label in new
            for way in ways
        }
        yield Finding(
            "unreadable.recoded",
            [name],
            f"{about} As it is, a model would take them for different things.",
            remedy=config_line("data.replace", {name: ways}),
            alternatives=[ignoring],
            details={"translation": translation},
        )
    else:
        example = json.dumps({name: {new[0]: gone[0]}}, ensure_ascii=False)
        message = (
            f"{about} As it is, a model would meet {quoted(new)} for the first time. If they are "
            f"other codes for the same things, write them alike in both files"
            + f", or translate each as in `data.replace: {example}`"
            * (not here.keys() & there.keys())
        )
        yield Finding("unreadable.recoded", [name], f"{message}.", remedy=ignoring)


def _shares(cells: np.ndarray) -> dict[object, tuple[str, float]]:
    """Each category's usual spelling, and its share of the filled cells."""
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
