"""New rows, read by the forms of a study's columns."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from samefold.core.errors import SamefoldError
from samefold.core.names import column_key, find_columns
from samefold.core.settings import Reading
from samefold.data.form import Form
from samefold.data.table import Table
from samefold.data.tables.body import REMARK, find_body
from samefold.data.tables.date_text import is_stored, swapped_cells
from samefold.data.tables.gaps import AMONG_WORDS
from samefold.data.tables.grid import Cell, Grid, as_text, located
from samefold.data.tables.header import HEADER_ROWS
from samefold.data.tables.number_text import Number
from samefold.data.tables.table_file import assembled, read_grid
from samefold.data.tables.values import (
    UnclearCellError,
    cell_value,
    dates_of,
    number_of,
    plain_numbers,
    read_as,
    replacer,
)

FAULTS_NAMED = 5
_TEXT = Form(kind="text")


def load_known(
    path: Path, layout: Reading, forms: Mapping[str, Form], needed: Collection[str]
) -> tuple[Table, dict[str, list[str]]]:
    """The table, and its cells as they were typed. Each of `needed` must be there and be clear.

    Of `layout`, only `sheet` and `transposed` count.
    """
    kinds = {name: form.kind for name, form in forms.items()}
    grid = read_grid(path, Reading(sheet=layout.sheet, transposed=layout.transposed, types=kinds))
    names, required = {column_key(name): name for name in forms}, set(needed)

    def name_of(header: str) -> str:
        return header if header in forms else names.get(column_key(header), "")

    def is_data(row: dict[str, Cell]) -> bool:
        used = {n: c for h, c in row.items() if c != "" and (n := name_of(h)) in required}
        if any(KnownColumn(name, forms[name], [cell]).faults for name, cell in used.items()):
            return False
        return bool(used) or not any(REMARK.fullmatch(as_text(cell)) for cell in row.values())

    reading = Reading(header_line=_header_line(grid, needed), transposed=layout.transposed)
    body = find_body(grid, reading, is_data)
    headers = find_columns(list(needed), body.columns, grid.source).values()
    columns = {
        header: KnownColumn(header, forms.get(name_of(header), _TEXT), cells, grid.has_percent)
        for header, cells in body.columns.items()
    }
    _require_clear([columns[header] for header in headers], body.lines, grid.source)
    typed = {header: list(map(as_text, cells)) for header, cells in body.columns.items()}
    return assembled(grid, body, {header: c.read for header, c in columns.items()}), typed


def _header_line(grid: Grid, needed: Collection[str]) -> int | None:
    """The line that has the study's names; 0 if the study had none; None if it takes a search."""
    named = [name for name in needed if not re.fullmatch(r"column \d+", name)]
    keys = set(map(column_key, named or needed))
    for line, row in zip(grid.lines, grid.rows[:HEADER_ROWS], strict=False):
        if keys <= {column_key(as_text(cell)) for cell in row}:
            return line
    return None if named else 0


class KnownColumn:
    """A cell that is not clear is read as a gap, and its row is in `faults`."""

    def __init__(
        self, name: str, form: Form, cells: Sequence[Cell], has_percent: bool = True
    ) -> None:
        self.name, self.form, self.cells = name, form, cells
        self.faults: dict[str, list[int]] = {}
        self.numbers: dict[Cell, Number] = {}
        """Those whose decimal marks may matter."""
        usual = form.kind == "number" and not (form.replace or form.codes or has_percent)
        if usual and form.unit != "%" and (plain := plain_numbers(cells, AMONG_WORDS, form.mark)):
            self.read = plain._replace(form=form)
            return
        replacement, values, text = replacer(form.replace), [], []
        for row, typed in enumerate(cells):
            new = replacement(typed) if form.replace else None
            cell, value = typed if new is None else new, None
            given = isinstance(new, float) and form.kind == "number"
            try:
                value = new if given else cell_value(cell, form, name)
            except UnclearCellError as fault:
                if form.stray_text != "missing" and not form.accepted:
                    self.faults.setdefault(str(fault), []).append(row)
            if form.kind == "number" and value is not None and isinstance(cell, str):
                self.numbers[cell] = number_of(cell, form)
            values.append(value)
            text.append("" if value is None else as_text(cell))
        self.read = read_as(form, values, text)

    def foreign_marks(self) -> set[str]:
        """The decimal marks that some cell shows, and that the study's column did not have."""
        marks = {number.mark for number in self.numbers.values()}
        if not self.form.decimal:
            marks |= {"," for cell, n in self.numbers.items() if n.unsure and "," in str(cell)}
        return marks - {"", *self.form.decimal}

    def doubts(self, foreign_marks: set[str]) -> dict[str, list[int]]:
        """The cells that the study's way of reading fits, but that the rest of the file belies."""
        form = self.form
        if form.kind == "date":
            cells = _out_of_step(self.cells, form)
            fault = (
                "may have had day and month swapped by a spreadsheet. Write all as in 2 Jan 2024"
            )
        else:
            belied = foreign_marks - {form.mark}
            cells = {cell for cell, number in self.numbers.items() if belied and number.unsure}
            fault = (
                "could have a decimal mark or a thousands mark. Write all of the file's numbers "
                f"with {form.mark!r} before decimals"
            )
        rows = [row for row, cell in enumerate(self.cells) if cell in cells] if cells else []
        return {fault: rows} if rows and not form.accepted else {}


def _out_of_step(cells: Sequence[Cell], form: Form) -> set[Cell]:
    """The dates in doubt if a spreadsheet swapped only this file's, or only the study's."""
    dates = {cell: pair for cell in cells if any(pair := dates_of(as_text(cell)))}
    if not form.swapped:
        return set(swapped_cells(dates))
    stored = {cell: day for cell, (day, _) in dates.items() if day and is_stored(cell)}
    late = any(date.day > 12 for date in stored.values())
    return {cell for cell, date in stored.items() if late and date.month != date.day <= 12}


def _require_clear(columns: Sequence[KnownColumn], lines: Sequence[int], source: str) -> None:
    foreign = {mark for column in columns for mark in column.foreign_marks()}
    faults = [
        f"In {column.name!r}, {located(rows, column.cells, lines, source, 3)} {fault}."
        for column in columns
        for fault, rows in (column.faults | column.doubts(foreign)).items()
    ]
    if len(faults) > FAULTS_NAMED:
        faults[FAULTS_NAMED:] = [f"There are {len(faults) - FAULTS_NAMED} more."]
    if faults:
        raise SamefoldError("\n".join(faults))
