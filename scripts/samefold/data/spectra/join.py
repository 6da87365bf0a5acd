"""Matching the rows of a matrix to those of its labels."""

import re
from collections.abc import Sequence
from itertools import product

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding
from samefold.core.names import matching_columns
from samefold.data.groups import group_key
from samefold.data.spectra.locator import SUFFIXES
from samefold.data.spectra.matrix_file import Cells
from samefold.data.table import Table

_SUFFIX = re.compile(f"(?:{'|'.join(map(re.escape, SUFFIXES))})+$")
MOST_TRIED = 50


def join_by_names(
    cells: Cells, places: Sequence[int], labels: Table, columns: Sequence[str]
) -> tuple[np.ndarray | None, list[Finding]]:
    """The matrix's row for each row of the labels, -1 if it has none; or None to keep its order.

    Names are looked for at the matrix's `places`, and in the labels' `columns`.
    """
    if labels.values.shape[1] == 1:
        return None, []  # one column of labels has no names
    whole = (n for n in places[:MOST_TRIED] if n in cells.words or cells.is_whole(n))
    typed = {place: cells.typed(place) for place in whole}
    ours = {name: name_keys(labels.text[name].tolist()) for name in columns}
    # A class or a batch names no row, though a first column of words may name replicates.
    theirs = {
        place: keys
        for place in typed
        if are_names(keys := name_keys(typed[place])) or (place == 0 and 0 in cells.words)
    }
    numbering = theirs.pop(0) if not any(cells.header[:1]) and counts_up(theirs.get(0)) else []

    def rank(place: int, column: str) -> tuple[float, ...]:
        """Empty unless the two hold the same names."""
        keys, names = set(theirs[place]) - {""}, ours[column]
        shared = len(keys & set(names))
        namesake = bool(matching_columns(cells.name(place), [column]))
        # A column of ages also shares some values with numeric ids.
        sure = place in cells.words and (are_names(names) or 2 * shared >= len(keys))
        if not shared or not (namesake or sure or shared >= 0.9 * min(len(keys), len(names))):
            return ()
        return len(keys), place in cells.words, namesake, shared, names == theirs[place]

    if ranks := {pair: found for pair in product(theirs, ours) if (found := rank(*pair))}:
        place, column = max(ranks, key=ranks.__getitem__)
        if theirs[place] == ours[column]:
            return None, []
        return _joined(cells.source, typed[place], labels, column)
    if len(cells.numbers) != len(labels):
        return None, []
    if theirs:
        rivals = [name for name in ours if are_names(ours[name]) and labels.kind(name) == "text"]
        rivals += [name for n in theirs for name in matching_columns(cells.name(n), ours)]
        return None, [unmatched(cells.source, typed[min(theirs)][0], labels, rivals)]
    reordered = [n for n in ours if ours[n] != numbering and set(ours[n]) == set(numbering)]
    return None, [_unnamed(cells.source, labels, name) for name in reordered[:1]]


def _joined(
    source: str, ids: list[str], labels: Table, column: str
) -> tuple[np.ndarray, list[Finding]]:
    keys, names = ids, labels.text[column].tolist()
    if len(set(name_keys(ids))) == len(set(ids)):  # or else `s1` and `s01` are two spectra here
        keys, names = name_keys(ids), name_keys(names)
    rows = {key: row for row, key in enumerate(keys) if key}
    if repeated := {ids[row] for row, key in enumerate(keys) if key and rows[key] != row}:
        raise SamefoldError(
            f"spectra.matrix: {source} has several rows named {quoted(sorted(repeated), 3)}, so it "
            f"cannot be joined to {column!r} of {labels.source}. Give each spectrum a name of its "
            "own, or put both files in the same order."
        )
    order = np.array([rows.get(name, -1) for name in names])
    message = f"The rows of {source} were joined to {labels.source} by {column!r}."
    if spare := sorted(set(range(len(ids))) - set(order)):
        message += f" {len(spare)} have no label and are not used: {quoted(ids[r] for r in spare)}."
    return order, [Finding("reading.joined", [column], message)]


def name_keys(cells: list[str]) -> list[str]:
    """A file's name stands for its path, with or without its suffix."""
    names = (re.split(r"[/\\]", c)[-1] if _SUFFIX.search(c.lower()) else c for c in cells)
    return [_SUFFIX.sub("", group_key(name)) for name in names]


def are_names(keys: list[str]) -> bool:
    return len(set(keys)) > max(1, len(keys) / 2)


def counts_up(keys: list[str] | None) -> bool:
    return any(keys == list(map(str, range(n, n + len(keys or ())))) for n in (0, 1))


def unmatched(source: str, example: str, labels: Table, rivals: list[str]) -> Finding:
    """`rivals` are the columns in which the labels have names of their own."""
    lacks = f"No column of {labels.source} has the names that the rows of {source} have, such as "
    lacks += repr(example)
    if not rivals:
        message = f"{lacks}. The two files were joined by the order of their rows; check it."
        return Finding("reading.joined", [], message)
    message = (
        f"{lacks}; {rivals[0]!r} has {labels.text[rivals[0]].iloc[0]!r}. Spell the names alike in "
        "both files. As they are, the files are joined by the order of their rows."
    )
    return Finding("unreadable.names", rivals[:1], message)


def _unnamed(source: str, labels: Table, column: str) -> Finding:
    message = (
        f"The rows of {source} are numbered, and {column!r} of {labels.source} has those numbers "
        "in another order. To join by them, give both columns the same header. As they are, the "
        "files are joined by the order of their rows."
    )
    return Finding("unreadable.names", [column], message)
