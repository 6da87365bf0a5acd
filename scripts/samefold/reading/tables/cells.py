"""One column's cells after the config's replacements, and the findings about them."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from samefold.core.errors import listed
from samefold.core.findings import Code, Finding, config_line
from samefold.reading.tables.grid import Cell, as_text
from samefold.reading.tables.numbers import value_of
from samefold.reading.tables.options import Options

CELLS_NAMED = 8


class Cells:
    def __init__(
        self, name: str, cells: Sequence[Cell], lines: Sequence[int], source: str, options: Options
    ) -> None:
        self.name, self.lines, self.source, self.options = name, lines, source, options
        if changes := {**options.replace, **dict.fromkeys(options.missing or ())}:
            # -999 in the config is also -999.0 in the file. A number from there is never in doubt.
            by_value = {
                value_of(str(old)): float(new)
                if type(new) in (int, float)
                else ""
                if new is None
                else str(new)
                for old, new in changes.items()
            }
            found = {cell: by_value.get(value_of(as_text(cell)), cell) for cell in set(cells)}
            cells = [found[cell] for cell in cells]
        self.cells = cells
        self.findings: list[Finding] = []

    @cached_property
    def counts(self) -> Counter[Cell]:
        return Counter(cell for cell in self.cells if cell != "")

    @cached_property
    def words(self) -> list[str]:
        return [cell for cell in self.counts if isinstance(cell, str)]

    def _known(self, gaps: set[str]) -> list[object]:
        """data.missing names all of a column's words for a gap, so a remedy repeats these."""
        return [*(self.options.missing or ()), *sorted(gaps)]

    def _cells(self, which: Collection[Any], limit: int = CELLS_NAMED) -> str:
        """Where they are. A cell that recurs is named once."""
        lines: dict[Cell, list[int]] = {}
        for row in self._rows(which):
            lines.setdefault(self.cells[row], []).append(self.lines[row])
        named = (
            f"{as_text(cell)!r} on line{'s' * (len(own) > 1)} {listed(own, 3)}"
            for cell, own in lines.items()
        )
        return f"{listed(named, limit)} of {self.source}"

    def _rows(self, which: Collection[Any]) -> list[int]:
        which = set(which)
        return [row for row, cell in enumerate(self.cells) if cell in which] if which else []

    def _note(self, code: Code, message: str, cells: Collection[Any] = (), **key: object) -> None:
        """`key` is the remedy. It names this column, so that it can harm no other."""
        remedy = next((config_line(f"data.{k}", {self.name: v}) for k, v in key.items()), None)
        self.findings.append(Finding(code, [self.name], message, self._rows(cells), remedy))
