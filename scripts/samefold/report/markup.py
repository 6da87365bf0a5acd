"""Numbers as a manuscript prints them, and Markdown. What a user wrote shows as it was written."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

import pandas as pd

from samefold.core.phrases import places_for, power_of
from samefold.core.printing import NOISE, score, told_apart, typeset, with_unit, written

INDENT = "\u2003"
PRINTED = "printed"
"""Among a table's `attrs`: for a column of numbers, the text of each."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


Part: TypeAlias = Heading | str | pd.DataFrame
"""Of a document, in any format. A string is a paragraph."""


def markdown(text: object) -> str:
    """An underscore inside a word is no markup, and stays bare."""
    signs = r"[\\`*\[\]<>|$~^&]|(?<![^\W_])_|_(?![^\W_])|^[-+=#](?=[-=#]*(\s|$))"
    escaped = re.sub(signs, r"\\\g<0>", " ".join(str(text).splitlines()))
    return re.sub(r"^(\d+)(?=[.)]\s)", r"\1\\", escaped)  # or it would begin a list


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
    for header, column in table.items():
        largest = column.abs().max() if column.dtype.kind == "f" else 0
        texts = table.attrs.get(PRINTED, {}).get(header, {})
        columns.append([texts.get(cell) or shown(cell, largest) for cell in column])
    return list(zip(*columns, strict=True))


class Cell(NamedTuple):
    """Of a printed table, whose header takes the unit."""

    text: str
    unit: str
    number: float | None = None


@dataclass(frozen=True)
class Scale:
    """How the numbers of one quantity are printed."""

    places: int | None = None
    """Decimals. None if nothing says how precise the numbers are."""
    unit: str = ""
    is_fixed: bool = False
    """Whether the author chose them."""
    least: int = -999
    """A score without a unit has two at least."""

    def showing(self, low: float, high: float, digits: int = 2) -> Self:
        """With at least the decimals that show so many digits of this interval's width."""
        if self.is_fixed or not high - low > NOISE * max(abs(low), abs(high)):
            return self
        needed = max(self.least, digits - 1 - power_of(high - low))
        needed -= self.least > 0 and needed > 3 and digits > 1  # such a score is seldom given four
        return replace(self, places=needed if self.places is None else max(needed, self.places))

    def __call__(self, value: float) -> str:
        return self._with_unit(self._number(value))

    def between(self, low: float, high: float) -> str:
        if pd.isna(low):
            return "–"
        return self._with_unit(f"{self._number(low, high)} to {self._number(high, low)}")

    def interval(self, low: float, high: float, level: str) -> str:
        return "no interval" if pd.isna(low) else f"{level} interval {self.between(low, high)}"

    def estimate(self, value: float, low: float, high: float, level: str = "") -> str:
        """`7.1 MPa (6.1 to 8.0 MPa)`. With a `level`, the brackets say what they hold."""
        if pd.isna(low):
            return self(value)
        return f"{self(value)} ({f'{level} interval ' if level else ''}{self.between(low, high)})"

    def cell(self, *numbers: float) -> Cell:
        """For a value, an interval, or a value and its interval."""
        bare: Any = replace(self, unit="")
        text = (bare, bare.between, bare.estimate)[len(numbers) - 1](*numbers)
        return Cell(text, self.unit, None if numbers[1:] else float(numbers[0]))

    def _number(self, value: float, *beside: float) -> str:
        """What is not 0 shows a digit, so that an interval never seems to end there."""
        if self.places is None or pd.isna(value):
            return shown(float(value), *beside)
        if abs(value) <= NOISE * 10.0**-self.places:
            value = 0
        is_hidden = value and not self.is_fixed and abs(value) < 0.5 * 10.0**-self.places
        return typeset(written(value, places_for(value, digits=1) if is_hidden else self.places))

    def _with_unit(self, text: str) -> str:
        return text if text == "–" else with_unit(text, self.unit)


def as_percent(score: Any, level: str = "") -> str:
    """`81.2% (70.1 to 89.0)`"""
    value = "–" if pd.isna(score.value) else f"{score.value:.1%}"
    if pd.isna(score.ci_low):
        return value
    ends = f"{100 * score.ci_low:.1f} to {100 * score.ci_high:.1f}"
    return f"{value} ({level} interval {ends})" if level else f"{value} ({ends})"


def apart(levels: Sequence[float | str | None]) -> list[str | None]:
    """Numbers get three digits, or as many as show the steps between them."""
    texts = map(typeset, told_apart([level for level in levels if isinstance(level, float)]))
    return [next(texts) if isinstance(level, float) else level for level in levels]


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
