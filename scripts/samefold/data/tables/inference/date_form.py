"""The form of a column of dates: the order of day and month, and what a spreadsheet did to it."""

from collections.abc import Collection

from samefold.data.form import Form
from samefold.data.tables.date_text import iso, swapped, swapped_cells
from samefold.data.tables.grid import Cell
from samefold.data.tables.inference.column import FEW, Column, Way

_FIRST = {True: "day first", False: "month first"}


def date_form(column: Column) -> tuple[Form, Collection[Cell]]:
    """The form, and the cells that it accounts for."""
    if column.day_numbers:
        message = f"{column.name!r} was read as a spreadsheet's day numbers, and so as dates."
        column.note("reading.day_numbers", message, (), ("types", "date"))
    dates, told = column.dates | column.day_numbers, column.options.day_first
    only = {
        first: [cell for cell, pair in dates.items() if pair[first] is None] for first in _FIRST
    }
    unsure = [cell for cell, (day, month) in dates.items() if day and month and day != month]
    first = column.count(only[True]) >= column.count(only[False]) if told is None else told
    settled = told is not None or bool(unsure or (only[first] and not only[not first]))
    changed: list[Cell] = []

    if only[not first] and (unsure or told is not None):
        doubtful = unsure if told is None else unsure + only[not first]
        _note_two_orders(column, first, only, doubtful)
        if column.options.stray_text == "missing":
            return Form(kind="date", gaps=sorted(column.gap_words)), dates.keys() - doubtful
    elif changed := swapped_cells(dates):
        meant = iso(swapped(next(filter(None, dates[changed[0]]))))
        _note_swapped(column, first, only[first][0], changed, meant)
    elif unsure and told is None and only[first]:
        message = (
            f"Dates in {column.name!r} were read {_FIRST[first]}, since "
            f"{column.named(only[first][:1])} can be nothing else."
        )
        column.note("reading.date_order", message, (), ("day_first", first))
    elif unsure and told is None:
        message = (
            f"In {column.name!r}, {column.named(unsure, 3)} could have the day or the month "
            "first. Say which. As it is, the day comes first."
        )
        column.note("unreadable.date_order", message, unsure, *(("day_first", o) for o in _FIRST))
    form = Form(
        kind="date",
        gaps=sorted(column.gap_words),
        day_first=first if settled else None,
        swapped=bool(changed) and told is not None,
        accepted=True,  # until it is answered, a date in the other order is read in that order
    )
    return form, dates


def _note_two_orders(
    column: Column, first: bool, only: dict[bool, list[Cell]], doubtful: list[Cell]
) -> None:
    """Some cells contradict the order `first`, be it the config's or that of most cells."""
    contrary, count = only[not first], column.count(doubtful)
    against = f"{column.named(contrary, 2)} can only be {_FIRST[not first]}"
    ways: list[Way] = [("stray_text", "missing")]
    if not only[first]:
        message = f"{column.name!r} is said to be {_FIRST[first]}, but {against}."
        ways.insert(0, ("day_first", not first))
    else:
        message = (
            f"{column.name!r} holds dates in both orders, so neither is right for all: "
            f"{against}, and {column.named(only[first][:1])} only {_FIRST[first]}."
        )
        if column.count(contrary) <= max(1, FEW * column.count(only[first])):
            corrected = {
                cell: iso(date) for cell in contrary if (date := column.dates[cell][first])
            }
            ways.insert(0, ("replace", corrected))
    if column.options.stray_text == "missing":
        message += f" The {count} that cannot be trusted were read as gaps."
        column.note("reading.stray_text", message, doubtful)
    else:
        message += (
            f" Write them as 2024-01-31 in the file, or make gaps of the {count} that cannot be "
            f"trusted. As they are, a cell that could be either is {_FIRST[first]}."
        )
        column.note("unreadable.date_order", message, doubtful, *ways)


def _note_swapped(
    column: Column, first: bool, typed: Cell, changed: list[Cell], meant: str
) -> None:
    message = (
        f"In {column.name!r}, every date with a day above 12 is text, as is "
        f"{column.named([typed])}, and all others are stored as dates. So a spreadsheet seems "
        f"to have swapped their day and month, and {column.named(changed[:1])} to mean {meant}. "
    )
    if column.options.day_first is None:
        message += (
            f"Say that all were typed {_FIRST[first]} to swap them back. As they are, they "
            "stay as stored."
        )
        column.note("unreadable.swapped_dates", message, changed, ("day_first", first))
    else:
        column.note("reading.date_order", f"{message}They were swapped back.", changed)
