"""New rows, read cell by cell as a study's columns were. No value depends on another cell."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.names import find_columns
from samefold.core.settings import Reading
from samefold.data.form import MARGIN, Form, shifted
from samefold.data.table import Table
from samefold.data.tables.alike import header_key
from samefold.data.tables.body import REMARK, find_body
from samefold.data.tables.cells import located, replacer
from samefold.data.tables.columns import as_kind
from samefold.data.tables.dates import (
    Readings,
    date_readings,
    is_stored,
    looks_swapped,
    serial_date,
    swapped,
)
from samefold.data.tables.gaps import AMONG_WORDS, gap_among_numbers, gap_among_words
from samefold.data.tables.grid import Cell, Grid, Percent, as_text
from samefold.data.tables.header import HEADER_ROWS
from samefold.data.tables.number_text import (
    clock_reading,
    number_inside,
    plain_numbers,
    readings,
    split_unit,
)
from samefold.data.tables.table_file import assembled, read_grid

FAULTS_NAMED = 5
LARGEST_FRACTION = 2
"""A column of plain numbers above this holds no fractions, so 80% is 80 there."""
_TEXT = Form(kind="text")
_YEAR_FIRST = "Write it as in 2024-01-31"


class UnclearCellError(Exception):
    """Holds the end of a sentence about the cell."""


def load_known(
    path: Path, layout: Reading, forms: Mapping[str, Form], needed: Collection[str]
) -> tuple[Table, dict[str, list[str]]]:
    """The table, and its cells as they were typed. Each of `needed` must be there and be clear.

    Of `layout`, only `sheet` and `transposed` count.
    """
    kinds = {name: form.kind for name, form in forms.items()}
    grid = read_grid(path, Reading(sheet=layout.sheet, types=kinds))
    grid = grid.transposed() if layout.transposed else grid
    names = {header_key(name): name for name in forms}
    required = set(needed)

    def name_of(header: str) -> str | None:
        return header if header in forms else names.get(header_key(header))

    def is_data(row: dict[str, Cell]) -> bool:
        used = {n: c for h, c in row.items() if c != "" and (n := name_of(h)) and n in required}
        if any(KnownColumn(name, forms[name], [cell]).faults for name, cell in used.items()):
            return False
        return bool(used) or not any(REMARK.fullmatch(as_text(cell)) for cell in row.values())

    line = _header_line(grid, needed)
    line = grid.lines[0] if line is None and layout.transposed and grid.rows else line
    body = find_body(grid, Reading(header_line=line), is_data)
    headers = find_columns(list(needed), body.columns, grid.source).values()
    columns = {
        header: KnownColumn(
            header, forms.get(name_of(header) or "", _TEXT), cells, grid.has_percent
        )
        for header, cells in body.columns.items()
    }
    _require_clear([columns[header] for header in headers], body.lines, grid.source)
    read = {header: (c.values, c.text, c.form) for header, c in columns.items()}
    typed = {header: list(map(as_text, cells)) for header, cells in body.columns.items()}
    return assembled(grid, body, read), typed


def _require_clear(columns: Sequence["KnownColumn"], lines: Sequence[int], source: str) -> None:
    foreign, faults = {mark for column in columns for mark in column.foreign_marks}, []
    for column in columns:
        for fault, rows in (column.faults | column.doubts(foreign)).items():
            cells = located(((column.cells[row], lines[row]) for row in rows), source, 3)
            faults.append(f"In {column.name!r}, {cells} {fault}.")
    if faults:
        more = [f"There are {len(faults) - FAULTS_NAMED} more."] * (len(faults) > FAULTS_NAMED)
        raise SamefoldError("\n".join(faults[:FAULTS_NAMED] + more))


def _header_line(grid: Grid, needed: Collection[str]) -> int | None:
    """The line that has the study's names; 0 if the study had none; None if it takes a search."""
    named = [name for name in needed if not re.fullmatch(r"column \d+", name)]
    keys = set(map(header_key, named or needed))
    for line, row in zip(grid.lines, grid.rows[:HEADER_ROWS], strict=False):
        if keys <= {header_key(as_text(cell)) for cell in row}:
            return line
    return None if named else 0


