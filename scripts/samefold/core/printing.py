"""Numbers for a report or a terminal. One may be of any size, since a user's unit may."""

import math
import re
from collections.abc import Iterable, Sequence

from samefold.core.phrases import MOST_DIGITS, places_for, power_of

NOISE = 1e-9
"""A score this much smaller than those beside it, and than 1, is what arithmetic left of 0."""
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def aligned(lines: Sequence[Sequence[str]]) -> str:
    """Indented columns: the first to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(["", line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
        for line in lines
    )


def written(value: float, places: int, trim: bool = False) -> str:
    """`12.30` or `1.23e-15`, to so many decimal places; -2 is to hundreds, but only with an `e`.

    Every number in a user's unit is printed by this. `trim` drops the zeros at the end.
    """
    if not math.isfinite(value):
        return str(value)
    power = power_of(value)
    places = min(places, MOST_DIGITS - 1 - power)
    if not value and places > 6:
        return "0"
    if (power >= 6 and places < 0 and (trim or power > 6)) or (
        power < 0 and places > (6 if power < -4 else 14)
    ):
        digits, exponent = f"{value:.{max(0, power + places)}e}".split("e")
        end = f"e{int(exponent)}"
    else:
        digits, end = f"{value:z.{max(0, places)}f}", ""
    return (digits.rstrip("0").rstrip(".") if trim and "." in digits else digits) + end


def typeset(text: str) -> str:
    """What `written` gave, for a manuscript: `−12,300` or `1.23×10⁻¹⁵`. A year gets no comma."""
    digits, _, exponent = text.partition("e")
    digits = re.sub(r"(?<![.\d])\d{5,}", lambda whole: f"{int(whole[0]):,}", digits)
    return digits.replace("-", "−") + (f"×10{exponent.translate(_RAISED)}" if exponent else "")


def significant(value: float, spread: float = 0, digits: int = 3) -> str:
    """For a sentence."""
    return typeset(written(value, places_for(value, spread, digits)))


def told_apart(values: Sequence[float], digits: int = 3) -> list[str]:
    """Each with so many digits, or with as many as show its distance from the nearest other."""
    steps = (min((abs(a - b) for b in values if b != a), default=0) for a in values)
    return [
        written(value, places_for(value, step, digits), trim=True)
        for value, step in zip(values, steps, strict=True)
    ]


def decimals(values: Iterable[float]) -> int:
    """For scores printed together: three, unless a user's unit makes them tiny or large."""
    size = max((abs(value) for value in values if math.isfinite(value)), default=0)
    return 3 if not size or 0.01 <= size < 100 else places_for(size, digits=3 + (size > 1))


def score(value: float, beside: Iterable[float] = ()) -> str:
    """With the decimals of the scores `beside` it, or more where those would hide it.

    With an `e`, each has four digits.
    """
    sizes = [abs(other) for other in (value, *beside) if math.isfinite(other)]
    if abs(value) <= NOISE * min(1, max(sizes, default=0)):
        return written(0, decimals(sizes))
    if not 1e-4 <= max(sizes, default=0) < 1e7 and not 1e-4 <= abs(value) < 1e7:
        return written(value, places_for(value, digits=4))
    least = max(places_for(value, digits=1), min(3, places_for(value, digits=2)))
    return written(value, max(decimals(sizes), least))


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.{0 if seconds >= 10 else 1}f} s"


def with_unit(number: str, unit: str) -> str:
    return number + ("" if unit in ("", "%", "°") else " ") + unit


def opening(text: str) -> str:
    """For the start of a sentence or a cell. `pH` and `w/c` stay as they are."""
    return re.sub(r"^(?:a|[a-z]{2,})(?![^\s,:;'’-])", lambda word: word[0].capitalize(), text)
