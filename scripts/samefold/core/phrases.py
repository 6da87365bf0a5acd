"""Plain text for a terminal."""

import math
from collections.abc import Iterable, Sequence


def aligned(lines: Sequence[Sequence[str]]) -> str:
    """Indented columns: the first to the left, the others to the right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(["", line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])])
        for line in lines
    )


def joined(items: Iterable[object]) -> str:
    """`a, b and c`"""
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def significant(value: float) -> str:
    """Three digits that count, or more before the point, since a user's unit may be any size."""
    if value != 0 and not 1e-4 <= abs(value) < 1e7:
        return f"{value:.2e}"
    decimals = max(0, 2 - math.floor(math.log10(abs(value)))) if value else 0
    return f"{value:,.{decimals}f}"


def decimals(values: Iterable[float]) -> int:
    """For scores printed together: three, unless a user's unit makes them tiny or large."""
    size = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if size < 1e-14 or 0.01 <= size < 100:
        return 3
    return max(0, (2 if size < 1 else 3) - math.floor(math.log10(size)))


def span(values: Iterable[float], style: str = ",") -> str:
    """`3 to 5`, or `3` if the ends look the same."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(end, style) for end in (ordered[0], ordered[-1])))


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.{0 if seconds >= 10 else 1}f} s"


def capitalised(text: str) -> str:
    """Unlike `str.capitalize`, this keeps the capitals of `macro F1`."""
    return text[:1].upper() + text[1:]
