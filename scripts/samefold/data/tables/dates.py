"""Dates written as text."""

import datetime as dt
import re
from collections.abc import Mapping

Readings = tuple[dt.datetime | None, dt.datetime | None]

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_TIME = r"(?:[T ](?P<clock>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)(?:Z|[+-]\d\d:?\d\d)?)?"
_FORMS = [
    re.compile(form + _TIME)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<day>\d\d?)[ -](?P<month>[A-Za-z]{3,9})\.?[ -](?P<year>\d{4})",
        r"(?P<month>[A-Za-z]{3,9})\.? (?P<day>\d\d?),? (?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/](?P<year>\d{4})",
    )
]


def date_readings(text: str) -> Readings:
    """The date if the day comes first, and if the month does. Only `01/02/2024` forms differ."""
    for form in _FORMS:
        if match := form.fullmatch(text):
            parts = match.groupdict()
            year, clock = parts["year"], parts["clock"]
            if "first" in parts:
                first, second = parts["first"], parts["second"]
                return _date(year, second, first, clock), _date(year, first, second, clock)
            date = _date(year, parts["month"], parts["day"], clock)
            return date, date
    return None, None


def serial_date(text: str) -> dt.datetime | None:
    """The date that a spreadsheet means by a day number, if it is between 1954 and 2064."""
    if re.fullmatch(r"[2-5]\d{4}(?:\.\d+)?", text):
        return dt.datetime(1899, 12, 30) + dt.timedelta(seconds=round(float(text) * 86_400))
    return None


def looks_swapped(dates: Mapping[str, Readings]) -> bool:
    """Whether a spreadsheet of the other order seems to have converted the cells that it could.

    It makes 2 January of 01/02/2024, stored year first, and leaves 13/02/2024 as text.
    """
    stored = [day for cell, (day, _) in dates.items() if day and is_stored(cell)]
    typed = [pair for cell, pair in dates.items() if not is_stored(cell)]
    monthly = all(date.day == 1 for date in stored) and len(typed) < len(stored)
    return (
        {(day is None, month is None) for day, month in typed} in ({(True, False)}, {(False, True)})
        and all(date.day <= 12 for date in stored)
        and any(date.day != date.month for date in stored)
        and not monthly
    )


def is_stored(cell: str) -> bool:
    """Whether a date is as a spreadsheet gives it: year first, or a day number."""
    return cell[:4].isdecimal()


def swapped(date: dt.datetime) -> dt.datetime:
    return date.replace(month=date.day, day=date.month)


def iso(date: dt.datetime) -> str:
    return str(date).removesuffix(" 00:00:00")


def _date(year: str, month: str, day: str, clock: str | None) -> dt.datetime | None:
    try:
        number = int(month) if month.isdecimal() else _MONTHS.index(month[:3].lower()) + 1
        hour, minute, second = [*(int(float(part)) for part in (clock or "0:0").split(":")), 0][:3]
        return dt.datetime(int(year), number, int(day), hour, minute, second)
    except ValueError:
        return None
