"""From a cell to its value, by its column's `Form`. No value depends on another cell."""

import datetime as dt
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from samefold.data.form import MARGIN, Form, shifted
from samefold.data.tables.date_text import (
    Readings,
    date_readings,
    is_stored,
    iso,
    serial_date,
    swapped,
)
from samefold.data.tables.gaps import gap_among_numbers, gap_among_words
from samefold.data.tables.grid import Cell, Percent, as_text
from samefold.data.tables.number_text import (
    TIME,
    Number,
    cell_number,
    has_codes,
    has_sure_point,
    number_inside,
    value_of,
)

LARGEST_FRACTION = 2
"""A column of plain numbers above this holds no fractions, so 80% is 80 there."""
_YEAR_FIRST = "Write it as in 2024-01-31"


class UnclearCellError(Exception):
    """Holds the end of a sentence about the cell."""


class ReadColumn(NamedTuple):
    values: Any
    text: Sequence[str]
    """With "" for a gap."""
    form: Form


def read_as(form: Form, values: Sequence[Any], text: Sequence[str]) -> ReadColumn:
    """Values, with None for a gap, as a table holds them. The text of dates is year first."""
    if form.kind == "date":
        text = [iso(date) if date else cell for date, cell in zip(values, text, strict=True)]
        return ReadColumn(pd.Series(values, dtype="datetime64[s]"), text, form)
    if form.kind == "text":
        return ReadColumn(pd.Series([np.nan if v is None else v for v in values]), text, form)
    return ReadColumn(np.array(values, dtype=float), text, form)


def plain_numbers(cells: Sequence[Cell], gaps: frozenset[str], mark: str) -> ReadColumn | None:
    """The usual column, read quickly: numbers that can be read in only one way, and these gaps."""
    text: Sequence[Any] = cells
    try:
        written = "\n".join(text)
    except TypeError:  # some were stored as numbers
        text = tuple(map(as_text, cells))
        written = "\n".join(cell for cell in cells if isinstance(cell, str))
    point = "." in written
    if "_" in written or (point and (mark == "," or not has_sure_point(written))):
        return None
    if found := gaps.intersection(text):
        text = tuple(map(dict.fromkeys(found, "").get, text, text))
    blanks = 0 if all(text) else text.count("")
    numbers: Any = map({"": "nan"}.get, text, text) if blanks else cells
    try:
        values = np.fromiter(map(float, numbers), float, len(cells))
    except ValueError:
        return None
    filled = np.isfinite(values).sum()
    if filled + blanks < len(cells) or (found and not filled) or has_codes(written):
        return None
    form = Form(kind="number", decimal="." if point else "", gaps=sorted(found))
    return ReadColumn(values, text, form)


def replacer(changes: Mapping[str, Cell]) -> Callable[[Cell], Cell | None]:
    """Gives what replaces a cell, if anything does. -999 in a config is also a file's -999.0."""
    by_value = {
        value_of(old): new for old, new in changes.items() if old.isascii() and "," not in old
    }
    return lambda cell: changes.get(as_text(cell), by_value.get(value_of(as_text(cell))))


def cell_value(cell: Cell, form: Form, name: str) -> Any:
    """What a cell of the column `name` means, once replaced; None for a gap."""
    text = as_text(cell)
    if form.kind == "text":
        return None if not text or (gap_among_words(text) and text not in form.categories) else text
    if not text or (isinstance(cell, str) and gap_among_numbers(text)):
        return None
    if form.kind == "date":
        return _date(text, form)
    number = _number(cell, form, name)
    return None if number in form.codes else number


def dates_of(text: str) -> Readings:
    """In a column of dates, where a number is a spreadsheet's count of days."""
    return (day, day) if (day := serial_date(text)) else date_readings(text)


def _date(text: str, form: Form) -> dt.datetime | None:
    (day, month), first = dates_of(text), form.day_first
    if day == month:
        if day is None:
            raise UnclearCellError(f"is no date. {_YEAR_FIRST}, or leave it blank")
        return swapped(day) if form.swapped and is_stored(text) and day.day <= 12 else day
    if first is None and day and month:
        raise UnclearCellError(f"could have the day or the month first. {_YEAR_FIRST}")
    date = day if first else month
    if date is None and first is not None and not form.accepted:
        order = "day" if first else "month"
        raise UnclearCellError(f"is not {order} first, as the study's dates were. {_YEAR_FIRST}")
    return date or day or month


def number_of(cell: Cell, form: Form) -> Number:
    """Before its decimal mark and its scale are settled."""
    number = cell_number(cell)
    if number is None and form.stray_text == "number" and (inside := number_inside(str(cell))):
        return inside._replace(notation=form.unit)
    if number is None or (number.notation == TIME and str(cell).count(":") not in form.colons):
        held = "a time such as the study's" if form.colons else "a number"
        raise UnclearCellError(f"is not {held}. Correct it, or leave it blank")
    strays_are_gaps = form.stray_text == "missing" or form.accepted
    if strays_are_gaps and number.notation not in ("", "%", TIME, form.unit):
        raise UnclearCellError("is in another unit")
    return number


def _number(cell: Cell, form: Form, name: str) -> float:
    """Where only the cell or only the column has a percent sign, the column's sizes tell."""
    written, percent = number_of(cell, form), form.unit == "%"
    number = written.under(form.mark)
    if not form.sizes:  # as on the first read, when the unit holds for every cell
        return shifted(number, -2) if percent and not isinstance(cell, Percent) else float(number)
    (low, high), size = form.sizes, abs(number)
    in_points = not percent and ("%" in name or high > LARGEST_FRACTION)
    if isinstance(cell, Percent):
        return shifted(number, 2) if in_points else float(number)
    if number == 0 or number in form.codes or in_points or "%" not in (form.unit, written.notation):
        return number
    if percent and written.notation:
        return shifted(number, -2)
    if size > MARGIN * high and (percent or size / 100 >= low / 2):
        return shifted(number, -2)
    if size / 100 < low / 2 <= size <= MARGIN * high:
        return number
    how = "with its percent sign" if percent else "as a plain number"
    raise UnclearCellError(f"could be a percentage or a fraction. Write it {how}, as the study did")
