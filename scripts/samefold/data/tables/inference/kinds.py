"""Deciding whether a column holds numbers, dates or text, and reading it as that."""

from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import structs

from samefold.core.errors import quoted
from samefold.core.names import folded
from samefold.data.form import Form
from samefold.data.tables.gaps import AMONG_WORDS, UNDETECTED, gap_among_words, na_is_a_category
from samefold.data.tables.grid import Cell, as_text
from samefold.data.tables.inference.column import MANY_VALUES, Column
from samefold.data.tables.inference.date_form import date_form
from samefold.data.tables.inference.number_form import (
    decimal_marks,
    note_numbers,
    number_form,
    shown_marks,
    without_gap_codes,
)
from samefold.data.tables.inference.strays import note_strays
from samefold.data.tables.number_text import (
    RANGE,
    TIME,
    almost_a_number,
    has_codes,
    split_unit,
    value_of,
)
from samefold.data.tables.values import ReadColumn, cell_value, plain_numbers, read_as

LEAST_NUMBERS = 0.7
"""With this share of numbers, or of dates, a column's other cells are strays and not categories."""


def read_columns(columns: Sequence[Column]) -> dict[str, ReadColumn]:
    """Those of one file, since one column's decimal mark may settle another's."""
    plain = {column: read for column in columns if (read := _plain(column))}
    kinds = {column: _kind(column) for column in columns if column not in plain}
    marks = {mark for read in plain.values() for mark in read.form.decimal}
    marks.update(*(shown_marks(c).values() for c, kind in kinds.items() if kind == "number"))
    for column, read in plain.items():
        decimal = decimal_marks(column.options.decimal, set(read.form.decimal), marks)
        plain[column] = read._replace(form=structs.replace(read.form, decimal=decimal))
    return {
        c.name: _completed(c, plain.get(c) or _cell_by_cell(c, kinds[c], marks)) for c in columns
    }


def _plain(column: Column) -> ReadColumn | None:
    options = column.options
    other = options.types not in (None, "number") or column.stored_as is not float
    if other or column.day_numbers or _merged(column):
        return None
    gaps = AMONG_WORDS if options.missing is None else frozenset()
    return plain_numbers(column.cells, gaps, options.decimal or ".")


def _cell_by_cell(column: Column, kind: str, marks_in_file: set[str]) -> ReadColumn:
    """Infer a form, and apply it to the cells that it accounts for."""
    cells: Collection[Cell]
    if kind == "number":
        form, cells = number_form(column, marks_in_file)
    elif kind == "date":
        form, cells = date_form(column)
    else:
        form, cells = _text_form(column)
    gaps = set(form.gaps)
    meaning = {cell: cell_value(cell, form, column.name) for cell in cells}
    if kind == "number":
        note_numbers(column, form, meaning)
        note_strays(column, kind, meaning)
        _note_codes_as_numbers(column)
    elif kind == "date":
        note_strays(column, kind, column.dates | column.day_numbers)
    text = ["" if cell in gaps else as_text(cell) for cell in column.cells]
    return read_as(form, [meaning.get(cell) for cell in column.cells], text)


def _completed(column: Column, read: ReadColumn) -> ReadColumn:
    """With all that new rows will need in its form."""
    form, options = read.form, column.options
    _note_gaps(column, form)
    changes = dict(column.changes)
    for old, new in column.changes.items():
        if isinstance(new, float):  # a form holds it on the scale of the values
            changes[old] = cell_value(new, form, column.name) if form.unit == "%" else float(new)
    if form.kind == "number":
        read = without_gap_codes(column, read)
    form = structs.replace(
        read.form, replace=changes, stray_text=options.stray_text, accepted=options.accepted
    )
    return read._replace(form=form)


