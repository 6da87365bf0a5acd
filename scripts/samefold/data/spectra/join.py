"""Matching the rows of a matrix to those of its labels."""

import re
from collections.abc import Sequence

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
    typed = {
        place: cells.typed(place)
        for place in places[:MOST_TRIED]
        if place in cells.words or not (cells.numbers[:, place] % 1).any()
    }
    ours = {name: _keys(labels.text[name].tolist()) for name in columns}
    theirs = {place: _keys(ids) for place, ids in typed.items()}
    # A class or a batch names no row, though a first column of words may name replicates.
    theirs = {
        n: keys for n, keys in theirs.items() if _are_names(keys) or (n == 0 and 0 in cells.words)
    }
    numbering = theirs.pop(0) if not any(cells.header[:1]) and _counts_up(theirs.get(0)) else None

    def rank(place: int, column: str) -> tuple[float, ...]:
        keys, names = set(theirs[place]) - {""}, ours[column]
        shared = len(keys & set(names))
        namesake = bool(matching_columns(cells.name(place), [column]))
        # A column of ages also shares some values with numeric ids.
        sure = place in cells.words and (_are_names(names) or 2 * shared >= len(keys))
        if not shared or not (namesake or sure or shared >= 0.9 * min(len(keys), len(names))):
            return ()
        return len(keys), place in cells.words, namesake, shared, names == theirs[place]

    ranks = {(place, column): rank(place, column) for place in theirs for column in ours}
    if not any(ranks.values()):
        if len(cells.numbers) != len(labels):
            return None, []
        if theirs:
            rivals = [n for n in ours if _are_names(ours[n]) and labels.kind(n) == "text"]
            rivals += [n for place in theirs for n in matching_columns(cells.name(place), ours)]
            return None, [_unmatched(cells.source, typed[min(theirs)][0], labels, rivals)]
        reordered = [
            n
            for n, keys in ours.items()
            if numbering and keys != numbering and set(keys) == set(numbering)
        ]
        return None, [_unnamed(cells.source, labels, name) for name in reordered[:1]]
    place, column = max(ranks, key=ranks.__getitem__)
    keys, ids = theirs[place], typed[place]
    if keys == ours[column]:
        return None, []
    names = ours[column]
    if len(set(keys)) < len(set(ids)):  # `s1` and `s01` are two spectra here
        keys, names = ids, labels.text[column].tolist()
    rows = {key: row for row, key in enumerate(keys) if key}
    if repeated := {ids[row] for row, key in enumerate(keys) if key and rows[key] != row}:
        raise SamefoldError(
            f"spectra.matrix: {cells.source} has several rows named {quoted(sorted(repeated), 3)}, "
            f"so it cannot be joined to {column!r} of {labels.source}. Give each spectrum a name "
            "of its own, or put both files in the same order."
        )
    order = np.array([rows.get(name, -1) for name in names])
    message = f"The rows of {cells.source} were joined to {labels.source} by {column!r}."
    if spare := sorted(set(range(len(ids))) - set(order)):
        message += f" {len(spare)} have no label and are not used: {quoted(ids[r] for r in spare)}."
    return order, [Finding("reading.joined", [column], message)]


def _keys(cells: list[str]) -> list[str]:
    return [
        _SUFFIX.sub(
            "", group_key(re.split(r"[/\\]", cell)[-1] if _SUFFIX.search(cell.lower()) else cell)
        )
        for cell in cells
    ]


def _are_names(keys: list[str]) -> bool:
    return len(set(keys)) > max(1, len(keys) / 2)


def _counts_up(keys: list[str] | None) -> bool:
    return any(keys == list(map(str, range(n, n + len(keys or ())))) for n in (0, 1))


def _unmatched(source: str, example: str, labels: Table, rivals: list[str]) -> Finding:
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
