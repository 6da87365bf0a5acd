"""The form of a column of numbers: its decimal mark, its unit and its codes for gaps."""

from collections.abc import Collection, Mapping

import numpy as np
from msgspec import structs

from samefold.core.errors import listed, quoted
from samefold.data.form import Form
from samefold.data.tables.gaps import gap_among_numbers, gap_codes
from samefold.data.tables.grid import Cell, as_text
from samefold.data.tables.inference.column import MANY_VALUES, Column, Way
from samefold.data.tables.inference.strays import made_equal
from samefold.data.tables.number_text import POWER, TIME, number_inside, without_mark
from samefold.data.tables.values import ReadColumn


def number_form(column: Column, marks_in_file: set[str]) -> tuple[Form, Collection[Cell]]:
    """The form, and the cells that it accounts for."""
    numbers, told = column.numbers, column.options.decimal
    shown = set(shown_marks(column).values())
    unsure = [str(cell) for cell, number in numbers.items() if number.unsure]
    if "," in shown and not (told or unsure):
        both = " and decimal points" if "." in shown else ""
        message = f"{column.name!r} has decimal commas{both}."
        column.note("reading.decimal_mark", message, (), ("decimal", ","))
    chosen = told or (_decimal_mark(column, unsure, marks_in_file) if unsure else None)
    form = Form(
        kind="number",
        decimal=decimal_marks(chosen, shown, marks_in_file),
        unit=column.unit,
        colons=sorted({str(cell).count(":") for cell, n in numbers.items() if n.notation == TIME}),
        gaps=sorted(column.gap_words),
        stray_text=column.options.stray_text,
    )
    if form.stray_text == "number":
        words = (word for word in column.others if not gap_among_numbers(word))  # as #DIV/0! is
        numbers = numbers | {word: inside for word in words if (inside := number_inside(word))}
    # A cell with the other mark casts doubt on the config's, if any cell depends on it.
    return form, [cell for cell, n in numbers.items() if not (told and unsure) or n.mark in told]


def shown_marks(column: Column) -> dict[Cell, str]:
    """The cells that show their decimal mark beyond doubt."""
    return {cell: number.mark for cell, number in column.numbers.items() if number.mark}


def decimal_marks(chosen: str | None, shown: set[str], in_file: set[str]) -> str:
    """As a `Form` holds them. A column that shows no mark has the file's, if that has one."""
    shown = shown or (in_file if len(in_file) == 1 and not chosen else set())
    return "".join(dict.fromkeys([*(chosen or ""), *sorted(shown, reverse=True)]))


def _decimal_mark(column: Column, unsure: list[str], marks_in_file: set[str]) -> str:
    """The one for cells such as 1,250, noted or asked about."""
    shown = shown_marks(column)
    sure = set(shown.values())
    marks = sure or marks_in_file
    # 1.234 is a decimal unless the file has commas for that, or may have: it uses semicolons,
    # and the column's other numbers are whole.
    with_comma = column.count(cell for cell in shown if shown[cell] == ",")
    mostly = marks == {","} or 2 * with_comma > column.count(shown)
    mark, other = (",", ".") if mostly else (".", ",")
    commas = any("," in word for word in unsure)
    mixed = len(sure) > 1 or (not marks and column.options.semicolons)
    # One slip of a finger must not multiply a whole column by a thousand.
    slips = [str(cell) for cell in shown if other not in str(cell)]
    slipped = column.count(shown) == len(slips) == 1
    ways: list[Way]
    if slipped and sum(other in word for word in unsure) >= MANY_VALUES:
        doubt = f"Only {column.named(slips)} shows which."
        ways = [("replace", {slips[0]: slips[0].replace(mark, other)}), ("decimal", mark)]
    elif len(marks) == 1 or not (commas or (mixed and len(unsure) < len(column.numbers))):
        if mixed or commas or mark == ",":
            message = (
                f"{column.name!r} was read with {mark!r} before decimals, as in {unsure[0]!r}."
            )
            column.note("reading.decimal_mark", message, (), ("decimal", mark))
        return mark
    elif len(sure) > 1:
        doubt = "Its other cells have both marks. Say what these mean, or correct them."
        ways = [
            ("replace", {c: pick(map(column.numbers[c].under, ".,"), key=abs) for c in unsure})
            for pick in (min, max)
        ]
    else:
        doubt = 'Say whether decimals follow a "." or a ",".'
        ways = [("decimal", "."), ("decimal", ",")]
    message = (
        f"In {column.name!r}, {column.named(unsure, 3)} could have a decimal mark or a thousands "
        f"mark. {doubt} As it is, {unsure[0]!r} is {column.numbers[unsure[0]].under(mark):g}."
    )
    column.note("unreadable.decimal_mark", message, unsure, *ways, ("types", "text"))
    return mark