def _kind(column: Column) -> str:
    if column.day_numbers or column.options.types:
        return column.options.types or "date"
    numbers, others = column.numbers, column.others
    total = column.counts.total() - column.count(column.gap_words)
    if column.count(column.dates) >= LEAST_NUMBERS * total > 0:
        return "date"
    if not numbers or _merged(column) or _levels(column) or _holds_codes(column):
        return "text"
    if column.notation == TIME and len(numbers) < MANY_VALUES:
        return "text"  # a few such as 50:50 and 1:20 are more often ratios than times
    whole, exact = all(as_text(cell).isdecimal() for cell in numbers), column.count(numbers)
    if column.count(word for word in others if RANGE.fullmatch(word)) > exact:
        return "text"  # bands, such as of age
    words = [word for word in others if not almost_a_number(word) and value_of(word) == word]
    # A few words that recur among measurements mark their gaps, however many.
    many = len(numbers) >= (MANY_VALUES if len(others) > 1 else MANY_VALUES // 2)
    measured = many or (not whole and len(numbers) > max(1, exact / 2))
    marked = measured and len(words) <= 3 and all(len(word) > 2 or not whole for word in words)
    marked = marked and column.count(others) > len(others)
    return "number" if marked or total - column.count(words) >= LEAST_NUMBERS * total else "text"


def _merged(column: Column) -> list[str]:
    """What the file stores as text, and would be lost as numbers: 1.1 and 1.10."""
    if not column.options.stored_as_text or column.options.types:
        return []
    values = {word: value_of(word) for word in column.words}
    counts = Counter(values.values())
    return [word for word, value in values.items() if counts[value] > 1]


def _levels(column: Column) -> list[str]:
    """The words that make categories of a few numbers: None, 1, 2, or 5 mg, 10 mg, placebo."""
    if column.unit and len(column.numbers) < MANY_VALUES:
        plain = (word for word in column.others if value_of(word) == word)
        return [word for word in plain if split_unit(word)[1] or not almost_a_number(word)]
    few = len(column.numbers) < 5 and all(len(as_text(cell)) == 1 for cell in column.numbers)
    return [word for word in column.gap_words if word.casefold() == "none"] if few else []


def _holds_codes(column: Column) -> bool:
    """007, 012 and 100 are codes. An 08 among ages is a slip."""
    cells = list(map(as_text, column.numbers))
    if not all(map(str.isdecimal, cells)):
        return False
    codes = list(filter(has_codes, column.words))
    padded = len(codes) > 1 and len(codes[0]) > 2 and len(set(map(len, cells))) == 1
    return padded or column.count(codes) > (1 - LEAST_NUMBERS) * column.count(column.numbers)


def _text_form(column: Column) -> tuple[Form, Collection[Cell]]:
    if not column.options.types:
        _note_numbers_among_text(column)
    usual = set(filter(gap_among_words, column.words))
    gaps = usual if column.options.missing is None else set()
    if "NA" in gaps and na_is_a_category(set(column.words) - gaps, has_blanks="" in column.cells):
        gaps = gaps - {"NA"}
        message = f"In {column.name!r}, 'NA' was kept as a category. It can be made a gap."
        column.note("reading.na_category", message, ["NA"], column.as_gaps([*sorted(gaps), "NA"]))
    return Form(kind="text", gaps=sorted(gaps), categories=sorted(usual - gaps)), column.counts


def _note_numbers_among_text(column: Column) -> None:
    """Wherever a few cells are all that keeps a column from being numbers or dates."""
    like = max(column.numbers.keys(), column.dates.keys(), key=column.count)
    about, count = f"{column.name!r} was read as text", column.count(like)
    odd = [word for word in dict.fromkeys(column.others + _levels(column)) if word not in like]
    if merged := _merged(column):
        message = f"{about}, as the file stores it: {column.named(merged, 4)} would be equal "
        column.note("reading.numbers_as_text", f"{message}numbers.", (), ("types", "text"))
    elif (codes := list(filter(has_codes, column.words))) and _holds_codes(column):
        if not odd and column.count(codes) <= max(1, count / 2):
            message = f"{about}, since {column.named(codes, 3)} looks like a code."
            column.note("reading.numbers_as_text", message, (), ("types", "number"))
    elif column.notation == TIME and not odd:
        message = f"{about}. If cells such as {next(iter(like))!r} are times, say so."
        column.note("reading.numbers_as_text", message, (), ("types", "number"))
    elif like and 0 < column.count(odd) <= max(1, (1 - LEAST_NUMBERS) * count):
        message = f"{about} only for {column.named(odd, 4)}. That can be made a gap."
        as_gaps = column.as_gaps(sorted({*column.gap_words, *odd}))
        column.note("reading.numbers_as_text", message, odd, as_gaps)
    elif odd:
        nearly = sum(bool(almost_a_number(word) or split_unit(word)[1]) for word in odd)
        many = max(min(MANY_VALUES, len(column.cells)), len(column.words) / 2)
        if nearly + len(column.numbers) >= many:
            message = (
                f"{column.name!r} has many numbers, but is text for its {quoted(odd, 4)}. If "
                "it is a measurement, give it plain numbers in one unit."
            )
            column.note("reading.numbers_as_text", message)


def _note_codes_as_numbers(column: Column) -> None:
    if not column.options.types and (codes := list(filter(has_codes, column.words))):
        message = (
            f"{column.name!r} was read as numbers, though {column.named(codes, 3)} looks "
            "like a code. If all its cells are codes, say so."
        )
        column.note("reading.leading_zeros", message, codes, ("types", "text"))


def _note_gaps(column: Column, form: Form) -> None:
    words = form.gaps if form.kind == "number" else []
    undetected = [word for word in words if folded(word) in UNDETECTED]
    confirmed = ("missing", form.gaps)
    if others := [word for word in form.gaps if word not in undetected]:
        message = f"In {column.name!r}, {quoted(others)} was read as a gap."
        column.note("reading.gap_words", message, others, confirmed)
    if undetected:
        message = (
            f"In {column.name!r}, {quoted(undetected)} was read as a gap. If it means that none "
            "was detected, give it a value."
        )
        zeros = ("replace", dict.fromkeys(undetected, 0))
        finding = column.note("reading.gap_words", message, undetected, confirmed, zeros)
        finding.details["undetected"] = undetected
