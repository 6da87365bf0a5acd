"""Finding the table among a file's cells: its header, and its first and last rows."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.core.findings import Code, Finding, config_line
from samefold.reading.limits import check_size
from samefold.reading.tables.dates import date_readings
from samefold.reading.tables.gaps import gap_among_numbers
from samefold.reading.tables.grid import Cell, Grid, as_text, filled
from samefold.reading.tables.numbers import almost_a_number, readings
from samefold.settings import Reading

HEADER_ROWS, SAMPLE_ROWS, SAMPLE_COLUMNS = 40, 200, 200
"""How far down a header may be, and how much is looked at to find it."""
FOOTER_ROWS = 20

_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|mean|average|median)[ .:]*", re.IGNORECASE)
_AFTER_SUMMARY = re.compile(r"[^\d]{1,12}")
"""SD, SEM, max, n and the like. Alone, such a word may as well be data."""
_REMARK = re.compile(r"[*†#(].*|.*:\s.*|(\S+\s+){3,}\S+", re.DOTALL)


@dataclass(frozen=True)
class Body:
    columns: dict[str, list[Cell]]
    lines: list[int]
    findings: list[Finding]


def find_body(grid: Grid, reading: Reading) -> Body:
    if not grid.rows:
        raise SamefoldError(f"{grid.source} is empty.")
    check_size(grid.source, columns=max(map(len, grid.rows)))
    findings: list[Finding] = []

    def note(code: Code, message: str, key: str, line: int) -> None:
        findings.append(Finding(code, [], message, remedy=config_line(f"data.{key}", line)))

    top, named = _header(grid, reading)
    header = grid.rows[top] if named else []
    if reading.header_line is None and not named:
        note(
            "reading.header",
            f"{grid.source} seems to have no header; its columns were numbered.",
            "header_line",
            0,
        )
    elif reading.header_line is None and top:
        line = grid.lines[top]
        note(
            "reading.header",
            f"The header is line {line} of {grid.source}; what is above is not.",
            "header_line",
            line,
        )

    first, last = reading.first_line or 1, reading.last_line or grid.lines[-1]
    kept = [i for i in range(top + named, len(grid.rows)) if first <= grid.lines[i] <= last]
    if not grid.has_header:
        if repeats := [i for i in kept if grid.rows[i] == header]:
            lines = listed(grid.lines[i] for i in repeats)
            message = f"The header of {grid.source} is repeated on line {lines}, which is left out."
            findings.append(Finding("reading.repeated_header", [], message))
            kept = sorted(set(kept) - set(repeats))
        if reading.first_line is None and named and _is_units([grid.rows[i] for i in kept[:50]]):
            line = grid.lines[kept.pop(0)]
            note(
                "reading.under_header",
                f"Line {line} of {grid.source} holds units, not data.",
                "first_line",
                line + 1,
            )
        if reading.last_line is None and (footer := _footer_length(grid, kept)):
            lines, kept = listed(grid.lines[i] for i in kept[-footer:]), kept[:-footer]
            message = f"A footer or totals on line {lines} of {grid.source} is left out."
            note("reading.footer", message, "last_line", grid.lines[kept[-1]])
    if not kept:
        raise SamefoldError(f"{grid.source} has no rows of data under line {grid.lines[top]}.")

    rows, numbers = [grid.rows[i] for i in kept], [grid.lines[i] for i in kept]
    if grid.separator is not None and named:
        header = _aligned(header, rows, numbers, grid.source, findings)
    return Body(_columns(header, rows, grid.source, findings), numbers, findings)


def _number(cell: Cell) -> float | None:
    return next((n for n in readings(as_text(cell)) if n is not None), None)


def _could_be_a_name(cell: Cell) -> bool:
    if not isinstance(cell, str) or not cell or _number(cell) is not None:
        return False
    return not (gap_among_numbers(cell) or almost_a_number(cell) or any(date_readings(cell)))


def _header(grid: Grid, reading: Reading) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    if grid.has_header or reading.header_line == 0:
        return 0, grid.has_header
    if reading.header_line is not None:
        if reading.header_line not in grid.lines:
            raise SamefoldError(
                f"data.header_line: line {reading.header_line} of {grid.source} is blank."
            )
        return grid.lines.index(reading.header_line), True

    rows = [row[:SAMPLE_COLUMNS] for row in grid.rows[:SAMPLE_ROWS]]
    usual = median(map(filled, rows[len(rows) // 2 :]))
    seen = Counter(pair for row in set(map(tuple, rows)) for pair in enumerate(row))

    def names(i: int) -> int:
        """Distinct words that recur nowhere in their column. A corner left blank counts as one."""
        words = {
            c for pair in enumerate(rows[i]) if seen[pair] == 1 and _could_be_a_name(c := pair[1])
        }
        return len(words) + (rows[i][0] == "" and filled(rows[i]) == len(rows[i]) - 1)

    wide = [i for i, row in enumerate(rows[:HEADER_ROWS]) if 2 * filled(row) > usual] or [0]
    # Data start at the first row that has numbers and is as full as any above it.
    for end, i in enumerate(wide[1:], start=1):
        numeric = any(_number(cell) is not None for cell in rows[i])
        if numeric and max(filled(rows[j]) for j in wide[:end]) >= usual:
            wide = wide[:end]
            break
    top = max(wide, key=lambda i: (names(i), filled(rows[i]) >= usual))
    numbers = [n for n in map(_number, rows[top]) if n is not None]
    # Numbers that only rise or only fall can be names: years, wavelengths, masses.
    steps = {(a < b) - (a > b) for a, b in pairwise(numbers)}
    axis = steps in ({1}, {-1}) and (len(numbers) > 5 or names(top) > 0)
    return top, 2 * len(numbers) <= filled(rows[top]) or axis or names(top) > 1


def _is_units(rows: list[list[Cell]]) -> bool:
    """Whether the first row has words, and no number, over columns of numbers."""
    if len(rows) < 3 or any(_number(cell) is not None for cell in rows[0]):
        return False
    over_numbers: list[str] = []
    elsewhere: list[str] = []
    nameless = False
    for place, cell in enumerate(map(as_text, rows[0])):
        below = [row[place] for row in rows[1:] if place < len(row) and row[place] != ""]
        numeric = 2 * sum(_number(value) is not None for value in below) > len(below)
        if cell:
            (over_numbers if numeric else elsewhere).append(cell)
        elif below and not numeric:
            nameless = True
    if not over_numbers or any(map(almost_a_number, over_numbers)):
        return False
    # A row of data has a name or a label of its own.
    if not all(
        gap_among_numbers(cell) or cell[0] in "([" or cell.casefold().startswith("unit")
        for cell in elsewhere
    ):
        return False
    dashes = set(over_numbers) == {"-"}
    return (
        any(not gap_among_numbers(cell) for cell in over_numbers)
        or dashes
        or (nameless and not elsewhere)
    )


def _footer_length(grid: Grid, kept: list[int]) -> int:
    """How many last rows are summaries, lone remarks, or sparse rows set off by a blank line."""
    if len(kept) < 3:
        return 0
    usual = median(filled(grid.rows[i]) for i in kept[:SAMPLE_ROWS])
    length, only_sparse = 0, True
    for back in range(1, min(FOOTER_ROWS, len(kept) // 2) + 1):
        row = grid.rows[kept[-back]]
        place, label = next((p, as_text(cell)) for p, cell in enumerate(row) if cell != "")
        above = {
            as_text(grid.rows[i][place]) for i in kept[:-back][-1000:] if place < len(grid.rows[i])
        }
        summary = _SUMMARY.fullmatch(label) and label not in above
        remark = filled(row) == 1 and usual > 1 and _REMARK.fullmatch(label) and label not in above
        sparse = 2 * filled(row) < usual
        if not (
            summary or remark or sparse or (_AFTER_SUMMARY.fullmatch(label) and label not in above)
        ):
            break
        set_off = grid.lines[kept[-back]] - grid.lines[kept[-back] - 1] > 1
        only_sparse = only_sparse and bool(sparse or remark or summary)
        if (
            (summary and back - length <= 6)
            or (set_off and only_sparse)
            or (remark and length == back - 1)
        ):
            length = back
    return length


def _aligned(
    header: list[Cell],
    rows: list[list[Cell]],
    lines: list[int],
    source: str,
    findings: list[Finding],
) -> list[Cell]:
    """The header of a text file, once every row is known to line up with it."""
    lengths = Counter(map(len, rows))
    one_more = set(lengths) == {len(header) + 1} and any(row[-1] != "" for row in rows)
    if one_more and len({row[0] for row in rows}) == len(rows):  # R gives its row names no header
        return ["", *header]
    named = max(place for place, cell in enumerate(header, start=1) if cell != "")
    usual = lengths.most_common(1)[0][0]
    for row, line in zip(rows, lines, strict=True):
        if filled(row[len(header) :]) or len(row) > max(usual, len(header)):
            raise SamefoldError(
                f"Line {line} of {source} has {len(row)} cells, but the header has {len(header)}. "
                "Put quotes around a cell that holds the separator, or set data.separator or "
                "data.header_line."
            )
    if short := [number for number, row in enumerate(rows) if len(row) < named]:
        message = (
            f"Line {listed(lines[number] for number in short)} of {source} has fewer cells than "
            "the header, and was filled with gaps at its end. Check that no separator is missing."
        )
        findings.append(Finding("missing.short_lines", [], message, short))
    return header


def _columns(
    header: list[Cell], rows: list[list[Cell]], source: str, findings: list[Finding]
) -> dict[str, list[Cell]]:
    """Each column under a name of its own. One with neither a name nor a value is dropped."""
    width = max(len(header), *map(len, rows))
    check_size(source, rows=len(rows), cells=len(rows) * width)
    padded = (row + [""] * (width - len(row)) for row in [header, *rows])
    given = {as_text(cell) for cell in header}
    columns: dict[str, list[Cell]] = {}
    renamed = []
    for place, (first, *cells) in enumerate(zip(*padded, strict=True), start=1):
        if first == "" and not filled(cells):
            continue
        name = base = as_text(first) or f"column {place}"
        copy = 1
        while name in columns or (name != as_text(first) and name in given):
            copy += 1
            name = f"{base} ({copy})"
        if header and name != as_text(first):
            renamed.append(name)
        columns[name] = cells
    if renamed:
        message = f"Blank or repeated headers of {source} were named {quoted(renamed)}."
        findings.append(Finding("reading.renamed", renamed, message))
    return columns
