"""Matching the rows of a matrix to those of its labels."""

import re

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding
from samefold.core.names import matching_columns
from samefold.data.groups import group_key
from samefold.data.table import Table
from samefold.reading.spectra.locator import SUFFIXES

_SUFFIX = re.compile(f"(?:{'|'.join(map(re.escape, SUFFIXES))})+$")


def join_by_id(
    ids: list[str], header: str, labels: Table, source: str
) -> tuple[np.ndarray | None, list[Finding]]:
    """The matrix's row for each row of the labels, -1 if it has none; or None to keep its order.

    `ids` is the matrix's first column, and `header` its name.
    """
    keys = list(map(_key, ids))
    unnamed = header in ("", "column 1")
    counts_up = keys[:1] in (["0"], ["1"]) and keys == [
        str(int(keys[0]) + i) for i in range(len(keys))
    ]
    if not keys or (unnamed and counts_up) or labels.values.shape[1] == 1:
        return None, []  # row numbers are no ids, and one column of labels has none
    rows = {key: row for row, key in enumerate(keys) if key}
    own = {name: list(map(_key, cells)) for name, cells in labels.text.items()}
    if keys in own.values() and not any(own[n] != keys for n in matching_columns(header, own)):
        return None, []
    # A column of ages also shares some values with numeric ids, but repeats itself.
    shared = {
        name: len(rows.keys() & set(cells))
        for name, cells in own.items()
        if matching_columns(header, [name])
        or len(rows.keys() & set(cells))
        >= (0.9 if keys[0].isdecimal() else 0.5) * min(len(rows), len(cells))
    }
    column = max(
        shared,
        key=lambda n: (bool(matching_columns(header, [n]) and shared[n]), shared[n]),
        default="",
    )
    if not shared.get(column):
        message = (
            f"No column of {labels.source} has the names that the rows of {source} have, such as "
            f"{ids[0]!r}. The two files were joined by the order of their rows; check it."
        )
        return None, [Finding("reading.joined", [], message)]
    if repeated := {ids[row] for row, key in enumerate(keys) if key and rows[key] != row}:
        raise SamefoldError(
            f"spectra.matrix: {source} has several rows named {quoted(sorted(repeated), 3)}, "
            f"so it cannot be joined to {column!r} of {labels.source}. Give each spectrum a name "
            "of its own, or put both files in the same order."
        )
    order = np.array([rows.get(key, -1) for key in own[column]])
    message = f"The rows of {source} were joined to {labels.source} by {column!r}."
    if spare := sorted(set(range(len(ids))) - set(order)):
        message += f" {len(spare)} have no label and are not used: {quoted(ids[r] for r in spare)}."
    return order, [Finding("reading.joined", [column], message)]


def _key(cell: str) -> str:
    return _SUFFIX.sub("", group_key(cell))
