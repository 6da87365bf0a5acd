"""Cells as numbers: units, clock times, decimal marks and codes for gaps."""

from functools import cached_property

import numpy as np

from samefold.core.errors import listed, quoted
from samefold.reading.tables.cells import Cells
from samefold.reading.tables.gaps import gap_among_numbers, gap_codes
from samefold.reading.tables.grid import Cell
from samefold.reading.tables.numbers import (
    CLOCK,
    clock_reading,
    number_inside,
    readings,
    split_unit,
)
from samefold.reading.tables.strays import made_equal

MANY_VALUES = 10
"""So many different numbers are a measurement, and no set of categories."""


class NumberCells(Cells):
    @cached_property
    def _written(self) -> list[str]:
        """The words that must all have one unit, or all be times, for the column to be numbers.

        Among many values, a word without digits is a stray. Among `5 mg` and `placebo` it is not.
        """
        words = [word for word in self.words if not gap_among_numbers(word)]
        with_digits = [word for word in words if any(map(str.isdecimal, word))]
        measured = len(with_digits) >= MANY_VALUES or self.options.types == "number"
        return with_digits if measured else words

    @cached_property
    def _unit(self) -> str:
        """A unit that every written number carries. A currency may be left off."""
        units = {split_unit(word)[1] for word in self._written}
        stored = {*self.counts} - {*self.words} - {*self.options.replace.values()}
        if len(units - {""}) == 1 and max(units)[-1] in "$€£¥₹":
            return max(units)
        return units.pop() if len(units) == 1 and not stored else ""

    @cached_property
    def _clock(self) -> bool:
        return bool(self._written) and all(map(CLOCK.fullmatch, self._written))

    @cached_property
    def _numbers(self) -> dict[Cell, tuple[float | None, float | None]]:
        def read(word: str) -> tuple[float | None, float | None]:
            if self._clock:
                return clock_reading(word), clock_reading(word)
            return readings(split_unit(word)[0] if self._unit else word)

        found = {c: read(c) if isinstance(c, str) else (c, c) for c in self.counts}
        return {cell: pair for cell, pair in found.items() if pair != (None, None)}

    @cached_property
    def _gap_words(self) -> set[str]:
        if self.options.missing is not None:
            return set()
        return {w for w in self.words if w not in self._numbers and gap_among_numbers(w)}

    @cached_property
    def _others(self) -> list[str]:
        return [w for w in self.words if w not in self._numbers and w not in self._gap_words]

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks that some cell shows beyond doubt."""
        return {"." if q is None else "," for p, q in self._numbers.values() if None in (p, q)}

    def _chosen(self, marks_in_file: set[str]) -> dict[Cell, float]:
        """Each cell's number, under the column's decimal mark."""
        pairs, taken = dict(self._numbers), []
        if self.options.stray_text == "number":
            inside = {word: number_inside(word) for word in self._others}
            taken = [word for word, number in inside.items() if number]
            pairs.update((word, readings(str(inside[word]))) for word in taken)
        unsure = [str(c) for c, (p, q) in self._numbers.items() if None not in (p, q) and p != q]
        mark = self.options.decimal or self._decimal_mark(unsure, marks_in_file)
        chosen = {}
        for cell, (point, comma) in pairs.items():
            first, second = (comma, point) if mark == "," else (point, comma)
            # A cell with the other mark casts doubt on the config's, if any cell depends on it.
            number = second if first is None and not (self.options.decimal and unsure) else first
            if number is not None:
                chosen[cell] = number / 100 if self._unit == "%" else number

        if taken:
            message = f"In {self.name!r}, the number was taken from {self._cells(taken)}."
            if equal := made_equal(taken, {c: n for c, n in chosen.items() if c not in taken}):
                message += f" {quoted(equal)} can no longer be told from another value."
            self._note("reading.stray_text", message, taken)
        if self._unit:
            scaled = ", and divided by 100" if self._unit == "%" else ""
            message = f"{self.name!r} was read as numbers without their {self._unit!r}{scaled}."
            self._note("reading.unit", message, types="number")
            self.findings[-1].details["units"] = {self.name: self._unit}
        if self._clock:
            example = self._written[0]
            message = f"{self.name!r} was read as times: {example!r} is {chosen[example]:g}."
            self._note("reading.clock", message, types="number")
        return chosen

    def _decimal_mark(self, unsure: list[str], marks_in_file: set[str]) -> str:
        marks = self._marks or marks_in_file
        if not unsure:
            if "," in self._marks:
                both = " and decimal points" if "." in self._marks else ""
                message = f"{self.name!r} has decimal commas{both}."
                self._note("reading.decimal_mark", message, decimal=",")
            return "."
        # 1.234 is a decimal unless the file has commas for that, or may have: it uses semicolons,
        # and the column's other numbers are whole.
        mark = "," if marks == {","} else "."
        commas = any("," in word for word in unsure)
        both_marks = len(self._marks) > 1
        mixed = both_marks or (not marks and self.options.semicolons)
        if len(marks) != 1 and (commas or (mixed and len(unsure) < len(self._numbers))):
            message = (
                f"In {self.name!r}, {self._cells(unsure, 3)} could have a decimal mark or a "
                "thousands mark. "
            )
            if both_marks:
                message += "Its other cells have both marks. Say what these mean, or correct them."
                as_decimals = {c: min(filter(None, self._numbers[c]), key=abs) for c in unsure}
                self._note("unreadable.decimal_mark", message, unsure, replace=as_decimals)
            else:
                message += 'Say whether decimals follow a "." or a ",".'
                self._note("unreadable.decimal_mark", message, unsure, decimal=".")
        elif mixed or commas or mark == ",":
            message = f"{self.name!r} was read with {mark!r} before decimals, as in {unsure[0]!r}."
            self._note("reading.decimal_mark", message, decimal=mark)
        return mark

    def _finished(self, numbers: np.ndarray, gaps: set[str]) -> np.ndarray:
        if codes := gap_codes(numbers):
            marked = np.isin(numbers, codes)
            others = numbers[~marked]
            message = (
                f"{self.name!r} runs from {np.nanmin(others):g} to {np.nanmax(others):g}, apart "
                f"from {listed(codes)} in {marked.sum()} of its rows. If that is a code for a gap, "
                "say so; it is being read as a measurement."
            )
            cells = {self.cells[row] for row in np.flatnonzero(marked).tolist()}
            self._note("missing.gap_code", message, cells, missing=[*self._known(gaps), *codes])
        whole = (
            numbers[0] % 1 == 0
            and (numbers == np.rint(numbers)).all()
            and (abs(numbers) < 2**53).all()
        )
        return numbers.astype(np.int64) if whole else numbers
