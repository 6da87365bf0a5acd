"""Lists and counts as text, for the reader's findings too. An edit here retrains every model."""

import math
from collections.abc import Iterable

MOST_DIGITS = 15
"""A float has no more that count."""


def joined(items: Iterable[object]) -> str:
    """`a, b and c`"""
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def power_of(value: float) -> int:
    """Of ten, at the first digit."""
    return math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0


def places_for(value: float, spread: float = 0, digits: int = 3) -> int:
    """The decimal places that show so many digits of a value, and two of its `spread`."""
    places = digits - 1 - power_of(value)
    real = spread > abs(value) * 10 ** (2 - MOST_DIGITS)
    return max(places, 1 - power_of(spread)) if real else places


def span(values: Iterable[float], style: str = ",") -> str:
    """`3 to 5`, or `3` if the ends look the same."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(end, style) for end in (ordered[0], ordered[-1])))


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this keeps the capitals of `macro F1`."""
    return text[:1].upper() + text[1:]
