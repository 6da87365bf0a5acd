"""Cells as numbers: units, clock times, powers of ten, decimal marks and codes for gaps."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from samefold.core.errors import listed, quoted
from samefold.data.form import shifted
from samefold.data.tables.cells import Cells, Way
from samefold.data.tables.gaps import gap_among_numbers, gap_codes
from samefold.data.tables.grid import Cell, as_text
from samefold.data.tables.number_text import (
    CLOCK,
    POWER,
    clock_reading,
    number_inside,
    readings,
    split_unit,
    without_mark,
)
from samefold.data.tables.strays import made_equal

MANY_VALUES = 10
"""So many different numbers are a measurement, and no set of categories."""
_TIME = ":"


class NumberCells(Cells):
    @cached_property
    def _notations(self) -> dict[Cell, str]:
        """For each cell with a digit: its unit, a colon if it is a time, or ""."""
        stored = "%" * self.options.shown_as_percent
        return {
            cell: stored
            if not isinstance(cell, str)
            else _TIME
            if CLOCK.fullmatch(cell)
            else split_unit(cell)[1]
            for cell in self.counts
            if cell not in self._given and any(map(str.isdecimal, as_text(cell)))
        }

    @cached_property
    def _notation(self) -> str:
        """That of most cells. A lone currency holds however few cells spell it out."""
        counts = Counter[str]()
        for cell, notation in self._notations.items():
            counts[notation] += self.counts[cell]
        spelled = set(counts) - {""}
        if len(spelled) == 1 and max(spelled)[-1] in "$€£¥₹":
            return max(spelled)
        return next((notation for notation, n in counts.items() if 2 * n > counts.total()), "")

    @property
    def _clock(self) -> bool:
        return self._notation == _TIME

    @property
    def _unit(self) -> str:
        return "" if self._clock else self._notation

    @cached_property
    def _numbers(self) -> dict[Cell, tuple[float | None, float | None]]:
        def read(cell: Cell) -> tuple[float | None, float | None]:
            if not isinstance(cell, str):
                return cell, cell
            if self._clock and CLOCK.fullmatch(cell):
                return clock_reading(cell), clock_reading(cell)
            return readings(split_unit(cell)[0] if self._unit else cell)

        found: dict[Cell, tuple[float | None, float | None]] = {n: (n, n) for n in self._given}
        for cell, notation in self._notations.items():
            if notation not in ("", self._notation) or (pair := read(cell)) == (None, None):
                continue
            # A unit may be left off. But a bare 1 could be 1% or 100%, and a minute or an hour.
            if notation or self._notation not in ("%", _TIME) or pair[0] == 0:
                found[cell] = pair
        return {cell: found[cell] for cell in self.counts if cell in found}

    @cached_property
    def _gap_words(self) -> set[str]:
        if self.options.missing is not None:
            return set()
        return {w for w in self.words if w not in self._numbers and gap_among_numbers(w)}

    @cached_property
    def _others(self) -> list[str]:
        return [w for w in self.words if w not in self._numbers and w not in self._gap_words]

    @cached_property
    def _sure_marks(self) -> dict[Cell, str]:
        """The cells that show their decimal mark beyond doubt."""
        pairs = self._numbers.items()
        return {cell: "." if q is None else "," for cell, (p, q) in pairs if None in (p, q)}

    def _chosen(self, marks_in_file: set[str]) -> dict[Cell, float]:
        """Each cell's number, under the column's decimal mark."""
        pairs, taken = dict(self._numbers), []
        if self.options.stray_text == "number":
            inside = {word: number_inside(word) for word in self._others}
            taken = [word for word, number in inside.items() if number]
            pairs.update((word, readings(str(inside[word]))) for word in taken)
        unsure = [str(c) for c, (p, q) in self._numbers.items() if None not in (p, q) and p != q]
        mark = self.options.decimal or self._decimal_mark(unsure, marks_in_file)
        self._settle_marks(
            set(self._sure_marks.values()), marks_in_file, mark if unsure else self.options.decimal
        )
        chosen = {}
        for cell, (point, comma) in pairs.items():
            first, second = (comma, point) if mark == "," else (point, comma)
            # A cell with the other mark casts doubt on the config's, if any cell depends on it.
            number = second if first is None and not (self.options.decimal and unsure) else first
            if number is not None:
                chosen[cell] = self._scaled(cell, number)

        if taken:
            message = f"In {self.name!r}, the number was taken from {self._cells(taken)}."
            if equal := made_equal(taken, {c: n for c, n in chosen.items() if c not in taken}):
                message += f" {quoted(equal)} can no longer be told from another value."
            self._note("reading.stray_text", message, taken)
        if self._unit:
            self._report_unit(self._unit, [c for c in chosen if self._notations.get(c) == ""])
        if self._clock:
            times = [str(cell) for cell in chosen if self._notations.get(cell) == _TIME]
            self.settled["colons"] = sorted({time.count(":") for time in times})
            message = f"{self.name!r} was read as times: {times[0]!r} is {chosen[times[0]]:g}."
            self._note("reading.clock", message, (), ("types", "number"))
        self._report_powers(chosen)
        return chosen

    def _scaled(self, cell: Cell, number: float) -> float:
        as_stored = self.options.shown_as_percent and not isinstance(cell, str)
        return (
            shifted(number, -2)
            if self.settled.get("unit", self._unit) == "%" and not as_stored
            else number
        )

    def _settle_marks(self, marks: set[str], in_file: set[str], chosen: str | None) -> None:
        marks = marks or (in_file if len(in_file) == 1 and not chosen else set())
        self.settled["decimal"] = "".join(dict.fromkeys([*(chosen or ""), *sorted(marks)[::-1]]))

    def _report_unit(self, unit: str, bare: Sequence[Cell] = ()) -> None:
        self.settled["unit"] = unit
        scaled = ", and divided by 100" if unit == "%" else ""
        message = f"{self.name!r} was read as numbers without their {unit!r}{scaled}."
        if bare:
            message += f" That unit was also assumed for {self._cells(bare, 3)}."
        self._note("reading.unit", message, (), ("types", "number"))
        self.findings[-1].details["units"] = {self.name: unit}

    def _report_powers(self, chosen: dict[Cell, float]) -> None:
        powers = [w for w in self.words if w in chosen and "10" in w and POWER.fullmatch(w)]
        if not powers:
            return
        word, others = powers[0], [n for cell, n in chosen.items() if cell not in powers] or [0]
        about = f"In {self.name!r}, {self._cells(powers, 3)}"
        reading = f"{word!r} is {as_text(chosen[word])}"
        suits_ten = min(others) / 2 <= 10 <= 2 * max(others) < chosen[word]
        if len(powers) == 1 and without_mark(word) and suits_ten:
            message = (
                f"{about} could be a power, or 10 with a footnote's mark. As it is, {reading}."
            )
            ways: list[Way] = [("replace", {word: 10}), ("replace", {word: chosen[word]})]
            self._note("unreadable.superscripts", message, powers, *ways)
        else:
            message = f"{about} was read as a power of ten: {reading}."
            self._note("reading.superscripts", message, powers)

    def _decimal_mark(self, unsure: list[str], marks_in_file: set[str]) -> str:
        sure = set(self._sure_marks.values())
        marks = sure or marks_in_file
        if not unsure:
            if "," in sure:
                both = " and decimal points" if "." in sure else ""
                message = f"{self.name!r} has decimal commas{both}."
                self._note("reading.decimal_mark", message, (), ("decimal", ","))
            return "."
        # 1.234 is a decimal unless the file has commas for that, or may have: it uses semicolons,
        # and the column's other numbers are whole.
        with_comma = self._count(cell for cell, shown in self._sure_marks.items() if shown == ",")
        mostly = marks == {","} or 2 * with_comma > self._count(self._sure_marks)
        mark, other = (",", ".") if mostly else (".", ",")
        commas = any("," in word for word in unsure)
        mixed = len(sure) > 1 or (not marks and self.options.semicolons)
        # One slip of a finger must not multiply a whole column by a thousand.
        slips = [str(cell) for cell in self._sure_marks if other not in str(cell)]
        slipped = self._count(self._sure_marks) == len(slips) == 1
        slipped = slipped and sum(other in word for word in unsure) >= MANY_VALUES
        ways: list[Way] = [("decimal", "."), ("decimal", ",")]
        if slipped:
            doubt = f"Only {self._cells(slips)} shows which."
            ways = [("replace", {slips[0]: slips[0].replace(mark, other)}), ("decimal", mark)]
        elif len(marks) == 1 or not (commas or (mixed and len(unsure) < len(self._numbers))):
            if mixed or commas or mark == ",":
                message = f"{self.name!r} was read with {mark!r} before decimals, as in "
                self._note(
                    "reading.decimal_mark", f"{message}{unsure[0]!r}.", (), ("decimal", mark)
                )
            return mark
        elif len(sure) > 1:
            doubt = "Its other cells have both marks. Say what these mean, or correct them."
            ways = [
                ("replace", {c: pick(filter(None, self._numbers[c]), key=abs) for c in unsure})
                for pick in (min, max)
            ]
        else:
            doubt = 'Say whether decimals follow a "." or a ",".'
        message = (
            f"In {self.name!r}, {self._cells(unsure, 3)} could have a decimal mark or a thousands "
            f"mark. {doubt} As it is, {unsure[0]!r} is {self._numbers[unsure[0]][mark == ',']:g}."
        )
        self._note("unreadable.decimal_mark", message, unsure, *ways, ("types", "text"))
        return mark

    def _finished(
        self, numbers: np.ndarray, text: Sequence[str], gaps: set[str]
    ) -> tuple[np.ndarray, Sequence[str]]:
        """With codes such as -999 as gaps, and as integers if all are."""
        sure, doubtful = gap_codes(numbers) if self.options.gap_codes else ([], [])
        spelled_out = self.settled.get("unit") or self.settled.get("colons")
        sure = [code for code in sure if code not in self._given]
        doubtful = [c for c in doubtful if c not in self._given and not (spelled_out and c > 0)]
        if doubtful:
            self._report_codes(numbers, doubtful, [*sure, *doubtful], gaps, sure=False)
        if sure:
            self._report_codes(numbers, sure, [*sure, *doubtful], gaps, sure=True)
            self.settled["codes"] = sure
            numbers = np.where(marked := np.isin(numbers, sure), np.nan, numbers)
            text = ["" if gap else cell for gap, cell in zip(marked, text, strict=True)]
        sizes = abs(numbers)
        if not np.isnan(largest := float(np.fmax.reduce(sizes))):
            self.settled["sizes"] = (float(np.fmin.reduce(sizes)), largest)
        whole = numbers[0] % 1 == 0 and largest < 2**53 and (numbers == np.rint(numbers)).all()
        return numbers.astype(np.int64) if whole else numbers, text

    def _report_codes(
        self,
        numbers: np.ndarray,
        codes: list[float],
        every: list[float],
        gaps: set[str],
        sure: bool,
    ) -> None:
        cells = {self.cells[row] for row in np.flatnonzero(np.isin(numbers, codes)).tolist()}
        others = numbers[~np.isin(numbers, every) & ~np.isnan(numbers)]
        span = f"runs from {others.min():g} to {others.max():g}" if len(others) else "is empty"
        message = f"{self.name!r} {span}, apart from {self._cells(cells, 3)}. "
        ways: list[Way] = [
            ("missing", [*self._known(gaps), *codes]),
            ("replace", {str(code): code for code in codes}),
        ]
        if sure:
            message += "That was read as a code for a gap. If it is none, replace it by itself."
        else:
            message += f"Is {listed(codes)} a code for a gap? As it is, it is a measurement."
        self._note("missing.gap_code" if sure else "unreadable.gap_code", message, cells, *ways)
