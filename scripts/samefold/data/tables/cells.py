"""One column's cells after the config's replacements, and the findings about them."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

from samefold.core.errors import listed
from samefold.core.findings import Code, Finding, config_line
from samefold.data.tables.grid import Cell, as_text
from samefold.data.tables.number_text import value_of
from samefold.data.tables.options import Options

CELLS_NAMED = 8

Way = tuple[str, object]
"""A key of the config's `data`, and its value for one column."""


def replacer(changes: Mapping[str, Cell]) -> Callable[[Cell], Cell | None]:
    """Gives what replaces a cell, if anything does. -999 in a config is also a file's -999.0."""
    by_value = {
        value_of(old): new for old, new in changes.items() if old.isascii() and "," not in old
    }
    return lambda cell: changes.get(as_text(cell), by_value.get(value_of(as_text(cell))))


def located(cells: Iterable[tuple[Cell, int]], source: str, limit: int = CELLS_NAMED) -> str:
    """Cells with their lines, in words. A cell that recurs is named once."""
    lines: dict[Cell, list[int]] = {}
    for cell, line in cells:
        lines.setdefault(cell, []).append(line)
    named = (
        f"{as_text(cell)!r} on line{'s' * (len(found) > 1)} {listed(found, 3)}"
        for cell, found in lines.items()
    )
    return f"{listed(named, limit)} of {source}"


class Cells:
    def __init__(
        self, name: str, cells: Sequence[Cell], lines: Sequence[int], source: str, options: Options
    ) -> None:
        self.name, self.lines, self.source, self.options = name, lines, source, options
        self.changes: dict[str, Cell] = {
            str(old): float(new) if type(new) in (int, float) else "" if new is None else str(new)
            for old, new in {**options.replace, **dict.fromkeys(options.missing or ())}.items()
        }
        if self.changes:
            replacement = replacer(self.changes)
            found = {cell: new for cell in set(cells) if (new := replacement(cell)) is not None}
            cells = [found.get(cell, cell) for cell in cells]
        self.cells = cells
        self.findings: list[Finding] = []
        self.settled: dict[str, Any] = {}
        """The fields of the column's `Form`, as they become known."""

    @cached_property
    def counts(self) -> Counter[Cell]:
        return Counter(cell for cell in self.cells if cell != "")

    @cached_property
    def words(self) -> list[str]:
        return [cell for cell in self.counts if isinstance(cell, str)]

    @cached_property
    def _given(self) -> set[float]:
        """A number from the config is never in doubt."""
        return {new for new in self.changes.values() if isinstance(new, float)}

    def _count(self, which: Iterable[Cell]) -> int:
        return sum(self.counts[cell] for cell in which)

    def _known(self, gaps: set[str]) -> list[object]:
        """data.missing names all of a column's words for a gap, so a remedy repeats these."""
        return [*(self.options.missing or ()), *sorted(gaps)]

    def _cells(self, which: Collection[Any], limit: int = CELLS_NAMED) -> str:
        rows = self._rows(which)
        return located(((self.cells[row], self.lines[row]) for row in rows), self.source, limit)

    def _rows(self, which: Collection[Any]) -> list[int]:
        which = set(which)
        return [row for row, cell in enumerate(self.cells) if cell in which] if which else []

    def _note(self, code: Code, message: str, cells: Collection[Any] = (), *ways: Way) -> None:
        """The first of `ways` is the remedy. Each names this column, and so harms no other."""
        lines = [config_line(f"data.{key}", {self.name: value}) for key, value in ways]
        if code.startswith("unreadable."):
            lines.append(config_line("data.ignore", [self.name]))
        remedy, rows = next(iter(lines), None), self._rows(cells)
        self.findings.append(
            Finding(code, [self.name], message, rows, remedy, alternatives=lines[1:])
        )
