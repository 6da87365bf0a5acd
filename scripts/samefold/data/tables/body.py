"""Finding the table among a file's cells: its header, and its first and last rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from statistics import median
from typing import NamedTuple

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.core.findings import Finding
from samefold.core.settings import Reading
from samefold.data.files import LayoutError
from samefold.data.limits import check_size
from samefold.data.tables.grid import Cell, Grid, Row, as_text, filled
from samefold.data.tables.header import (
    SAMPLE_ROWS,
    comment_rows,
    describing_rows,
    find_header,
    joined,
    require_no_second_header,
)

FOOTER_ROWS = 20

_SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|mean|average|median)[ .:]*", re.IGNORECASE)
_AFTER_SUMMARY = re.compile(r"[^\d]{1,12}")
"""SD, SEM, max, n and the like. Alone, such a word may as well be data."""
REMARK = re.compile(r"[*†#(`].*|.*:\s.*|(\S+\s+){3,}\S+", re.DOTALL)


class Body(NamedTuple):
    columns: dict[str, Sequence[Cell]]
    lines: list[int]
    above: dict[int, list[str]]
    """The lines above the data, each without its first cell."""


IsData = Callable[[dict[str, Cell]], bool]
"""Given a row's cells by name: whether it is surely no comment, unit or footer."""


def find_body(grid: Grid, reading: Reading, is_data: IsData | None = None) -> Body:
    """What was guessed is added to the grid's findings."""
    if not grid.rows:
        raise SamefoldError(f"{grid.source} is empty.")
    check_size(grid.source, columns=max(map(len, grid.rows)))
    start, head = find_header(grid, reading)
    header = joined([grid.rows[i] for i in head])
    first, last = reading.first_line or 1, reading.last_line or grid.lines[-1]
    kept = [i for i in range(start, len(grid.rows)) if first <= grid.lines[i] <= last]
    if not grid.has_header:
        kept = _data_rows(grid, reading, head, kept, is_data)
    if not kept:
        raise SamefoldError(
            f"{grid.source} has no rows of data under line {grid.lines[max(0, start - 1)]}."
        )
    rows, lines = [grid.rows[i] for i in kept], [grid.lines[i] for i in kept]
    if grid.separator is not None and head:
        header = _aligned(grid, header, rows, lines)
    above = {grid.lines[i]: list(map(as_text, grid.rows[i][1:])) for i in range(min(kept[0], 50))}
    return Body(_columns(grid, header, rows), lines, above)


def _data_rows(
    grid: Grid, reading: Reading, head: list[int], kept: list[int], is_data: IsData | None
) -> list[int]:
    """Of the rows `kept`, those that are no header, comment, description or footer."""
    headers = [grid.rows[i] for i in head]

    def left_out(suspects: Iterable[int], check: IsData | None = is_data) -> str:
        """Takes them from `kept`, and returns their lines."""
        nonlocal kept
        gone = [i for i in suspects if not (check and check(_by_name(headers, grid.rows[i])))]
        kept = sorted(set(kept) - set(gone))
        return listed(grid.lines[i] for i in gone)

    if lines := left_out((i for i in kept if grid.rows[i] in headers), check=None):
        message = f"The header of {grid.source} is repeated on line {lines}, which is left out."
        grid.note("reading.repeated_header", message)
    if lines := left_out(kept[i] for i in comment_rows([grid.rows[i] for i in kept])):
        grid.note("reading.comments", f"A comment on line {lines} of {grid.source} is left out.")
    under = [grid.rows[i] for i in kept[:50]] if reading.first_line is None and head else []
    if lines := left_out(kept[: describing_rows(under)]):
        message = (
            f"What is on line {lines} of {grid.source} seems to describe the columns, and is "
            "left out."
        )
        if not is_data:
            message += " If it is data, set data.first_line; if it names them, data.header_line."
        grid.note("reading.under_header", message, first_line=grid.lines[kept[0]])
    if reading.header_line is None and reading.first_line is None and not reading.transposed:
        require_no_second_header(grid, head, kept)
    footer = _footer_length(grid, kept) if reading.last_line is None else 0
    if lines := left_out(kept[len(kept) - footer :]):
        message = f"A footer or totals on line {lines} of {grid.source} is left out."
        grid.note("reading.footer", message, last_line=grid.lines[kept[-1]])
    return kept


def _by_name(headers: list[Row], row: Row) -> dict[str, Cell]:
    names = joined(headers)
    if len(row) == len(names) + 1 and row[-1] != "":  # R gives its row names no header
        names = ["", *names]
    return {
        as_text(name) or f"column {n}": cell
        for n, (name, cell) in enumerate(zip_longest(names, row, fillvalue=""), start=1)
    }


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
        new = label not in above
        summary = new and _SUMMARY.fullmatch(label)
        remark = new and filled(row) == 1 and usual > 1 and REMARK.fullmatch(label)
        sparse = 2 * filled(row) < usual
        if not (summary or remark or sparse or (new and _AFTER_SUMMARY.fullmatch(label))):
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


def _aligned(grid: Grid, header: Row, rows: list[Row], lines: list[int]) -> Row:
    """The header of a text file, once every row is known to line up with it."""
    lengths = Counter(map(len, rows))
    one_more = set(lengths) == {len(header) + 1} and any(row[-1] != "" for row in rows)
    if one_more and len({row[0] for row in rows}) == len(rows):  # R gives its row names no header
        return ["", *header]
    named = max(place for place, cell in enumerate(header, start=1) if cell != "")
    usual = lengths.most_common(1)[0][0]
    for row, line in zip(rows, lines, strict=True):
        if filled(row[len(header) :]) or len(row) > max(usual, len(header)):
            raise LayoutError(
                f"Line {line} of {grid.source} has {len(row)} cells, but the header has "
                f"{len(header)}. Put quotes around a cell that holds the separator, unless the "
                "separator or the header is another one.",
                ("separator", ";"),
                ("header_line", 2),
            )
    if short := [i for i, row in enumerate(rows) if len(row) < named]:
        message = (
            f"Line {listed(lines[i] for i in short)} of {grid.source} has fewer cells than "
            "the header, and was filled with gaps at its end. Check that no separator is missing."
        )
        grid.findings.append(Finding("missing.short_lines", [], message, short))
    return header


def _columns(grid: Grid, header: Row, rows: list[Row]) -> dict[str, Sequence[Cell]]:
    """Each column under a name of its own. One with neither a name nor a value is dropped."""
    width = max(len(header), *map(len, rows))
    check_size(grid.source, rows=len(rows), cells=len(rows) * width)
    padded = (row + [""] * (width - len(row)) for row in rows)
    given = {as_text(cell) for cell in header}
    columns: dict[str, Sequence[Cell]] = {}
    renamed, copies = [], Counter[str]()
    # Tuples, since the garbage collector would visit every cell of a list again and again.
    pairs = zip_longest(header, zip(*padded, strict=True), fillvalue="")
    for place, (first, cells) in enumerate(pairs, start=1):
        if first == "" and not filled(cells):
            continue
        name = base = as_text(first) or f"column {place}"
        while name in columns or (name != as_text(first) and name in given):
            copies[base] += 1
            name = f"{base} ({copies[base] + 1})"
        if header and name != as_text(first):
            renamed.append(name)
        columns[name] = cells
    if renamed:
        message = f"Blank or repeated headers of {grid.source} were named {quoted(renamed)}."
        grid.findings.append(Finding("reading.renamed", renamed, message))
    return columns
