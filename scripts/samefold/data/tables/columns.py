"""Deciding whether a column holds numbers, dates or text, and reading it as that."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import quoted
from samefold.core.names import folded
from samefold.data.form import Form
from samefold.data.tables.date_cells import DateCells
from samefold.data.tables.dates import iso
from samefold.data.tables.gaps import AMONG_WORDS, UNDETECTED, gap_among_words, gaps_among_words
from samefold.data.tables.grid import Cell, as_text
from samefold.data.tables.number_cells import MANY_VALUES
from samefold.data.tables.number_text import (
    RANGE,
    almost_a_number,
    has_codes,
    plain_numbers,
    split_unit,
    value_of,
)
from samefold.data.tables.options import Options
from samefold.data.tables.strays import advise

LEAST_NUMBERS = 0.7
"""With this share of numbers, or of dates, a column's other cells are strays and not categories."""


class Column(DateCells):
    """One column's cells. `decimal_marks` can be asked before `read`, to settle other columns."""

    def __init__(
        self, name: str, cells: Sequence[Cell], lines: Sequence[int], source: str, options: Options
    ) -> None:
        super().__init__(name, cells, lines, source, options)
        self._plain = None
        if options.types in (None, "number") and not (self._serials or self._merged):
            usual_gaps = AMONG_WORDS if options.missing is None else frozenset()
            self._plain = plain_numbers(self.cells, usual_gaps, options.decimal)
        if options.shown_as_percent and self._plain is not None and self._others:
            self._plain = None

    @cached_property
    def decimal_marks(self) -> set[str]:
        if self._plain is not None:
            return self._plain.marks
        return set(self._sure_marks.values()) if self._kind == "number" else set()

    def read(self, marks_in_file: set[str]) -> tuple[Any, Sequence[str], Form]:
        """The values, the cells as text with "" for a gap, and how they were read."""
        kind = "number" if self._plain is not None else self._kind
        meaning: Mapping[Cell, Any] = {}
        if self._plain is not None:
            gaps = self._plain.gaps
            self._settle_marks(self._plain.marks, marks_in_file, self.options.decimal)
            if self.options.shown_as_percent:
                self._report_unit("%")
        elif kind == "text":
            self._report_numbers_among_text()
            gaps = self._text_gaps()
            meaning = {cell: as_text(cell) for cell in self.counts if cell not in gaps}
        else:
            gaps = self._gap_words
            meaning = self._dates() if kind == "date" else self._chosen(marks_in_file)
            self._report_strays(meaning)
            self._report_codes_as_numbers()
        if gaps:
            self._report_gaps(gaps, among_numbers=kind == "number")

        values: Any
        if self._plain is not None:
            values, text = self._plain.values, self._plain.text
        else:
            text = ["" if cell in gaps else as_text(cell) for cell in self.cells]
            values, text = as_kind(kind, [meaning.get(cell) for cell in self.cells], text)
        if kind == "number":
            values, text = self._finished(values, text, gaps)
        changes = {
            old: self._scaled(new, new) if isinstance(new, float) else new
            for old, new in self.changes.items()
        }
        told = {"stray_text": self.options.stray_text, "accepted": self.options.accepted}
        self.settled |= told | {"kind": kind, "gaps": sorted(gaps), "replace": changes}
        return values, text, Form(**self.settled)

    @cached_property
    def _merged(self) -> list[str]:
        """What the file stores as text, and would be lost as numbers: 1.1 and 1.10."""
        if not self.options.stored_as_text or self.options.types:
            return []
        values = {word: value_of(word) for word in self.words}
        counts = Counter(values.values())
        return [word for word, value in values.items() if counts[value] > 1]

    @cached_property
    def _codes(self) -> list[str]:
        return [word for word in self.words if has_codes(word)]

    @cached_property
    def _holds_codes(self) -> bool:
        """007, 012 and 100 are codes. An 08 among ages is a slip."""
        codes, cells = self._codes, list(map(as_text, self._numbers))
        padded = len(codes) > 1 and len(codes[0]) > 2 and len(set(map(len, cells))) == 1
        common = self._count(codes) > (1 - LEAST_NUMBERS) * self._count(self._numbers)
        return all(map(str.isdecimal, cells)) and (padded or common)

    @cached_property
    def _levels(self) -> list[str]:
        """The words that make categories of a few numbers: None, 1, 2, or 5 mg, 10 mg, placebo."""
        if self._unit and len(self._numbers) < MANY_VALUES:
            plain = (word for word in self._others if value_of(word) == word)
            return [word for word in plain if split_unit(word)[1] or not almost_a_number(word)]
        digits = [as_text(cell) for cell in self._numbers]
        few = len(digits) < 5 and all(len(cell) == 1 for cell in digits)
        return [word for word in self._gap_words if word.casefold() == "none"] if few else []

    @cached_property
    def _kind(self) -> str:
        if self._serials or self.options.types:
            return self.options.types or "date"
        numbers, others = self._numbers, self._others
        total = self.counts.total() - self._count(self._gap_words)
        if self._count(self._written_dates) >= LEAST_NUMBERS * total > 0:
            return "date"
        if not numbers or self._merged or self._levels or self._holds_codes:
            return "text"
        if self._clock and len(numbers) < MANY_VALUES:
            return "text"  # a few such as 50:50 and 1:20 are more often ratios than times
        whole, exact = all(as_text(cell).isdecimal() for cell in numbers), self._count(numbers)
        if self._count(word for word in others if RANGE.fullmatch(word)) > exact:
            return "text"  # bands, such as of age
        words = [word for word in others if not almost_a_number(word) and value_of(word) == word]
        # A few words that recur among measurements mark their gaps, however many.
        many = len(numbers) >= (MANY_VALUES if len(others) > 1 else MANY_VALUES // 2)
        measured = many or (not whole and len(numbers) > max(1, exact / 2))
        marked = measured and len(words) <= 3 and all(len(word) > 2 or not whole for word in words)
        marked = marked and self._count(others) > len(others)
        return "number" if marked or total - self._count(words) >= LEAST_NUMBERS * total else "text"

    def _rows(self, which: Collection[Any]) -> list[int]:
        if self._plain is not None and which is self._plain.gaps:
            return self._plain.gap_rows
        return super()._rows(which)

    def _report_numbers_among_text(self) -> None:
        """Wherever a few cells are all that keeps a column from being numbers or dates."""
        like = max(self._numbers.keys(), self._written_dates.keys(), key=self._count)
        if self.options.types:
            return
        about, count = f"{self.name!r} was read as text", self._count(like)
        odd = [word for word in dict.fromkeys(self._others + self._levels) if word not in like]
        if self._merged:
            message = f"{about}, as the file stores it: {self._cells(self._merged, 4)} would be "
            self._note("reading.numbers_as_text", f"{message}equal numbers.", (), ("types", "text"))
        elif self._codes and self._holds_codes:
            if not odd and self._count(self._codes) <= max(1, count / 2):
                message = f"{about}, since {self._cells(self._codes, 3)} looks like a code."
                self._note("reading.numbers_as_text", message, (), ("types", "number"))
        elif self._clock and not odd:
            message = f"{about}. If cells such as {next(iter(like))!r} are times, say so."
            self._note("reading.numbers_as_text", message, (), ("types", "number"))
        elif like and 0 < self._count(odd) <= max(1, (1 - LEAST_NUMBERS) * count):
            message = f"{about} only for {self._cells(odd, 4)}. That can be made a gap."
            gaps = self._known(self._gap_words | set(odd))
            self._note("reading.numbers_as_text", message, odd, ("missing", gaps))
        elif odd:
            nearly = sum(bool(almost_a_number(word) or split_unit(word)[1]) for word in odd)
            if nearly + len(self._numbers) >= max(
                min(MANY_VALUES, len(self.cells)), len(self.words) / 2
            ):
                message = (
                    f"{self.name!r} has many numbers, but is text for its {quoted(odd, 4)}. If "
                    "it is a measurement, give it plain numbers in one unit."
                )
                self._note("reading.numbers_as_text", message)

    def _report_codes_as_numbers(self) -> None:
        if self._kind == "number" and self._codes and not self.options.types:
            message = (
                f"{self.name!r} was read as numbers, though {self._cells(self._codes, 3)} looks "
                "like a code. If all its cells are codes, say so."
            )
            self._note("reading.leading_zeros", message, self._codes, ("types", "text"))

    def _text_gaps(self) -> set[str]:
        gaps: set[str] = set()
        if self.options.missing is None:
            gaps = gaps_among_words(self.words, has_blanks=self.counts.total() < len(self.cells))
            if "NA" in self.counts and "NA" not in gaps:
                message = f"In {self.name!r}, 'NA' was kept as a category. It can be made a gap."
                self._note(
                    "reading.na_category", message, {"NA"}, ("missing", [*sorted(gaps), "NA"])
                )
        self.settled["categories"] = sorted(set(filter(gap_among_words, self.words)) - gaps)
        return gaps

    def _report_gaps(self, gaps: set[str], among_numbers: bool) -> None:
        undetected = {word for word in gaps if among_numbers and folded(word) in UNDETECTED}
        confirmed = ("missing", sorted(gaps))
        if others := gaps - undetected if undetected else gaps:
            message = f"In {self.name!r}, {quoted(sorted(others))} was read as a gap."
            self._note("reading.gap_words", message, others, confirmed)
        if words := sorted(undetected):
            message = (
                f"In {self.name!r}, {quoted(words)} was read as a gap. If it means that none was "
                "detected, give it a value."
            )
            zeros = ("replace", dict.fromkeys(words, 0))
            self._note("reading.gap_words", message, words, confirmed, zeros)
            self.findings[-1].details["undetected"] = words

    def _report_strays(self, meaning: Mapping[Cell, Any]) -> None:
        gaps = self._gap_words
        strays = Counter(
            {c: n for c, n in self.counts.items() if c not in meaning and c not in gaps}
        )
        if not strays:
            return
        held = f"{self._kind}s"
        if self._notation and not self._notations.keys().isdisjoint(strays):
            held = "times" if self._clock else f"numbers in {self._unit}"
        about = f"{self.name!r} holds {held}, but also {self._cells(strays)}."
        if self.options.stray_text == "missing":
            self._note("reading.stray_text", f"{about} Those were read as gaps.", strays)
        elif self._kind == "date":
            message = f"{about} Correct them, or read them as gaps, as they are read now."
            self._note("unreadable.stray_text", message, strays, ("stray_text", "missing"))
        else:
            taking, filled = self.options.stray_text == "number", self.counts.total()
            code, sentence, ways = advise(
                strays, meaning, filled, self._known(gaps), taking, self._notation
            )
            self._note(code, f"{about} {sentence} As they are, they are gaps.", strays, *ways)


def as_kind(kind: str, values: Sequence[Any], text: Sequence[str]) -> tuple[Any, Sequence[str]]:
    """Values, with None for a gap, as a table holds them; and their text, with dates year first."""
    if kind == "date":
        text = [iso(date) if date else cell for date, cell in zip(values, text, strict=True)]
        return pd.Series(values, dtype="datetime64[s]"), text
    if kind == "text":
        return pd.Series([np.nan if value is None else value for value in values]), text
    return np.array(values, dtype=float), text
