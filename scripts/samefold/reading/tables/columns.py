"""Deciding whether a column holds numbers, dates or text, and reading it as that."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import listed, quoted
from samefold.core.findings import Code, Finding, config_line
from samefold.reading.tables.dates import date_readings, serial_date
from samefold.reading.tables.gaps import AMONG_WORDS, gap_among_numbers, gaps_among_words
from samefold.reading.tables.grid import Cell, as_text
from samefold.reading.tables.numbers import almost_a_number, number_inside, readings

LEAST_NUMBERS = 0.7
"""With this share of numbers, or of dates, a column's other cells are strays and not categories."""
CELLS_NAMED = 20

_CODE = re.compile(r"^(?:0\d+|\d{16,})$", re.MULTILINE)  # leading zeros, or too long for a float
_SURE_POINT = re.compile(r"^(?![+-]?[1-9]\d{0,2}\.\d{3}$).*\.", re.MULTILINE)
_UNIT = re.compile(r"(.*\d)(\s*%|\s+[^\W\d][^\s\d]{0,7}|\s*°[CF]?)")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The config's overrides for one column, and what the rest of the file suggests."""

    kind: str | None = None
    missing: Sequence[str] | None = None
    replace: Mapping[str, str] = field(default_factory=dict)
    stray_text: str = "refuse"
    decimal: str | None = None
    day_first: bool | None = None
    semicolons: bool = False


