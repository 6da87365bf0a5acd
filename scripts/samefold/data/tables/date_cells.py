"""Cells as dates: day numbers, the order of day and month, and what a spreadsheet did to it."""

import datetime as dt
import re
from functools import cached_property

from samefold.data.tables.cells import Way
from samefold.data.tables.dates import (
    Readings,
    date_readings,
    is_stored,
    iso,
    looks_swapped,
    serial_date,
    swapped,
)
from samefold.data.tables.grid import Cell, as_text
from samefold.data.tables.number_cells import NumberCells

FEW = 0.1
"""Up to this share of a column's cells, or one of them, are slips and not a second convention."""

_DATE_NAME = re.compile(r"(?:^|[\W_])date(?:$|[\W_])", re.IGNORECASE)
_FIRST = {True: "day first", False: "month first"}

Dates = dict[Cell, dt.datetime | None]
"""None for a cell that was made a gap."""


class DateCells(NumberCells):
    @cached_property
    def _written_dates(self) -> dict[Cell, Readings]:
        return {word: pair for word in self._others if any(pair := date_readings(word))}

    @cached_property
    def _serials(self) -> dict[Cell, Readings]:
        """The dates of a column that is named for them, but shows a spreadsheet's day numbers."""
        kind = self.options.types
        if kind != "date" and (kind or not _DATE_NAME.search(self.name)):
            return {}
        days: dict[Cell, Readings] = {
            cell: (date, date) for cell in self.counts if (date := serial_date(as_text(cell)))
        }
        dates = self._count([*days, *self._written_dates])
        odd = self.counts.total() - dates - self._count(self._gap_words)
        return days if kind or odd <= max(1, FEW * dates) else {}

    def _dates(self) -> Dates:
        if self._serials:
            message = f"{self.name!r} was read as a spreadsheet's day numbers, and so as dates."
            self._note("reading.day_numbers", message, (), ("types", "date"))
        pairs, told = self._written_dates | self._serials, self.options.day_first
        only = {
            first: [cell for cell, pair in pairs.items() if pair[first] is None] for first in _FIRST
        }
        unsure = [cell for cell, (day, month) in pairs.items() if day and month and day != month]
        first = self._count(only[True]) >= self._count(only[False]) if told is None else told
        dates = {cell: pair[not first] or pair[first] for cell, pair in pairs.items()}
        if told is not None or unsure or (only[first] and not only[not first]):
            self.settled["day_first"] = first

        if only[not first] and (unsure or told is not None):
            return dates | self._two_orders(first, only, unsure, dates)
        if looks_swapped({as_text(cell): pair for cell, pair in pairs.items()}):
            return dates | self._swapped_back(first, only[first], dates)
        if unsure and told is None and only[first]:
            message = (
                f"Dates in {self.name!r} were read {_FIRST[first]}, since "
                f"{self._cells(only[first][:1])} can be nothing else."
            )
            self._note("reading.date_order", message, (), ("day_first", first))
        elif unsure and told is None:
            message = (
                f"In {self.name!r}, {self._cells(unsure, 3)} could have the day or the month "
                "first. Say which. As it is, the day comes first."
            )
            ways = [("day_first", order) for order in _FIRST]
            self._note("unreadable.date_order", message, unsure, *ways)
        return dates

    def _two_orders(
        self, first: bool, only: dict[bool, list[Cell]], unsure: list[Cell], dates: Dates
    ) -> Dates:
        """Some cells contradict the order `first`, be it the config's or that of most cells."""
        contrary, told = only[not first], self.options.day_first is not None
        doubtful = [*unsure, *(contrary if told else ())]
        against = f"{self._cells(contrary, 2)} can only be {_FIRST[not first]}"
        ways: list[Way] = [("stray_text", "missing")]
        if not only[first]:
            message = f"{self.name!r} is said to be {_FIRST[first]}, but {against}."
            ways.insert(0, ("day_first", not first))
        else:
            message = (
                f"{self.name!r} holds dates in both orders, so neither is right for all: "
                f"{against}, and {self._cells(only[first][:1])} only {_FIRST[first]}."
            )
            if self._count(contrary) <= max(1, FEW * self._count(only[first])):
                ways.insert(0, ("replace", {c: iso(d) for c in contrary if (d := dates[c])}))
        count = self._count(doubtful)
        if self.options.stray_text == "missing":
            message += f" The {count} that cannot be trusted were read as gaps."
            self._note("reading.stray_text", message, doubtful)
            self.settled["day_first"] = None
            return dict.fromkeys(doubtful)
        message += (
            f" Write them as 2024-01-31 in the file, or make gaps of the {count} that cannot be "
            f"trusted. As they are, a cell that could be either is {_FIRST[first]}."
        )
        self._note("unreadable.date_order", message, doubtful, *ways)
        return {}

    def _swapped_back(self, first: bool, typed: list[Cell], dates: Dates) -> Dates:
        stored = {c: swapped(d) for c, d in dates.items() if d and is_stored(as_text(c))}
        changed = [cell for cell, date in stored.items() if date != dates[cell]]
        message = (
            f"In {self.name!r}, every date with a day above 12 is text, as is "
            f"{self._cells(typed[:1])}, and all others are stored as dates. So a spreadsheet seems "
            f"to have swapped their day and month, and {self._cells(changed[:1])} to mean "
            f"{iso(stored[changed[0]])}. "
        )
        if self.options.day_first is None:
            message += (
                f"Say that all were typed {_FIRST[first]} to swap them back. As they are, they "
                "stay as stored."
            )
            self._note("unreadable.swapped_dates", message, changed, ("day_first", first))
            return {}
        self._note("reading.date_order", f"{message}They were swapped back.", changed)
        self.settled["swapped"] = True
        return dict(stored)
