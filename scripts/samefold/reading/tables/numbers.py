"""Numbers written as text."""

import math
import re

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
_ALMOST = re.compile(
    r"(?:[<>≤≥~≈=±(]+|(?:ca|approx|about|over|under|up to)\.?)\s*[-+]?[\d.,]*\d.*"
    r"|[<>≤≥]\s*[a-z]+|(?:below )?(?:b?lo[dq]|bdl|bl[dq]|[lu]loq)"
    r"|[-+]?[\d.,]*\d\s*(?:[*?†%]+|\(.*\)|[±–-]\s*[\d.,]+|\s\S+)",
    re.IGNORECASE,
)


def readings(text: str) -> tuple[float | None, float | None]:
    """The number if the decimal mark is a point, and if it is a comma; None where it cannot be."""
    text = text.translate(_PLAIN)
    point = comma = None
    if _POINT.fullmatch(text):
        point = float(text.replace(",", "").replace(" ", ""))
    if _COMMA.fullmatch(text):
        comma = float(text.replace(".", "").replace(" ", "").replace(",", "."))
    return (None, None) if math.isinf(point or comma or 0) else (point, comma)


def almost_a_number(text: str) -> bool:
    """Whether this is a measurement with a remark, as in `<0.5` or `12 (approx.)`."""
    return bool(_ALMOST.fullmatch(text))


def number_inside(text: str) -> str | None:
    """The one number in a cell such as `<0.5`. None if it has several, as `3-5` and `2×10⁶` do."""
    found = _EMBEDDED.findall(text.translate(_PLAIN))
    raised = any(character.isdigit() and not character.isdecimal() for character in text)
    return found[0] if len(found) == 1 and not raised else None