class Column:
    """One column's cells. `decimal_marks` can be asked before `read`, to settle other columns."""

    def __init__(
        self, name: str, cells: list[Cell], lines: Sequence[int], source: str, options: Options
    ) -> None:
        self.name, self.lines, self.source, self.options = name, lines, source, options
        changes = {**options.replace, **dict.fromkeys(options.missing or (), "")}
        if changes:  # -999 in the config is also -999.0 in the file
            by_value = {_value(old): new for old, new in changes.items()}
            found = {cell: by_value.get(_value(as_text(cell)), cell) for cell in set(cells)}
            cells = [found[cell] for cell in cells]
        self.cells = cells
        self.counts = Counter(cell for cell in cells if cell != "")
        self.words = [cell for cell in self.counts if isinstance(cell, str)]
        self.findings: list[Finding] = []
        self.gaps_among_text: list[str] = []

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some cell shows beyond doubt."""
        if self._plain is not None:
            return {"."} if any("." in word for word in self.words) else set()
        pairs = self._numbers.values() if self._kind == "number" else []
        return {"." if comma is None else "," for point, comma in pairs if None in (point, comma)}

    def read(self, marks_in_file: set[str]) -> tuple[pd.Series, list[str]]:
        """The values, and the cells as text with "" for a gap."""
        meaning: Mapping[Cell, Any]
        if self._plain is not None:
            meaning, gaps = self._plain, set()
        elif self._kind == "text":
            self._report_numbers_among_text()
            gaps = self._text_gaps()
            meaning = {cell: as_text(cell) for cell in self.counts if cell not in gaps}
        else:
            gaps = self._gap_words
            meaning = self._dates() if self._kind == "date" else self._chosen(marks_in_file)
            self._report_strays([c for c in self.counts if c not in meaning and c not in gaps])
        if gaps:
            message = f"In {self.name!r}, {quoted(sorted(gaps))} was read as a gap."
            self._note("reading.gap_words", message, "missing", {self.name: sorted(gaps)}, gaps)

        values = [meaning.get(cell) for cell in self.cells]
        text = ["" if cell in gaps else as_text(cell) for cell in self.cells]
        if self._kind == "date":
            iso = (str(value).removesuffix(" 00:00:00") if value else None for value in values)
            text = [date or cell for date, cell in zip(iso, text, strict=True)]
            return pd.Series(values, dtype="datetime64[s]"), text
        if self._kind == "text":
            return pd.Series([np.nan if value is None else value for value in values]), text
        numbers = np.array(values, dtype=float)
        whole = (numbers == numbers.round()).all() and (abs(numbers) < 2**53).all()
        return pd.Series(numbers.astype(np.int64) if whole else numbers), text

    @cached_property
    def _plain(self) -> dict[Cell, float] | None:
        """The usual case, quickly: numbers that can be read in only one way."""
        text = "\n".join(self.words)
        if (
            self._serials
            or self.options.kind not in (None, "number")
            or "_" in text
            or _CODE.search(text)
        ):
            return None
        if "." in text and (self.options.decimal == "," or not _SURE_POINT.search(text)):
            return None
        try:
            numbers = {cell: float(cell) for cell in self.counts}
        except ValueError:
            return None
        return numbers if np.isfinite(list(numbers.values())).all() else None

    @cached_property
    def _serials(self) -> dict[Cell, Any]:
        """The dates of a column that is named for them, but shows a spreadsheet's day numbers."""
        named = re.search(r"(?:^|[\W_])date(?:$|[\W_])", self.name, re.IGNORECASE)
        if self.options.kind != "date" and (self.options.kind or not named):
            return {}
        dates = {
            c: serial_date(as_text(c)) for c in self.counts if not gap_among_numbers(as_text(c))
        }
        return dates if all(dates.values()) else {}

    @cached_property
    def _unit(self) -> str:
        """A unit that every number of the column carries."""
        words = [word for word in self.words if not gap_among_numbers(word)]
        units = {match[2].strip() if (match := _UNIT.fullmatch(word)) else "" for word in words}
        return units.pop() if len(units) == 1 and len(self.words) == len(self.counts) else ""

    @cached_property
    def _numbers(self) -> dict[Cell, tuple[float | None, float | None]]:
        found = {
            cell: readings(cell.removesuffix(self._unit).strip())
            if isinstance(cell, str)
            else (cell, cell)
            for cell in self.counts
        }
        return {cell: pair for cell, pair in found.items() if pair != (None, None)}

    @cached_property
    def _gap_words(self) -> set[str]:
        if self.options.missing is not None:
            return set()
        return {
            word for word in self.words if word not in self._numbers and gap_among_numbers(word)
        }

    @cached_property
    def _kind(self) -> str:
        if self._serials:
            return "date"
        if self.options.kind or self._plain is not None:
            return self.options.kind or "number"
        counts, numbers = self.counts, self._numbers
        total = sum(n for cell, n in counts.items() if cell not in self._gap_words)
        others = [
            word for word in self.words if word not in numbers and word not in self._gap_words
        ]
        if (
            sum(counts[word] for word in others if any(date_readings(word)))
            >= LEAST_NUMBERS * total
            > 0
        ):
            return "date"
        if not numbers:
            return "text"
        if all(as_text(cell).isdecimal() for cell in numbers):
            few_levels = len(numbers) < 5 and all(len(as_text(cell)) == 1 for cell in numbers)
            level_named = few_levels and any(word.casefold() == "none" for word in self._gap_words)
            if level_named or any(_CODE.match(word) for word in self.words):
                return "text"
        exact = sum(counts[cell] for cell in numbers)
        almost = sum(counts[word] for word in others if almost_a_number(word))
        return "number" if exact + almost >= LEAST_NUMBERS * total else "text"

    def _report_numbers_among_text(self) -> None:
        if (
            self.options.kind is None
            and len(self._numbers) >= 10
            and not _CODE.search("\n".join(self.words))
        ):
            others = [word for word in self.words if word not in self._numbers]
            if len(others) < len(self._numbers):
                message = f"{self.name!r} has many numbers, but is text for its {quoted(others)}."
                self._note("reading.numbers_as_text", message, "types", {self.name: "number"})

    def _text_gaps(self) -> set[str]:
        if self.options.missing is not None:
            return set()
        gaps = gaps_among_words(self.words, has_blanks=self.counts.total() < len(self.cells))
        if "NA" in self.counts:
            self.gaps_among_text = sorted(AMONG_WORDS - ({"NA"} - gaps))
        if "NA" in self.counts and "NA" not in gaps:
            message = (
                f"In {self.name!r}, 'NA' was kept as a category. The config can make it a gap."
            )
            self._note("reading.na_category", message, "missing", {self.name: ["NA"]}, {"NA"})
        return gaps

    def _chosen(self, marks_in_file: set[str]) -> dict[Cell, float]:
        """Each cell's number, under the column's decimal mark."""
        mark, pairs = self._decimal_mark(marks_in_file), dict(self._numbers)
        if self.options.stray_text == "number":
            inside = {word: number_inside(word) for word in self.words if word not in pairs}
            taken = {word: readings(number) for word, number in inside.items() if number}
            pairs.update(taken.items())
            if taken:
                message = f"In {self.name!r}, the number was taken from {self._cells(set(taken))}."
                self._note("reading.stray_text", message, "stray_text", "number", set(taken))
        if self._unit:
            scaled = ", and divided by 100" if self._unit == "%" else ""
            message = f"{self.name!r} was read as numbers without their {self._unit!r}{scaled}."
            self._note("reading.unit", message, "types", {self.name: "number"})
            self.findings[-1].details["units"] = {self.name: self._unit}
        chosen = {}
        for cell, (point, comma) in pairs.items():
            first, second = (comma, point) if mark == "," else (point, comma)
            number = second if first is None and self.options.decimal is None else first
            if number is not None:
                chosen[cell] = number / 100 if self._unit == "%" else number
        return chosen

    def _decimal_mark(self, marks_in_file: set[str]) -> str:
        if self.options.decimal:
            return self.options.decimal
        marks = self.decimal_marks or marks_in_file
        unsure = [str(c) for c, (p, q) in self._numbers.items() if None not in (p, q) and p != q]
        if not unsure:
            if "," in self.decimal_marks:
                self._note(
                    "reading.decimal_mark", f"{self.name!r} has decimal commas.", "decimal", ","
                )
            return "."
        # 1.234 is a decimal unless the file has commas for that, or may have: it uses semicolons,
        # and the column's other numbers are whole.
        mark = "," if marks == {","} else "."
        commas = any("," in word for word in unsure)
        mixed = len(self.decimal_marks) > 1 or (not marks and self.options.semicolons)
        if len(marks) != 1 and (commas or (mixed and len(unsure) < len(self._numbers))):
            message = (
                f"In {self.name!r}, {self._cells(set(unsure), 3)} could have a decimal mark or a "
                'thousands mark. Say whether decimals follow a "." or a ",".'
            )
            self._note("unreadable.decimal_mark", message, "decimal", ".", set(unsure))
        elif mixed or commas or mark == ",":
            message = f"{self.name!r} was read with {mark!r} before decimals, as in {unsure[0]!r}."
            self._note("reading.decimal_mark", message, "decimal", mark)
        return mark

    def _dates(self) -> dict[Cell, Any]:
        if self._serials:
            message = f"{self.name!r} was read as a spreadsheet's day numbers, and so as dates."
            self._note("reading.day_numbers", message, "types", {self.name: "date"})
            return self._serials
        pairs = {word: pair for word in self.words if any(pair := date_readings(word))}
        orders = {month is None for day, month in pairs.values() if None in (day, month)}
        day_first = self.options.day_first
        if day_first is None and (
            unsure := {w for w, (a, b) in pairs.items() if a and b and a != b}
        ):
            day_first = orders != {False}
            if len(orders) == 1:
                message = (
                    f"Dates in {self.name!r} were read {'day' if day_first else 'month'} first."
                )
                self._note("reading.date_order", message, "day_first", day_first)
            else:
                message = (
                    f"In {self.name!r}, {self._cells(unsure, 3)} could have the day or the month "
                    "first. Say which."
                )
                self._note("unreadable.date_order", message, "day_first", True, unsure)
        return {
            word: (day or month) if day_first else (month or day)
            for word, (day, month) in pairs.items()
        }

    def _report_strays(self, strays: list[Cell]) -> None:
        if not strays:
            return
        about = f"{self.name!r} holds {self._kind}s, but also {self._cells(set(strays))}."
        if self.options.stray_text == "missing":
            self._note(
                "reading.stray_text",
                f"{about} Those were read as gaps.",
                "stray_text",
                "missing",
                set(strays),
            )
            return
        as_words = config_line("data.types", {self.name: "text"})
        message = (
            f"{about} Correct them, or let data.stray_text read them as `missing` or as the one "
            f"`number` they hold; if they are categories, add `{as_words}`."
        )
        censored = all(re.fullmatch(r"[<>≤≥]=?\s*[\d.,]+", as_text(cell)) for cell in strays)
        self._note(
            "unreadable.stray_text",
            message,
            "stray_text",
            "number" if censored else "missing",
            set(strays),
        )

    def _cells(self, which: set[Any], limit: int = CELLS_NAMED) -> str:
        found = [
            (cell, line) for cell, line in zip(self.cells, self.lines, strict=True) if cell in which
        ]
        cells = listed((f"{as_text(cell)!r} on line {line}" for cell, line in found), limit)
        return f"{cells} of {self.source}"

    def _note(
        self,
        code: Code,
        message: str,
        key: str,
        value: object,
        cells: set[Any] | None = None,
    ) -> None:
        rows = [row for row, cell in enumerate(self.cells) if cell in cells] if cells else []
        self.findings.append(
            Finding(code, [self.name], message, rows, config_line(f"data.{key}", value))
        )


def _value(text: str) -> str | float:
    return next((number for number in readings(text) if number is not None), text)
