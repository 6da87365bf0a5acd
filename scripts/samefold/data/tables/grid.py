"""A file's cells, before anything is known about headers or types."""

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from samefold.core.codes import Code
from samefold.core.config_lines import config_line
from samefold.core.errors import listed
from samefold.core.findings import Finding

Cell = str | float
"""Text, "" if empty; or a number that the file stored as one, and that needs no guessing."""
Row = list[Cell]


class Percent(float):
    """A number that its sheet shows as a percentage: 0.8, shown as 80%."""


# Terminal colour codes, NUL padding, zero-width spaces and stray byte-order marks.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\x1a\u200b\ufeff]")


@dataclass(frozen=True)
class Grid:
    source: str
    rows: list[Row]
    """The rows that are not blank. Those of a text file may differ in length."""
    lines: list[int]
    """Where each row is in the file, from 1."""
    separator: str | None = None
    has_header: bool = False
    """The format itself says that the first row is the header and all others are data."""
    text_columns: list[str] = field(default_factory=list)
    """Those that the format itself says are text."""
    has_percent: bool = False
    """Whether any cell is a `Percent`."""
    findings: list[Finding] = field(default_factory=list)

    def note(self, code: Code, message: str, **setting: object) -> None:
        """`setting` is the key of the config's `data` that overrides the guess."""
        lines = [config_line(f"data.{key}", value) for key, value in setting.items()]
        self.findings.append(Finding(code, [], message).offering(lines))

    def transposed(self) -> "Grid":
        """Its columns as rows, numbered as lines. A lone title above or remark below is dropped."""
        wide = [i for i, row in enumerate(self.rows) if filled(row) > 1] or [0]
        rows = self.rows[wide[0] : wide[-1] + 1]
        if len(rows) > 1 and len(rows[0]) + 1 == len(rows[1]) and rows[1][-1] != "":
            rows = [["", *rows[0]], *rows[1:]]  # R gives its row names no header
        turned = dict(enumerate(map(list, zip_longest(*rows, fillvalue="")), start=1))
        lines = [line for line, row in turned.items() if filled(row)]
        source = f"{self.source} (transposed)"
        rows = [turned[line] for line in lines]
        return Grid(source, rows, lines, has_percent=self.has_percent, findings=self.findings)


def tidy(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip().replace("\r\n", "\n")


def to_cell(value: Any) -> Cell:
    """A value that its file stored with a type."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "backslashreplace")
    if isinstance(value, str):
        return tidy(value)
    if value is None or value != value:
        return ""
    if isinstance(value, dt.timedelta):
        return value.total_seconds()
    exact = isinstance(value, float | Decimal) or (type(value) is int and abs(value) < 2**53)
    return float(value) if exact and math.isfinite(value) else str(value)  # dates in ISO form


def as_text(cell: Cell) -> str:
    """A cell as a spreadsheet shows it."""
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def filled(row: Sequence[Cell]) -> int:
    return len(row) - row.count("")


def located(
    rows: Iterable[int], cells: Sequence[Cell], lines: Sequence[int], source: str, limit: int
) -> str:
    """Some of a column's cells with their lines, in words. A cell that recurs is named once."""
    places: dict[Cell, list[int]] = {}
    for row in rows:
        places.setdefault(cells[row], []).append(lines[row])
    named = (
        f"{as_text(cell)!r} on {'lines' if len(found) > 1 else 'line'} {listed(found, 3)}"
        for cell, found in places.items()
    )
    return f"{listed(named, limit)} of {source}"
