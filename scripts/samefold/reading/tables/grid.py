"""A file's cells, before anything is known about headers or types."""

import re
import unicodedata
from dataclasses import dataclass, field

from samefold.core.findings import Finding

Cell = str | float
"""Text, "" if empty; or a number that the file stored as one, and that needs no guessing."""

# Terminal colour codes, NUL padding, zero-width spaces and stray byte-order marks.
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\x1a\u200b\ufeff]")


@dataclass(frozen=True)
class Grid:
    source: str
    rows: list[list[Cell]]
    """The rows that are not blank. Those of a text file may differ in length."""
    lines: list[int]
    """Where each row is in the file, from 1."""
    separator: str | None = None
    has_header: bool = False
    """The format itself says that the first row is the header and all others are data."""
    findings: list[Finding] = field(default_factory=list)


def tidy(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).strip().replace("\r\n", "\n")


def as_text(cell: Cell) -> str:
    """A cell as a spreadsheet shows it."""
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def filled(row: list[Cell]) -> int:
    return len(row) - row.count("")
