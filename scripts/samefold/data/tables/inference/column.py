"""One column's cells after the config's replacements: what they look like, and what was noted."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import compress
from statistics import median
from typing import Any

from samefold.core.codes import Code
from samefold.core.config_lines import config_line
from samefold.core.findings import Finding, taken_as
from samefold.data.form import shifted
from samefold.data.tables.date_text import Readings, date_readings, serial_date
from samefold.data.tables.gaps import gap_among_numbers
from samefold.data.tables.grid import Cell, Percent, as_text, located
from samefold.data.tables.inference.options import Options
from samefold.data.tables.number_text import TIME, Number, cell_number
from samefold.data.tables.values import replacer

MANY_VALUES = 10
"""So many different numbers are a measurement, and no set of categories."""
FEW = 0.1
"""Up to this share of a column's cells, or one of them, are slips and not a second convention."""
OTHER_SCALE = 20
"""Plain numbers from this multiple of a percent column's fractions are percentages."""
_DATE_NAME = re.compile(r"(?:^|[\W_])date(?:$|[\W_])", re.IGNORECASE)

Way = tuple[str, object]
"""A key of the config's `data`, and its value for one column."""


class Column:
    """Each distinct cell is among the `numbers`, the `gap_words` or the `others`."""

    def __init__(
        self, name: str, cells: Sequence[Cell], lines: Sequence[int], source: str, options: Options
    ) -> None:
        self.name, self.lines, self.source, self.options = name, lines, source, options
        self.findings: list[Finding] = []
        # Its stored numbers, and those of the config, are percentages if the sheet shows most so.
        self.stored_as: type[float] = float
        if options.has_percent:
            stored = Counter(map(type, cells))
            self.stored_as = Percent if stored[Percent] > stored[float] else float
            cells = _stored_alike(cells, self.stored_as)
        self.changes: dict[str, Cell] = {
            str(old): self._as_cell(new)
            for old, new in {**options.replace, **dict.fromkeys(options.missing or ())}.items()
        }
        self.given = {new for new in self.changes.values() if isinstance(new, float)}
        """A number from the config is never in doubt."""
        if self.changes:
            replacement = replacer(self.changes)
            found = {cell: new for cell in set(cells) if (new := replacement(cell)) is not None}
            cells = [found.get(cell, cell) for cell in cells]
        self.cells = cells

    def _as_cell(self, given: Any) -> Cell:
        if type(given) in (int, float):
            return self.stored_as(given)
        return "" if given is None else str(given)

    @cached_property
    def counts(self) -> Counter[Cell]:
        return Counter(cell for cell in self.cells if cell != "")

    def count(self, which: Iterable[Cell]) -> int:
        return sum(self.counts[cell] for cell in which)

    @cached_property
    def words(self) -> list[str]:
        return [cell for cell in self.counts if isinstance(cell, str)]

    @cached_property
    def _parsed(self) -> dict[Cell, Number | None]:
        return {c: cell_number(c) for c in self.counts if any(map(str.isdecimal, as_text(c)))}

    @cached_property
    def notations(self) -> dict[Cell, str]:
        """Of each cell with a digit."""
        return {c: n.notation if n else "" for c, n in self._parsed.items() if c not in self.given}

    @cached_property
    def notation(self) -> str:
        """That of most cells. A lone currency holds however few cells spell it out."""
        counts = Counter[str]()
        for cell, notation in self.notations.items():
            counts[notation] += self.counts[cell]
        spelled = set(counts) - {""}
        if len(spelled) == 1 and max(spelled)[-1] in "$€£¥₹":
            return max(spelled)
        return next((notation for notation, n in counts.items() if 2 * n > counts.total()), "")

    @property
    def unit(self) -> str:
        return "" if self.notation == TIME else self.notation

    @cached_property
    def numbers(self) -> dict[Cell, Number]:
        """A unit may be left off. But a bare 1 could be 1% or 100%, and a minute or an hour."""
        optional = self.notation not in ("%", TIME)
        return {
            cell: number
            for cell, number in self._parsed.items()
            if number
            if cell in self.given
            or number.notation == self.notation
            or (not number.notation and (optional or number.point == 0))
        }

    @cached_property
    def gap_words(self) -> set[str]:
        if self.options.missing is not None:
            return set()
        return {word for word in self.words if word not in self.numbers and gap_among_numbers(word)}

    @cached_property
    def others(self) -> list[str]:
        return [w for w in self.words if w not in self.numbers and w not in self.gap_words]

    @cached_property
    def dates(self) -> dict[Cell, Readings]:
        return {word: pair for word in self.others if any(pair := date_readings(word))}

    @cached_property
    def day_numbers(self) -> dict[Cell, Readings]:
        """The dates of a column that is named for them, but shows a spreadsheet's day numbers."""
        kind = self.options.types
        if kind != "date" and (kind or not _DATE_NAME.search(self.name)):
            return {}
        days: dict[Cell, Readings] = {
            cell: (date, date) for cell in self.counts if (date := serial_date(as_text(cell)))
        }
        dates = self.count([*days, *self.dates])
        odd = self.counts.total() - dates - self.count(self.gap_words)
        return days if kind or odd <= max(1, FEW * dates) else {}

    def named(self, which: Collection[Cell], limit: int = 8) -> str:
        """These cells with their lines, in words."""
        return located(self._rows(which), self.cells, self.lines, self.source, limit)

    def as_gaps(self, cells: Iterable[object]) -> Way:
        """data.missing names all of a column's words for a gap, so this repeats the config's."""
        return "missing", [*(self.options.missing or ()), *cells]

    def note(self, code: Code, message: str, cells: Collection[Cell] = (), *ways: Way) -> Finding:
        """The first of `ways` is the remedy. Each names this column, and so harms no other."""
        lines = [config_line(f"data.{key}", {self.name: value}) for key, value in ways]
        if code.startswith("unreadable."):
            lines.append(config_line("data.ignore", [self.name]))
        self.findings.append(Finding(code, [self.name], message, self._rows(cells)).offering(lines))
        return self.findings[-1]

    def taken_as(self, meaning: str, cells: Collection[Cell]) -> dict[str, Any]:
        """A finding's details on what becomes of these cells if it is accepted."""
        return taken_as(self.name, meaning, list(map(as_text, cells)), self.count(cells))

    def _rows(self, which: Collection[Cell]) -> list[int]:
        among = map(set(which).__contains__, self.cells) if which else ()
        return list(compress(range(len(self.cells)), among))


def _stored_alike(cells: Sequence[Cell], usual: type[float]) -> list[Cell]:
    """Beside 70%, a plain 0.65 only lacks its format. A plain 65 is text, to be asked about."""
    plain, percent = ([abs(c) for c in cells if type(c) is kind and c] for kind in (float, Percent))
    differ = plain and percent and median(plain) >= max(1, OTHER_SCALE * median(percent))

    def alike(cell: float) -> Cell:
        if type(cell) is usual or not (differ and cell):
            return usual(cell)
        return f"{as_text(shifted(cell, 2))}%" if type(cell) is Percent else as_text(cell)

    return [cell if isinstance(cell, str) else alike(cell) for cell in cells]
