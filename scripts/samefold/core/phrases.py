"""Plain text for a terminal."""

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
    return f"{number:,} {noun}{'s' * (number != 1)}"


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