def note_numbers(column: Column, form: Form, values: Mapping[Cell, float]) -> None:
    """Wherever a value is not simply what its cell says."""
    if taken := [word for word in column.others if word in values]:
        message = f"In {column.name!r}, the number was taken from {column.named(taken)}."
        if equal := made_equal(taken, [n for cell, n in values.items() if cell in column.numbers]):
            message += f" {quoted(equal)} can no longer be told from another value."
        column.note("reading.stray_text", message, taken)
    if form.unit:
        scaled = ", and divided by 100" if form.unit == "%" else ""
        message = f"{column.name!r} was read as numbers without their {form.unit!r}{scaled}."
        if bare := [cell for cell in values if column.notations.get(cell) == ""]:
            message += f" That unit was also assumed for {column.named(bare, 3)}."
        finding = column.note("reading.unit", message, (), ("types", "number"))
        finding.details["units"] = {column.name: form.unit}
    if form.colons:
        time = next(cell for cell in values if column.notations.get(cell) == TIME)
        message = f"{column.name!r} was read as times: {time!r} is {values[time]:g}."
        column.note("reading.clock", message, (), ("types", "number"))
    if powers := [w for w in column.words if w in values and "10" in w and POWER.fullmatch(w)]:
        _note_powers(column, powers, values)


def _note_powers(column: Column, powers: list[str], values: Mapping[Cell, float]) -> None:
    word, others = powers[0], [n for cell, n in values.items() if cell != powers[0]] or [0]
    about = f"In {column.name!r}, {column.named(powers, 3)}"
    reading = f"{word!r} is {as_text(values[word])}"
    suits_ten = min(others) / 2 <= 10 <= 2 * max(others) < values[word]
    if len(powers) == 1 and without_mark(word) and suits_ten:
        message = f"{about} could be a power, or 10 with a footnote's mark. As it is, {reading}."
        ways = [("replace", {word: number}) for number in (10, values[word])]
        column.note("unreadable.superscripts", message, powers, *ways)
    else:
        message = f"{about} was read as a power of ten: {reading}."
        column.note("reading.superscripts", message, powers)


def without_gap_codes(column: Column, read: ReadColumn) -> ReadColumn:
    """With codes such as -999 as gaps, as integers if all are, and with the sizes in its form."""
    numbers, text, form = read
    sure, doubtful = gap_codes(numbers) if column.options.gap_codes else ([], [])
    spelled_out = form.unit or form.colons
    sure = [code for code in sure if code not in column.given]
    doubtful = [c for c in doubtful if c not in column.given and not (spelled_out and c > 0)]
    for codes in filter(None, (doubtful, sure)):
        cells = {column.cells[row] for row in np.flatnonzero(np.isin(numbers, codes)).tolist()}
        others = numbers[~np.isin(numbers, sure + doubtful) & ~np.isnan(numbers)]
        span = f"runs from {others.min():g} to {others.max():g}" if len(others) else "is empty"
        message = f"{column.name!r} {span}, apart from {column.named(cells, 3)}. "
        ways = column.as_gaps([*form.gaps, *codes]), ("replace", {str(c): c for c in codes})
        if codes is sure:
            message += "That was read as a code for a gap. If it is none, replace it by itself."
            column.note("missing.gap_code", message, cells, *ways)
        else:
            message += f"Is {listed(codes)} a code for a gap? As it is, it is a measurement."
            finding = column.note("unreadable.gap_code", message, cells, *ways)
            finding.details.update(column.taken_as("measurements", sorted(cells, key=str)))
    if sure:
        numbers = np.where(marked := np.isin(numbers, sure), np.nan, numbers)
        text = ["" if gap else cell for gap, cell in zip(marked, text, strict=True)]
    low, high = float(np.fmin.reduce(abs(numbers))), float(np.fmax.reduce(abs(numbers)))
    form = structs.replace(form, codes=sure, sizes=None if np.isnan(high) else (low, high))
    whole = numbers[0] % 1 == 0 and high < 2**53 and (numbers == np.rint(numbers)).all()
    return ReadColumn(numbers.astype(np.int64) if whole else numbers, text, form)
