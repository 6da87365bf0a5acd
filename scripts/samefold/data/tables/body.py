"""Finding the table among a file's cells: its header, and its first and last rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.core.findings import Code, Finding, config_line
from samefold.core.settings import Reading
from samefold.data.files import LayoutError
from samefold.data.limits import check_size
from samefold.data.tables.grid import Cell, Grid, as_text, filled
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
REMARK = re.compile(r"[*†#(].*|.*:\s.*|(\S+\s+){3,}\S+", re.DOTALL)


@dataclass(frozen=True)
class Body:
    columns: dict[str, Sequence[Cell]]
    lines: list[int]
    findings: list[Finding]
    above: dict[int, list[str]]
    """The lines above the data, each without its first cell."""


def find_body(
    grid: Grid, reading: Reading, is_data: Callable[[dict[str, Cell]], bool] | None = None
) -> Body:
    """A row for which `is_data` holds, given its cells by name, is no comment, unit or footer."""
    if not grid.rows:
        raise SamefoldError(f"{grid.source} is empty.")
    check_size(grid.source, columns=max(map(len, grid.rows)))
    findings: list[Finding] = []

    def note(code: Code, message: str, key: str, line: object) -> None:
        findings.append(Finding(code, [], message, remedy=config_line(f"data.{key}", line)))

    start, head = find_header(grid, reading)
    header, head_lines = joined([grid.rows[i] for i in head]), [grid.lines[i] for i in head]
    if reading.header_line is None and not head:
        message = f"{grid.source} seems to have no header; its columns were numbered."
        if start:
            message += f" What is above line {grid.lines[start]} is left out."
        setting = ("first_line", grid.lines[start]) if start else ("header_line", 0)
        note("reading.header", message, *setting)
    elif reading.header_line is None and len(head) > 1:
        message = (
            f"Lines {head_lines[0]} and {head_lines[1]} of {grid.source} were joined into one "
            f"header, which ends with {next(filter(None, header[::-1]))!r}."
        )
        note("reading.header", message, "header_line", head_lines)
    elif reading.header_line is None and head[0]:
        message = f"The header is line {head_lines[0]} of {grid.source}; what is above is not read."
        note("reading.header", message, "header_line", head_lines[0])

    first, last = reading.first_line or 1, reading.last_line or grid.lines[-1]
    kept = [i for i in range(start, len(grid.rows)) if first <= grid.lines[i] <= last]

    def left_out(suspects: Iterable[int]) -> str:
        """Takes them from `kept`, and returns their lines."""
        gone = [i for i in suspects if not (is_data and is_data(_by_name(header, grid.rows[i])))]
        kept[:] = sorted(set(kept) - set(gone)) if gone else kept
        return listed(grid.lines[i] for i in gone)

    if not grid.has_header:
        if repeats := [i for i in kept if any(grid.rows[i] == grid.rows[h] for h in head)]:
            lines = listed(grid.lines[i] for i in repeats)
            message = f"The header of {grid.source} is repeated on line {lines}, which is left out."
            findings.append(Finding("reading.repeated_header", [], message))
            kept = sorted(set(kept) - set(repeats))
        if lines := left_out(kept[i] for i in comment_rows([grid.rows[i] for i in kept])):
            message = f"A comment on line {lines} of {grid.source} is left out."
            findings.append(Finding("reading.comments", [], message))
        under = [grid.rows[i] for i in kept[:50]] if reading.first_line is None and head else []
        if lines := left_out(kept[: describing_rows(under)]):
            message = (
                f"What is on line {lines} of {grid.source} seems to describe the columns, and is "
                "left out."
            )
            if not is_data:
                message += (
                    " If it is data, set data.first_line; if it names them, data.header_line."
                )
            note("reading.under_header", message, "first_line", grid.lines[kept[0]])
        if reading.header_line is None and reading.first_line is None:
            require_no_second_header(grid, head, kept)
        footer = _footer_length(grid, kept) if reading.last_line is None else 0
        if lines := left_out(kept[len(kept) - footer :]):
            message = f"A footer or totals on line {lines} of {grid.source} is left out."
            note("reading.footer", message, "last_line", grid.lines[kept[-1]])
    if not kept:
        raise SamefoldError(
            f"{grid.source} has no rows of data under line {grid.lines[max(0, start - 1)]}."
        )

    rows, numbers = [grid.rows[i] for i in kept], [grid.lines[i] for i in kept]
    if grid.separator is not None and head:
        header = _aligned(header, rows, numbers, grid.source, findings)
    above = {grid.lines[i]: list(map(as_text, grid.rows[i][1:])) for i in range(min(kept[0], 50))}
    return Body(_columns(header, rows, grid.source, findings), numbers, findings, above)


def _by_name(header: list[Cell], row: list[Cell]) -> dict[str, Cell]:
    names = (
        ["", *header] if len(row) == len(header) + 1 and row[-1] != "" else header
    )  # as R writes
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
        summary = _SUMMARY.fullmatch(label) and label not in above
        remark = filled(row) == 1 and usual > 1 and REMARK.fullmatch(label) and label not in above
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
            raise LayoutError(
                f"Line {line} of {source} has {len(row)} cells, but the header has {len(header)}. "
                "Put quotes around a cell that holds the separator, unless the separator or the "
                "header is another one.",
                ("separator", ";"),
                ("header_line", 2),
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
) -> dict[str, Sequence[Cell]]:
    """Each column under a name of its own. One with neither a name nor a value is dropped."""
    width = max(len(header), *map(len, rows))
    check_size(source, rows=len(rows), cells=len(rows) * width)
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
        message = f"Blank or repeated headers of {source} were named {quoted(renamed)}."
        findings.append(Finding("reading.renamed", renamed, message))
    return columns