class KnownColumn:
    """A cell that is not clear is a gap in `values`, and its row is in `faults`."""

    def __init__(
        self, name: str, form: Form, cells: Sequence[Cell], has_percent: bool = True
    ) -> None:
        self.name, self.form, self.cells = name, form, cells
        self.faults: dict[str, list[int]] = {}
        self.foreign_marks: set[str] = set()
        """The decimal marks that some cell shows, and that the study's column did not have."""
        self._by_mark: set[Cell] = set()
        self._replacement = replacer(form.replace)
        self._mark = form.decimal[:1] or "."
        usual = form.kind == "number" and not (form.replace or form.codes or has_percent)
        if usual and form.unit != "%" and (plain := plain_numbers(cells, AMONG_WORDS, self._mark)):
            self.values, self.text = plain.values, plain.text
            return
        values, text = [], []
        for row, cell in enumerate(cells):
            try:
                values.append(self._value(cell))
            except UnclearCellError as fault:
                values.append(None)
                if form.stray_text != "missing" and not form.accepted:
                    self.faults.setdefault(str(fault), []).append(row)
            new = self._replacement(cell) if form.replace else None
            text.append("" if values[-1] is None else as_text(cell if new is None else new))
        self.values, self.text = as_kind(form.kind, values, text)

    def doubts(self, foreign_marks: set[str]) -> dict[str, list[int]]:
        """The cells that the study's way of reading fits, but that the rest of the file belies."""
        cells: Collection[Cell] = ()
        if self.form.kind == "date":
            dates = {text: _date_readings(text) for text in map(as_text, self.cells)}
            dates = {text: pair for text, pair in dates.items() if any(pair)}
            stored = {text: day for text, (day, _) in dates.items() if day and is_stored(text)}
            later = any(date.day > 12 for date in stored.values())
            if later if self.form.swapped else looks_swapped(dates):
                cells = {text for text, date in stored.items() if date.month != date.day <= 12}
            fault = (
                "may have had day and month swapped by a spreadsheet. Write all as in 2 Jan 2024"
            )
        else:
            cells = set(map(as_text, self._by_mark)) if foreign_marks - {self._mark} else ()
            fault = (
                "could have a decimal mark or a thousands mark. Write all of the file's numbers "
                f"with {self._mark!r} before decimals"
            )
        if not cells or self.form.accepted:
            return {}
        return {fault: [row for row, cell in enumerate(self.cells) if as_text(cell) in cells]}

    def _value(self, cell: Cell) -> Any:
        form = self.form
        if form.replace and (new := self._replacement(cell)) is not None:
            if isinstance(new, float) and form.kind == "number":
                return new
            cell = new
        text = as_text(cell)
        if form.kind == "text":
            return (
                None
                if not text or (gap_among_words(text) and text not in form.categories)
                else text
            )
        if not text or gap_among_numbers(text):
            return None
        if form.kind == "date":
            return self._date(text)
        number = self._number(cell)
        return None if number in form.codes else number

    def _date(self, text: str) -> Any:
        (day, month), first = _date_readings(text), self.form.day_first
        if day == month:
            if day is None:
                raise UnclearCellError(f"is no date. {_YEAR_FIRST}, or leave it blank")
            return swapped(day) if self.form.swapped and is_stored(text) and day.day <= 12 else day
        if first is None and day and month:
            raise UnclearCellError(f"could have the day or the month first. {_YEAR_FIRST}")
        if first is None or self.form.accepted:
            return (day or month) if first else (month or day)
        if (date := day if first else month) is None:
            order = "day" if first else "month"
            raise UnclearCellError(
                f"is not {order} first, as the study's dates were. {_YEAR_FIRST}"
            )
        return date

    def _number(self, cell: Cell) -> float:
        form = self.form
        if isinstance(cell, Percent):
            fractions = form.unit == "%" or not self._holds_percentages
            return float(cell) if fractions else shifted(cell, 2)
        if not isinstance(cell, str):
            return self._on_scale(cell, "")
        if cell.count(":") in form.colons and (time := clock_reading(cell)) is not None:
            return time
        digits, unit = split_unit(cell)
        if unit not in ("", "%", form.unit) and (form.stray_text == "missing" or form.accepted):
            raise UnclearCellError("is in another unit")
        if readings(digits) == (None, None) and form.stray_text == "number":
            digits, unit = number_inside(cell) or "", form.unit
        point, comma = readings(digits)
        if point is not None and comma is not None:
            if point != comma:
                self._by_mark.add(cell)
                if not form.decimal and "," in digits:
                    self.foreign_marks.add(",")
            return self._on_scale(comma if self._mark == "," else point, unit)
        if (number := comma if point is None else point) is None:
            held = "a time such as the study's" if form.colons else "a number"
            raise UnclearCellError(f"is not {held}. Correct it, or leave it blank")
        self.foreign_marks |= {"," if point is None else "."} - set(form.decimal)
        return self._on_scale(number, unit)

    @property
    def _holds_percentages(self) -> bool:
        """Whether 80 means 80% in a column of plain numbers."""
        return "%" in self.name or (self.form.sizes or (0, np.inf))[1] > LARGEST_FRACTION

    def _on_scale(self, number: float, unit: str) -> float:
        """Where only the cell or only the study has a percent sign, the study's values tell."""
        percent = self.form.unit == "%"
        if number == 0 or number in self.form.codes:
            return number
        if not percent and (unit != "%" or self._holds_percentages):
            return number
        if percent and unit:
            return shifted(number, -2)
        low, high = self.form.sizes or (0, 1)
        size = abs(number)
        if size > MARGIN * high and (percent or size / 100 >= low / 2):
            return shifted(number, -2)
        if size / 100 < low / 2 <= size <= MARGIN * high:
            return number
        how = "with its percent sign" if percent else "as a plain number"
        raise UnclearCellError(
            f"could be a percentage or a fraction. Write it {how}, as the study did"
        )


def _date_readings(text: str) -> Readings:
    return (day, day) if (day := serial_date(text)) else date_readings(text)
