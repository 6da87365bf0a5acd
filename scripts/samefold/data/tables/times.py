"""A column as points in time or on a scale, and a config's limits on it."""

import re

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import require_settled
from samefold.core.settings import FILE_COLUMN
from samefold.data.table import Table, indispensable
from samefold.data.tables.date_text import date_readings, period

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_MONTH = "0?[1-9]|1[0-2]"
_MONTH_YEAR = re.compile(rf"(?P<month>{_MONTH})\.(?P<year>(?:19|20)\d\d?)")
"""A sheet that stores it as a number drops the year's last zero."""
_YEAR_MONTH = re.compile(rf"(?P<year>(?:19|20)\d\d)\.(?P<month>{_MONTH})")
_DAY_MONTH = re.compile(rf"(?:[0-2]?\d|3[01])\.(?:{_MONTH})")


def ordered_values(table: Table, column: str, key: str) -> pd.Series:
    """A column's numbers or dates, with gaps. A month or a quarter is its first day.

    Yearly files are ordered by the year in their names.
    """
    require_settled(map(indispensable, table.questions([column])))
    cells, kind = table.text[column].where(table.values[column].notna(), ""), table.kind(column)
    if column == FILE_COLUMN:
        years = {name: set(_YEAR.findall(name)) for name in cells.unique()}
        if all(len(found) == 1 for found in years.values()):
            return cells.map({name: float(*found) for name, found in years.items()})
    filled = [cell for cell in cells.unique() if cell]
    if kind == "number" and (months := _months(filled)):
        return pd.to_datetime(cells.map(months))
    compact = (len(cell) == 8 and period(cell) for cell in filled)  # as 20180331 is
    if kind == "date" or (kind == "number" and not all(compact)):
        return table.values[column]
    periods = {cell: period(cell) for cell in filled}
    if strays := [cell for cell in periods if periods[cell] is None]:
        raise SamefoldError(
            f"{key}: {column!r} must hold numbers or dates, but has {quoted(strays, 3)} on "
            f"{table.locate(np.flatnonzero(cells.isin(strays[:3])))}. Write a date with its whole "
            "year first, as in 2018-03-31 or 2018-03."
        )
    return pd.to_datetime(cells.map({cell: p.start_time for cell, p in periods.items() if p}))


def _months(cells: list[str]) -> dict[str, str]:
    """Of cells such as 01.2019 or 2021.10, if their order as decimals would be another."""
    for form in (_MONTH_YEAR, _YEAR_MONTH):
        if all(found := [form.fullmatch(cell) for cell in cells]):
            months = {m[0]: f"{m['year']:0<4}-{m['month']:0>2}" for m in found if m}
            in_order = sorted(cells, key=float) == sorted(cells, key=months.__getitem__)
            alike = len(set(map(float, cells))) < len(cells)
            # Stored as numbers, 2021.10 is 2021.1, and among 2021.09 and 2021.11 it is in order.
            is_padded = form is _YEAR_MONTH and any(".0" in cell for cell in cells)
            return {} if is_padded or (in_order and not alike) else months
    return {}


def require_one_order(table: Table, column: str, key: str) -> None:
    """Refuse decimals that may be dates, and that do not say which."""
    cells = [cell for cell in table.text[column].unique() if cell]
    if table.kind(column) != "number" or not all(re.fullmatch(r"\d+\.\d\d?", c) for c in cells):
        return
    ends = {cell.partition(".")[2] for cell in cells}
    if all(map(_YEAR_MONTH.fullmatch, cells)):
        is_open = "1" in ends and "10" not in ends and ends & {"11", "12"} and _months(cells)
        fault = "January and October may both be .1" if is_open else ""
    else:
        is_day = all(map(_DAY_MONTH.fullmatch, cells)) and max(map(len, ends)) > 1
        is_padded = any(re.match(r"0\d", cell) for cell in cells)
        fault = "they may be dates without a whole year" if is_day or is_padded else ""
    if fault and len(ends) > 1:
        raise SamefoldError(
            f"{key}: {column!r} has {quoted(cells, 3)}, and {fault}. Write a date with its whole "
            "year first, as in 2018-03-31 or 2018-03, or a number with three decimals."
        )


def limits(value: object, values: pd.Series, key: str) -> tuple[object, object]:
    """The first and the last that a config's `value` stands for. Among dates, 2018 is a year."""
    if values.dtype.kind != "M":
        if np.isnan(number := pd.to_numeric(value, errors="coerce")):
            raise SamefoldError(f"{key}: {values.name!r} holds numbers, and {value!r} is none.")
        return number, number
    if (span := period(str(value))) is None:
        unsure = "could have the day or the month first"
        fault = unsure if any(date_readings(str(value))) else "is no date"
        raise SamefoldError(f"{key}: {value!r} {fault}. Write it as 2018-03-31, 2018-03 or 2018.")
    return span.start_time, span.end_time


def spelled(value: object) -> str:
    """One of `ordered_values`, for a reader."""
    return str(value).removesuffix(" 00:00:00").removesuffix(".0")
