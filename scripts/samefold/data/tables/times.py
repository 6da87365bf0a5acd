"""A column as points in time or on a scale, and a config's limits on it."""

import re

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import require_settled
from samefold.core.settings import FILE_COLUMN
from samefold.data.table import Table, indispensable
from samefold.data.tables.dates import date_readings

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
# Spellings that the reader leaves as numbers or text, and what makes each a date that it knows.
_COMPLETED = [
    (r"([12]\d{3})(\d\d)(\d\d)", r"\1-\2-\3", "D"),
    (r"([12]\d{3})", r"\1-01-01", "Y"),
    (r"([12]\d{3})[-/](\d\d?)", r"\1-\2-01", "M"),
    (r"(\d\d?)[-/]([12]\d{3})", r"\2-\1-01", "M"),
    (r"([A-Za-z]{3,9})\.?[ -]([12]\d{3})", r"1 \1 \2", "M"),
    (r"([12]\d{3})[ -]?[Qq]([1-4])", lambda m: f"{m[1]}-{3 * int(m[2]) - 2}-01", "Q"),
    (r"[Qq]([1-4])[ -]?([12]\d{3})", lambda m: f"{m[2]}-{3 * int(m[1]) - 2}-01", "Q"),
]


def ordered_values(table: Table, column: str, key: str) -> pd.Series:
    """A column's numbers or dates, with gaps. A month or a quarter is its first day.

    Yearly files are ordered by the year in their names.
    """
    require_settled(map(indispensable, table.questions([column])))
    cells, kind = table.text[column].where(table.values[column].notna(), ""), table.kind(column)
    if column == FILE_COLUMN:
        years = {name: set(_YEAR.findall(name)) for name in cells.unique()}
        if all(len(own) == 1 for own in years.values()):
            return cells.map({name: float(*own) for name, own in years.items()})
    filled = [cell for cell in cells.unique() if cell]
    if kind == "date":
        return table.values[column]
    if kind == "number" and not all(len(cell) == 8 and _period(cell) for cell in filled):
        return table.values[column]
    periods = {cell: _period(cell) for cell in filled}
    if strays := [cell for cell, period in periods.items() if period is None]:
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
    if (period := _period(str(value))) is None:
        unsure = "could have the day or the month first"
        fault = unsure if any(date_readings(str(value))) else "is no date"
        raise SamefoldError(f"{key}: {value!r} {fault}. Write it as 2018-03-31, 2018-03 or 2018.")
    return period.start_time, period.end_time


def spelled(value: object) -> str:
    """One of `ordered_values`, for a reader."""
    return str(value).removesuffix(" 00:00:00").removesuffix(".0")


def _period(text: str) -> pd.Period | None:
    """None unless there is exactly one way to read it."""
    length = "s" if ":" in text else "D"
    for pattern, completed, own in _COMPLETED:
        if re.fullmatch(pattern, text):
            text, length = re.sub(pattern, completed, text), own  # type: ignore[call-overload]
            break
    dates = set(date_readings(text)) - {None}
    return pd.Period(dates.pop(), length) if len(dates) == 1 else None
