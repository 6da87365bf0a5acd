"""Deciding whether a column holds numbers, dates or text, and reading it as that."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import quoted
from samefold.reading.tables.dates import date_readings, serial_date
from samefold.reading.tables.gaps import AMONG_WORDS, gap_among_numbers, gaps_among_words
from samefold.reading.tables.grid import Cell, as_text
from samefold.reading.tables.number_cells import MANY_VALUES, NumberCells
from samefold.reading.tables.numbers import (
    RANGE,
    almost_a_number,
    has_codes,
    plain_numbers,
    split_unit,
    value_of,
)
from samefold.reading.tables.options import Options
from samefold.reading.tables.strays import advise

LEAST_NUMBERS = 0.7
"""With this share of numbers, or of dates, a column's other cells are strays and not categories."""

_DATE_NAME = re.compile(r"(?:^|[\W_])date(?:$|[\W_])", re.IGNORECASE)


class Column(NumberCells):
    """One column's cells. `decimal_marks` can be asked before `read`, to settle other columns."""

    def __init__(
        self, name: str, cells: Sequence[Cell], lines: Sequence[int], source: str, options: Options
    ) -> None:
        super().__init__(name, cells, lines, source, options)
        self.gaps_among_text: list[str] = []
        self._plain = None
        if options.types in (None, "number") and not (self._serials or self._merges_text):
            usual_gaps = AMONG_WORDS if options.missing is None else frozenset()
            self._plain = plain_numbers(self.cells, usual_gaps, options.decimal)

    @cached_property
    def decimal_marks(self) -> set[str]:
        if self._plain is not None:
            return self._plain.marks
        return self._marks if self._kind == "number" else set()

    def read(self, marks_in_file: set[str]) -> tuple[Any, Sequence[str]]:
        """The values, and the cells as text with "" for a gap."""
        meaning: Mapping[Cell, Any] = {}
        kind = "number" if self._plain is not None else self._kind
        if self._plain is not None:
            gaps = self._plain.gaps
        elif kind == "text":
            self._report_numbers_among_text()
            gaps = self._text_gaps()
            meaning = {cell: as_text(cell) for cell in self.counts if cell not in gaps}
        else:
            gaps = self._gap_words
            meaning = self._dates() if kind == "date" else self._chosen(marks_in_file)
            self._report_strays(meaning)
        if gaps:
            message = f"In {self.name!r}, {quoted(sorted(gaps))} was read as a gap."
            self._note("reading.gap_words", message, gaps, missing=sorted(gaps))

        if self._plain is not None:
            return self._finished(self._plain.values, gaps), self._plain.text
        text = ["" if cell in gaps else as_text(cell) for cell in self.cells]
        values = [meaning.get(cell) for cell in self.cells]
        if kind == "date":
            iso = (str(value).removesuffix(" 00:00:00") if value else None for value in values)
            text = [date or cell for date, cell in zip(iso, text, strict=True)]
            return pd.Series(values, dtype="datetime64[s]"), text
        if kind == "text":
            return pd.Series([np.nan if value is None else value for value in values]), text
        return self._finished(np.array(values, dtype=float), gaps), text

    @cached_property
    def _serials(self) -> dict[Cell, Any]:
        """The dates of a column that is named for them, but shows a spreadsheet's day numbers."""
        kind = self.options.types
        if kind != "date" and (kind or not _DATE_NAME.search(self.name)):
            return {}
        dates = {
            c: serial_date(as_text(c)) for c in self.counts if not gap_among_numbers(as_text(c))
        }
        return dates if all(dates.values()) else {}

    @property
    def _merges_text(self) -> bool:
        """Whether the file stores text here, and as numbers some of it would be lost: 1.1, 1.10."""
        if not self.options.stored_as_text or self.options.types:
            return False
        return len(set(map(value_of, self.words))) < len(self.words)

    @cached_property
    def _kind(self) -> str:
        if self._serials or self.options.types:
            return self.options.types or "date"
        counts, numbers, others = self.counts, self._numbers, self._others
        total = sum(n for cell, n in counts.items() if cell not in self._gap_words)
        if sum(counts[w] for w in others if any(date_readings(w))) >= LEAST_NUMBERS * total > 0:
            return "date"
        if not numbers or self._merges_text or (self._clock and len(numbers) < MANY_VALUES):
            return "text"  # a few such as 50:50 and 1:20 are more often ratios than times
        whole = all(as_text(cell).isdecimal() for cell in numbers)
        if whole:
            few_levels = len(numbers) < 5 and all(len(as_text(cell)) == 1 for cell in numbers)
            level_named = few_levels and any(word.casefold() == "none" for word in self._gap_words)
            if level_named or has_codes("\n".join(self.words)):
                return "text"
        exact = sum(counts[cell] for cell in numbers)
        if sum(counts[word] for word in others if RANGE.fullmatch(word)) > exact:
            return "text"  # bands, such as of age
        almost = sum(counts[word] for word in others if almost_a_number(word))
        # A few words that recur among measurements mark their gaps, however many.
        words = [word for word in others if not almost_a_number(word)]
        many = len(numbers) >= (MANY_VALUES if len(others) > 1 else MANY_VALUES // 2)
        measured = many or (not whole and len(numbers) > max(1, exact / 2))
        marked = measured and len(words) <= 3 and all(len(word) > 2 or not whole for word in words)
        marked = marked and sum(counts[word] for word in others) > len(others)
        return "number" if marked or exact + almost >= LEAST_NUMBERS * total else "text"

    def _rows(self, which: Collection[Any]) -> list[int]:
        if self._plain is not None and which is self._plain.gaps:
            return self._plain.gap_rows
        return super()._rows(which)

    def _report_numbers_among_text(self) -> None:
        if self.options.types or has_codes("\n".join(self.words)):
            return
        about, others = f"{self.name!r} was read as text", self._others
        if self._clock and self._numbers:
            message = f"{about}. If cells such as {self._written[0]!r} are times, say so."
            self._note("reading.numbers_as_text", message, types="number")
        elif self._merges_text and self._numbers:
            message = f"{about}, as the file stores it. As numbers, some cells would become equal."
            self._note("reading.numbers_as_text", message, types="text")
        elif others:
            like = sum(bool(almost_a_number(word) or split_unit(word)[1]) for word in others)
            like += len(self._numbers)
            if like >= max(min(MANY_VALUES, len(self.cells)), len(self.words) / 2):
                message = (
                    f"{self.name!r} has many numbers, but is text for its {quoted(others, 4)}. If "
                    "it is a measurement, give it plain numbers in one unit."
                )
                self._note("reading.numbers_as_text", message)

    def _text_gaps(self) -> set[str]:
        if self.options.missing is not None:
            return set()
        gaps = gaps_among_words(self.words, has_blanks=self.counts.total() < len(self.cells))
        if "NA" in self.counts:
            self.gaps_among_text = sorted(AMONG_WORDS - {"NA"} | gaps)
            if "NA" not in gaps:
                message = f"In {self.name!r}, 'NA' was kept as a category. It can be made a gap."
                self._note("reading.na_category", message, {"NA"}, missing=[*sorted(gaps), "NA"])
        return gaps

    def _dates(self) -> dict[Cell, Any]:
        if self._serials:
            message = f"{self.name!r} was read as a spreadsheet's day numbers, and so as dates."
            self._note("reading.day_numbers", message, types="date")
            return self._serials
        pairs = {word: pair for word in self.words if any(pair := date_readings(word))}
        orders = {month is None for day, month in pairs.values() if None in (day, month)}
        day_first = self.options.day_first
        unsure = {word for word, (a, b) in pairs.items() if a and b and a != b}
        if day_first is None and unsure:
            day_first = orders != {False}
            if len(orders) == 1:
                first = "day" if day_first else "month"
                message = f"Dates in {self.name!r} were read {first} first."
                self._note("reading.date_order", message, day_first=day_first)
            else:
                message = (
                    f"In {self.name!r}, {self._cells(unsure, 3)} could have the day or the month "
                    "first. Say which."
                )
                self._note("unreadable.date_order", message, unsure, day_first=True)
        return {
            word: (day or month) if day_first else (month or day)
            for word, (day, month) in pairs.items()
        }

    def _report_strays(self, meaning: Mapping[Cell, Any]) -> None:
        gaps = self._gap_words
        strays = Counter(
            {c: n for c, n in self.counts.items() if c not in meaning and c not in gaps}
        )
        if not strays:
            return
        about = f"{self.name!r} holds {self._kind}s, but also {self._cells(strays)}."
        if self.options.stray_text == "missing":
            self._note("reading.stray_text", f"{about} Those were read as gaps.", strays)
        elif self._kind == "date":
            message = f"{about} Correct them, or read them as gaps."
            self._note("unreadable.stray_text", message, strays, stray_text="missing")
        else:
            taking, filled = self.options.stray_text == "number", self.counts.total()
            advice = advise(self.name, strays, meaning, filled, self._known(gaps), taking)
            self._note(
                advice.code, f"{about} {advice.sentence}", strays, **{advice.key: advice.value}
            )
