"""Numbers written as text."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from samefold.data.tables.grid import Cell, as_text

_PLAIN = str.maketrans(
    dict.fromkeys("\u2212\u2013\uff0d", "-")  # minus sign, en dash, full-width hyphen
    | dict.fromkeys("\u00a0\u202f\u2009'\u2019", " ")  # spaces and apostrophes between thousands
    | {"\uff0e": ".", "\uff0c": ",", "\uff0b": "+"}
)


def _form(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}([{thousands} ])\d{{3}}(?:\1\d{{3}})*)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_POINT, _COMMA = _form(".", ","), _form(",", ".")
_EMBEDDED = re.compile(r"(?:(?<![\w.,])-)?[.,]?\d+(?:[.,]\d+)*(?:[eE][+-]?\d+)?")
_RAISED = "⁰¹²³⁴-⁹"
_MARK = rf"(?:\^[a-z]+|[{_RAISED}⁺⁻₀-₉ʰ-ʸˡ-ˣᴬ-ᵛᶜ-ᶻ]+)"
_MARKED = re.compile(rf"{_MARK}?([-+]?[\d.,]*\d)\s*{_MARK}?", re.IGNORECASE)
POWER = re.compile(rf"(?:(.*\d)\s*[xX×*·⋅]\s*)?10(?:\^([+-]?\d+)|([⁺⁻]?[{_RAISED}]+))")
_ALMOST = re.compile(
    r"(?:[<>≤≥~≈=±(]+|(?:ca|approx|about|over|under|up to)\.?)\s*[-+]?[\d.,]*\d.*"
    r"|[<>≤≥]\s*[a-z]+|(?:below )?(?:b?lo[dq]|bdl|bl[dq]|[lu]loq)"
    rf"|[-+]?[\d.,]*\d\s*(?:[*?†%]+|{_MARK}|\(.*\)|[±–-]\s*[\d.,]+|\s\S+)",
    re.IGNORECASE,
)
_REMARKED = re.compile(
    r"(?:[<>≤≥~≈]=?|(?:ca|approx|about)\.?)?\s*([-+]?[\d.,]*\d)\s*(?:[*?†]+|\(.*\)|±\s*[\d.,]+)?",
    re.IGNORECASE,
)
_UNIT = re.compile(rf"(.*[\d{_RAISED}])(\s*[%$€£¥₹]|\s+[^\W\d][^\s\d]{{0,7}}|\s*°[CF]?)")
_CURRENCY = re.compile(r"([-+]?)([A-Z]{0,2}\$|[€£¥₹])\s*(.*\d)")
_SURE_POINT = re.compile(r"^(?![+-]?[1-9]\d{0,2}\.\d{3}$).*\.", re.MULTILINE)
_CODE = re.compile(r"^(?:0\d+|\d{15,}[1-9]0*)$", re.MULTILINE)
CLOCK = re.compile(r"\d{1,3}(?::[0-5]\d){1,2}(?:\.\d+)?")
RANGE = re.compile(r"[\d.,]+\s*(?:[–-]|to)\s*[\d.,]+")


class Plain(NamedTuple):
    values: np.ndarray
    text: Sequence[str]
    gaps: set[str]
    gap_rows: list[int]
    """Where the words for a gap are."""
    marks: set[str]


def plain_numbers(cells: Sequence[Cell], gaps: frozenset[str], decimal: str | None) -> Plain | None:
    """The usual column, read quickly: numbers that can be read in only one way, and usual gaps."""
    text: list[Any] = list(cells)
    try:
        written = "\n".join(text)
    except TypeError:  # some were stored as numbers
        text, written = list(map(as_text, cells)), "\n".join(c for c in cells if isinstance(c, str))
    point = "." in written
    if "_" in written or (point and (decimal == "," or not _SURE_POINT.search(written))):
        return None
    found, filled, rows = set(gaps.intersection(cells)), list(cells), []
    blanks = 0 if all(text) else cells.count("")
    for word, count in (*((word, cells.count(word)) for word in found), ("", blanks)):
        row = -1
        for _ in range(count):
            rows.append(row := cells.index(word, row + 1))
            filled[row], text[row] = 0.0, ""
    try:
        values = np.fromiter(map(float, filled), float, len(cells))
    except ValueError:
        return None
    if not np.isfinite(values).all() or (found and len(rows) == len(cells)) or has_codes(written):
        return None
    if rows:
        values[rows] = np.nan
    return Plain(
        values, tuple(text), found, sorted(rows[: len(rows) - blanks]), {"."} if point else set()
    )


def has_codes(lines: str) -> bool:
    """Whether a line's digits are no number: they have leading zeros, or a float loses some."""
    return any(code[0] == "0" or f"{float(code):.0f}" != code for code in _CODE.findall(lines))


def readings(text: str) -> tuple[float | None, float | None]:
    """The number if the decimal mark is a point, and if it is a comma; None where it cannot be."""
    text = text.translate(_PLAIN)
    if "10" in text and (power := POWER.fullmatch(text)):
        exponent = unicodedata.normalize("NFKC", power[2] or power[3]).translate(_PLAIN)
        text = f"{power[1] or 1}e{exponent}"
    point = comma = None
    if _POINT.fullmatch(text):
        point = float(text.replace(",", "").replace(" ", ""))
    if _COMMA.fullmatch(text):
        comma = float(text.replace(".", "").replace(" ", "").replace(",", "."))
    return (None, None) if math.isinf(point or comma or 0) else (point, comma)


def value_of(text: str) -> str | float:
    """The number, taking a point for a decimal mark where it can be one; or else the text."""
    return next((number for number in readings(text) if number is not None), text)


def almost_a_number(text: str) -> bool:
    """Whether this is a measurement with a remark, as in `<0.5` or `12 (approx.)`."""
    return bool(_ALMOST.fullmatch(text))


def with_a_remark(text: str) -> bool:
    """Whether its number surely means what the column's others do. That of `1.2 cm` may not."""
    match = _REMARKED.fullmatch(text.translate(_PLAIN))
    return match is not None and readings(match[1]) != (None, None)


def without_mark(text: str) -> str | None:
    """The number of a cell such as `12.5²`, if what is raised or lowered is a footnote's mark."""
    match = _MARKED.fullmatch(text.translate(_PLAIN))
    return match[1] if match and match[0] != match[1] else None


def split_unit(text: str) -> tuple[str, str]:
    """The number and its unit or currency; or the text and ""."""
    if match := _CURRENCY.fullmatch(text):
        number, unit = match[1] + match[3], match[2]
    elif match := _UNIT.fullmatch(text):
        number, unit = match[1], match[2].strip()
    return (number, unit) if match and readings(number) != (None, None) else (text, "")


def clock_reading(text: str) -> float | None:
    """A time in units of its last part: `2:30` is 150, be that seconds or minutes."""
    if not CLOCK.fullmatch(text):
        return None
    return sum(float(part) * 60**place for place, part in enumerate(text.split(":")[::-1]))


def number_inside(text: str) -> str | None:
    """The number in a cell such as `<0.5` or `12 (day 7)`. `3-5` and `2³` have no one number."""
    if remarked := _REMARKED.fullmatch(text.translate(_PLAIN)):
        return remarked[1]
    found = _EMBEDDED.findall(text.translate(_PLAIN))
    raised = any(character.isdigit() and not character.isdecimal() for character in text)
    return found[0] if len(found) == 1 and not raised else None
