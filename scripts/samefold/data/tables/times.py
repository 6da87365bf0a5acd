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
