"""How a column was read, so that other files and a config's limits can be read alike."""

from decimal import Decimal
from typing import Literal

from msgspec import Struct

MARGIN = 1.5
"""A number so many times a column's largest is on another scale than the column."""


class Form(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`msgspec.to_builtins` makes plain JSON of it, and `msgspec.convert` reads that back."""

    kind: Literal["number", "date", "text"]
    decimal: str = ""
    """The marks that were found before decimals. The first settles a cell such as 1,250."""
    unit: str = ""
    """The cells' own. Under `%`, the values are fractions."""
    colons: list[int] = []
    """How many its times have."""
    sizes: tuple[float, float] | None = None
    """The smallest and the largest value, without their signs. They tell 80 from 0.8."""
    day_first: bool | None = None
    swapped: bool = False
    """Whether the day and the month of its year-first dates were swapped back."""
    gaps: list[str] = []
    """The usual words for a gap that it had."""
    categories: list[str] = []
    """The usual words for a gap that were categories here."""
    codes: list[float] = []
    """Numbers that were gaps."""
    replace: dict[str, str | float] = {}
    """The config's replacements and its own words for a gap, which become ""."""
    stray_text: str = "refuse"
    accepted: bool = False

    @property
    def mark(self) -> str:
        return self.decimal[:1] or "."

    def is_below(self, limit: float) -> bool:
        """Whether it holds percentages, and as fractions they are all smaller than the limit."""
        return self.unit == "%" and self.sizes is not None and abs(limit) > self.sizes[1]

    def is_far_below(self, limit: float) -> bool:
        """As `is_below`, where the limit cannot be a generous one on the fractions either."""
        return abs(limit) > MARGIN and self.is_below(limit / MARGIN)


def shifted(number: float, places: int) -> float:
    """With its decimal point moved. Unlike 0.57 * 100, that is exact."""
    return float(Decimal(repr(float(number))).scaleb(places))
