"""Fitting a table to the width of a page, which LaTeX and Word leave to their authors."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
import pandas as pd

from samefold.report.markup import cells

ROOM, GAP = 106, 2.5
"""Like all widths here, in digits. At 8 points, that is a page with margins of an inch."""
SHORT, LONGEST_WORD = 15, 20
"""Short cells are never wrapped, and a longer word is broken."""


@dataclass(frozen=True)
class Piece:
    """Some of a table's columns."""

    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    widths: np.ndarray
    """Of each column, with its gap."""


@cache
def width_of(text: str, bold: bool = False) -> float:
    """Roughly, in a serif font."""
    wide = sum(c.isupper() or c in "mw%&<>−≥≤×@" or c > "\u2e7f" for c in text)
    wider = sum(c in "mMW\u2003" or c > "\u2e7f" for c in text)
    return (
        len(text) + 0.55 * wide + 0.5 * wider - 0.35 * sum(c in " \u00a0.,()il" for c in text)
    ) * (1.15 if bold else 1)


def pieces(table: pd.DataFrame) -> list[Piece]:
    """A table that is too wide goes on in further pieces, which repeat what names a row."""
    rows = cells(table)
    tied = [*_pieces(table, [tuple(map(_tied, row)) for row in rows])]
    return tied if len(tied) == 1 else min(tied, [*_pieces(table, rows)], key=len)


def _pieces(table: pd.DataFrame, rows: list[tuple[str, ...]]) -> Iterator[Piece]:
    header = [*map(str, table.columns)]
    least, most, whole = np.transpose(
        [_widths(*column) for column in zip(header, *rows, strict=True)]
    )
    keys = 1
    while keys < min(3, len(header) - 1) and any(a[:keys] == b[:keys] for a, b in pairwise(rows)):
        keys += 1
    for count in range(1, len(header) + 1):
        parts = [[*range(keys), *part] for part in np.array_split(range(keys, len(header)), count)]
        if all(least[part].sum() <= ROOM or len(part) <= keys + 1 for part in parts):
            break
    for part in parts:
        # The narrow columns get what they want, and the wide ones share the rest.
        limits = np.arange(0, ROOM, 0.25)[:, None]
        tries = np.vstack([limits.clip(least, most), limits.clip(most, whole)])[:, part]
        widths = tries[max(0, (tries.sum(axis=1) <= ROOM).sum() - 1)]
        yield Piece(
            [header[c] for c in part],
            [[row[c] for c in part] for row in rows],
            [table.dtypes.iloc[c].kind in "fi" for c in part],
            widths * min(1, ROOM / widths.sum()),
        )


def shares(rows: list[list[str]]) -> np.ndarray:
    """Of the width, for each column of a table that must stay in one piece."""
    least, _, whole = np.transpose([_widths(*column) for column in zip(*rows, strict=True)])
    widths = np.maximum(least, np.minimum(whole, ROOM / 2))
    if (spare := widths - least).any():
        widths = least + spare * np.clip((ROOM - least.sum()) / spare.sum(), 0, 1)
    return widths / max(ROOM, widths.sum())


def _tied(text: str) -> str:
    """A line breaks before a short interval in brackets, rather than inside it."""

    def tied(found: re.Match[str]) -> str:
        return found[0].replace(" ", "\u00a0") if width_of(found[0]) < SHORT - 1 else found[0]

    return re.sub(r"\(\S+ to \S+\)", tied, text)


def _widths(name: str, *texts: str) -> np.ndarray:
    """The least that a column can do with, what suits most of its cells, and what suits all."""
    words = [width_of(word, bold=True) for word in name.split(" ")]
    words += [width_of(word) for text in texts for word in text.split(" ")]
    most, whole = np.quantile([0, *map(width_of, texts)], [0.85, 1], method="higher")
    least = max(min(LONGEST_WORD, max(words)), whole if whole <= SHORT else 0)
    whole = max(whole, min(width_of(name, bold=True), SHORT))
    return GAP + np.maximum.accumulate([least, most, whole])
