"""Dates written as text."""

import datetime as dt
import re
from collections.abc import Mapping

import pandas as pd

from samefold.data.tables.grid import Cell, as_text

Readings = tuple[dt.datetime | None, dt.datetime | None]
"""The date if the day comes first, and if the month does. Only `01/02/2024` forms differ."""

# pandas makes a date of almost anything, such as `12 h`, so it is shown only these shapes.
_MONTH = r"(?i:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?)"
_CLOCK = r"(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?"
_YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)[-/.](\d{{4}})({_CLOCK})")
_ONE_ORDER = re.compile(
    rf"(?:\d{{4}}[-/.]\d\d?[-/.]\d\d?|(?:\d\d?[ -]{_MONTH}[ -]|{_MONTH} \d\d?,? )\d{{4}}){_CLOCK}"
)
_PERIOD = re.compile(
    rf"[12]\d{{3}}(?:\d{{4}}|[-/]\d\d?|Q[1-4])?|(?:\d\d?[-/]|{_MONTH}[ -])[12]\d{{3}}"
)
_QUARTER = re.compile(r"(\d*)[ -]?[Qq]([1-4])[ -]?(\d*)")


def date_readings(text: str) -> Readings:
    if match := _YEAR_LAST.fullmatch(text):
        first, mark, second, year, clock = match.groups()
        day_first = _date(f"{year}-{second}-{first}{clock}")
        return day_first, day_first if mark == "." else _date(f"{year}-{first}-{second}{clock}")
    date = _date(re.sub(_MONTH, r"\1", text)) if _ONE_ORDER.fullmatch(text) else None
    return date, date


def _date(text: str) -> dt.datetime | None:
    """In local time, to the second."""
    try:
        return dt.datetime(*pd.Timestamp(text).timetuple()[:6])
    except ValueError:
        return None


def period(text: str) -> pd.Period | None:
    """A year, a quarter, a month, a day or a second; None unless it can be read in one way only."""
    if len(dates := set(date_readings(text)) - {None}) == 1:
        return pd.Period(dates.pop(), "s" if ":" in text else "D")
    text = _QUARTER.sub(r"\1\3Q\2", re.sub(_MONTH, r"\1", text))
    try:
        return pd.Period(text) if _PERIOD.fullmatch(text) else None
    except ValueError:
        return None


def serial_date(text: str) -> dt.datetime | None:
    """The date that a spreadsheet means by a day number, if it is between 1954 and 2064."""
    if re.fullmatch(r"[2-5]\d{4}(?:\.\d+)?", text):
        return dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(float(text) * 86_400))
    return None


def swapped_cells(dates: Mapping[Cell, Readings]) -> list[Cell]:
    """Those that a spreadsheet of the other order seems to have changed.

    It makes 2 January of 01/02/2024, stored year first, and leaves 13/02/2024 as text.
    """
    stored = {cell: day for cell, (day, _) in dates.items() if day and is_stored(cell)}
    typed = [pair for cell, pair in dates.items() if not is_stored(cell)]
    orders = {(day is None, month is None) for day, month in typed}
    monthly = all(date.day == 1 for date in stored.values()) and len(typed) < len(stored)
    late = any(date.day > 12 for date in stored.values())
    if late or monthly or orders not in ({(True, False)}, {(False, True)}):
        return []
    return [cell for cell, date in stored.items() if date.day != date.month]


def is_stored(cell: Cell) -> bool:
    """Whether a date is as a spreadsheet gives it: year first, or a day number."""
    return as_text(cell)[:4].isdecimal()


def swapped(date: dt.datetime) -> dt.datetime:
    return date.replace(month=date.day, day=date.month)


def iso(date: dt.datetime) -> str:
    return str(date).removesuffix(" 00:00:00")
