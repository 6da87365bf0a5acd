"""Numbers written as text."""

import math
import re
import unicodedata
from typing import NamedTuple, cast

from samefold.data.tables.grid import Cell, Percent

TIME = ":"
"""The notation of a cell such as 2:30."""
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
_CLOCK = re.compile(r"\d{1,3}(?::[0-5]\d){1,2}(?:\.\d+)?")
RANGE = re.compile(r"[\d.,]+\s*(?:[–-]|to)\s*[\d.,]+")


class Number(NamedTuple):
    """What a cell says if its decimal mark is a point, and if it is a comma. One may be None."""

    point: float | None
    comma: float | None
    notation: str = ""
    """Its unit or currency, or `TIME`."""

    @property
    def mark(self) -> str:
        """The decimal mark that it shows beyond doubt, or ""."""
        return "," if self.point is None else "." if self.comma is None else ""

    @property
    def unsure(self) -> bool:
        return not self.mark and self.point != self.comma

    def under(self, mark: str) -> float:
        """Its value with this decimal mark, unless it shows the other."""
        return cast(float, self.comma if (self.mark or mark) == "," else self.point)


def plain_number(text: str) -> Number | None:
    text = text.translate(_PLAIN)
    if "10" in text and (power := POWER.fullmatch(text)):
        exponent = unicodedata.normalize("NFKC", power[2] or power[3]).translate(_PLAIN)
        text = f"{power[1] or 1}e{exponent}"
    point = comma = None
    if _POINT.fullmatch(text):
        point = float(text.replace(",", "").replace(" ", ""))
    if _COMMA.fullmatch(text):
        comma = float(text.replace(".", "").replace(" ", "").replace(",", "."))
    if (point is None and comma is None) or math.isinf(point or comma or 0):
        return None
    return Number(point, comma)


def cell_number(cell: Cell) -> Number | None:
    """In any notation. A time is in its last part: `2:30` is 150, be that seconds or minutes."""
    if not isinstance(cell, str):
        return Number(cell, cell, "%" if isinstance(cell, Percent) else "")
    if _CLOCK.fullmatch(cell):
        time = sum(float(part) * 60**place for place, part in enumerate(cell.split(":")[::-1]))
        return Number(time, time, TIME)
    digits, unit = split_unit(cell)
    return (number := plain_number(digits)) and Number(number.point, number.comma, unit)


def value_of(text: str) -> str | float:
    """The number, taking a point for a decimal mark where it can be one; or else the text."""
    return number.under(".") if (number := plain_number(text)) else text


def has_sure_point(lines: str) -> bool:
    """Whether a line has a point that cannot be a thousands mark."""
    return bool(_SURE_POINT.search(lines))


def has_codes(lines: str) -> bool:
    """Whether a line's digits are no number: they have leading zeros, or a float loses some."""
    return any(code[0] == "0" or f"{float(code):.0f}" != code for code in _CODE.findall(lines))


def almost_a_number(text: str) -> bool:
    """Whether this is a measurement with a remark, as in `<0.5` or `12 (approx.)`."""
    return bool(_ALMOST.fullmatch(text))


def remarked_number(text: str) -> Number | None:
    """A number that surely means what the column's others do. That of `1.2 cm` may not."""
    match = _REMARKED.fullmatch(text.translate(_PLAIN))
    return plain_number(match[1]) if match else None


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
    return (number, unit) if match and plain_number(number) else (text, "")


def number_inside(text: str) -> Number | None:
    """The number in a cell such as `<0.5` or `12 (day 7)`. `3-5` and `2³` have no one number."""
    found = _EMBEDDED.findall(text.translate(_PLAIN))
    raised = any(character.isdigit() and not character.isdecimal() for character in text)
    lone = plain_number(found[0]) if len(found) == 1 and not raised else None
    return remarked_number(text) or lone
