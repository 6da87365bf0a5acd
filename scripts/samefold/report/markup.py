"""Numbers as a manuscript prints them, and Markdown. What a user wrote shows as it was written."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import pandas as pd

from samefold.core.phrases import places_for
from samefold.core.printing import score, told_apart, typeset, written

INDENT = "\u2003"


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


Part: TypeAlias = Heading | str | pd.DataFrame
"""Of a document, in any format. A string is a paragraph."""


def markdown(text: object) -> str:
    """An underscore inside a word is no markup, and stays bare."""
    return re.sub(
        r"[\\`*\[\]<>|$~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(str(text).split("\n"))
    )


def shown(value: object, *beside: float) -> str:
    """A cell as a manuscript prints it, with the decimals that suit the numbers `beside` it too."""
    if pd.isna(value):
        return "–"
    if not isinstance(value, float):
        return str(value)
    return typeset(score(value, beside))


def cells(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """Row by row."""
    columns = []
    for _, column in table.items():
        largest = column.abs().max() if column.dtype.kind == "f" else 0
        columns.append([shown(cell, largest) for cell in column])
    return list(zip(*columns, strict=True))


def between(low: float, high: float) -> str:
    return "–" if pd.isna(low) else f"{shown(low, high)} to {shown(high, low)}"


def with_interval(score: Any, level: str = "", percent: bool = False) -> str:
    """`value (ci_low to ci_high)`. With a `level`, the brackets say what they hold."""
    numbers = [float(score.value), float(score.ci_low), float(score.ci_high)]
    value, low, high = (shown(number, *numbers) for number in numbers)
    if percent and pd.notna(numbers[0]):
        value, low, high = f"{numbers[0]:.1%}", f"{100 * numbers[1]:.1f}", f"{100 * numbers[2]:.1f}"
    if pd.isna(score.ci_low):
        return value
    return f"{value} ({level} interval {low} to {high})" if level else f"{value} ({low} to {high})"


def apart(levels: Sequence[float | str | None]) -> list[str | None]:
    """Numbers get three digits, or as many as show the steps between them."""
    texts = map(typeset, told_apart([level for level in levels if isinstance(level, float)]))
    return [next(texts) if isinstance(level, float) else level for level in levels]


def like(value: float, size: float, probability: bool) -> str:
    """A number in any unit, or a probability, with the decimals that suit `size`."""
    if probability:
        return f"{min(value, 1):.{2 if size >= 0.1 else 3}f}"
    return typeset(written(value, places_for(size)))


def p_shown(p: float) -> str:
    return "<0.001" if p < 0.001 else shown(p, 1)


def markdown_table(table: pd.DataFrame) -> str:
    def line(texts: Iterable[str]) -> str:
        return f"| {' | '.join(map(markdown, texts))} |\n"

    rule = "|".join("--:" if dtype.kind in "fi" else ":--" for dtype in table.dtypes)
    return f"{line(table.columns)}|{rule}|\n{''.join(map(line, cells(table)))}"


def as_markdown(parts: Iterable[Part]) -> str:
    def block(part: Part) -> str:
        if isinstance(part, Heading):
            return f"{'#' * part.level} {markdown(part.text)}\n"
        return f"{markdown(part)}\n" if isinstance(part, str) else markdown_table(part)

    return "\n".join(map(block, parts))
