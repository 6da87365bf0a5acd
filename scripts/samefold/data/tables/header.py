"""Finding a table's header, and the rows under it that describe the columns."""

import re
from collections import Counter
from itertools import pairwise, takewhile, zip_longest
from statistics import median

from samefold.core.errors import SamefoldError
from samefold.core.settings import Reading
from samefold.data.files import LayoutError
from samefold.data.tables.date_text import date_readings
from samefold.data.tables.gaps import gap_among_numbers
from samefold.data.tables.grid import Cell, Grid, Row, as_text, filled
from samefold.data.tables.number_text import almost_a_number, plain_number

HEADER_ROWS, SAMPLE_ROWS, SAMPLE_COLUMNS = 40, 200, 200
"""How far down a header may be, and how much is looked at to find it."""
DESCRIBING_ROWS = 10


def find_header(grid: Grid, reading: Reading) -> tuple[int, list[int]]:
    """The index of the first row that may be data, and the indices of the header's rows."""
    given = reading.header_line
    if grid.has_header or (reading.transposed and given is None):
        return 1, [0]
    if given == 0:
        return 0, []
    if given is not None:
        lines = sorted(given) if isinstance(given, list) else [given]
        for line in (line for line in lines if line not in grid.lines):
            raise SamefoldError(f"data.header_line: line {line} of {grid.source} is blank.")
        return grid.lines.index(lines[-1]) + 1, list(map(grid.lines.index, lines))

    start, head = _guessed([row[:SAMPLE_COLUMNS] for row in grid.rows[:SAMPLE_ROWS]])
    lines = [grid.lines[i] for i in head]
    if not head:
        message = f"{grid.source} seems to have no header; its columns were numbered."
        if start:
            message += f" What is above line {grid.lines[start]} is left out."
        setting = {"first_line": grid.lines[start]} if start else {"header_line": 0}
        grid.note("reading.header", message, **setting)
    elif len(head) > 1:
        last = next(filter(None, reversed(joined([grid.rows[i] for i in head]))))
        message = (
            f"Lines {lines[0]} and {lines[1]} of {grid.source} were joined into one header, which "
            f"ends with {last!r}."
        )
        grid.note("reading.header", message, header_line=lines)
    elif head[0]:
        message = f"The header is line {lines[0]} of {grid.source}; what is above is not read."
        grid.note("reading.header", message, header_line=lines[0])
    return start, head


def _guessed(rows: list[Row]) -> tuple[int, list[int]]:
    top, named = _likeliest(rows)
    for upper in (top - 1, top) if named else (top - 2, top - 1):
        if 0 <= upper < len(rows) - 2:
            data = next(filter(has_numbers, rows[upper + 2 : upper + DESCRIBING_ROWS]), [])
            if _are_one_header(rows[upper], rows[upper + 1], data):
                return upper + 2, [upper, upper + 1]
    return (top + 1, [top]) if named else (top, [])


def joined(rows: list[Row]) -> Row:
    """One name per column. A heading also holds for the columns that have none, to its right."""
    if len(rows) <= 1:
        return rows[0] if rows else []
    names: Row = []
    headings, times, first = [""] * (len(rows) - 1), Counter(map(as_text, rows[-1])), ""
    for *upper, lowest in zip_longest(*(map(as_text, row) for row in rows), fillvalue=""):
        first = lowest if any(upper) else first
        # Where the names under a heading recur under others, one that does not has no heading.
        under = lowest and not times[lowest] == 1 < times[first]
        headings = [new or (old if under else "") for old, new in zip(headings, upper, strict=True)]
        names.append(" ".join(dict.fromkeys(filter(None, [*headings, lowest]))))
        if not lowest or lowest in upper:
            headings = [""] * len(upper)
    return names


def comment_rows(rows: list[Row]) -> list[int]:
    """Those that start with `#`, and have neither a number nor a cell that the data have too."""
    marked = {i for i, row in enumerate(rows) if _is_comment(row) and not has_numbers(row)}
    if not marked or 4 * len(marked) > len(rows) + 2:
        return []
    others = [row for i, row in enumerate(rows[:SAMPLE_ROWS]) if i not in marked]
    data = {pair for row in others for pair in enumerate(row[:SAMPLE_COLUMNS]) if pair[1] != ""}
    return sorted(i for i in marked if data.isdisjoint(enumerate(rows[i])))


def _is_comment(row: Row) -> bool:
    first = row[0] if isinstance(row[0], str) else ""
    return bool(re.match(r"#+\s*[^\W\d]", first)) and not gap_among_numbers(first)


def has_numbers(row: Row) -> bool:
    return any(map(_is_number, row[:SAMPLE_COLUMNS]))


def describing_rows(rows: list[Row]) -> int:
    """How many of the first rows hold units, types or descriptions, and no data."""
    rows = [row[:SAMPLE_COLUMNS] for row in rows[:50]]
    wordy = len(list(takewhile(lambda row: not has_numbers(row), rows[:DESCRIBING_ROWS])))
    below = rows[wordy:]
    if len(below) < 2:
        return 0
    for count, row in enumerate(rows[:wordy]):
        # Under one such row, another need only have a word that no row of data has for a label.
        further = count and _labels_nothing(_columns_under(row, below))
        if not (further or _is_units(row, below) or _describes(row, below)):
            return count
    return wordy


def require_no_second_header(grid: Grid, header: list[int], kept: list[int]) -> None:
    """A full row of names under some rows of numbers leaves in doubt where the table begins."""
    rows = [grid.rows[i][:SAMPLE_COLUMNS] for i in kept[:50]]
    for place, row in enumerate(rows[: min(DESCRIBING_ROWS, len(rows) // 3)]):
        distinct = len(set(row)) == len(row) > 2 and all(map(_could_be_a_name, row))
        if distinct and _describes(row, rows[place + 1 :]):
            first, second = grid.lines[header[0]] if header else 0, grid.lines[kept[place]]
            raise LayoutError(
                f"Line {second} of {grid.source} looks like a header, but has rows of numbers "
                "above it. The table may begin there, or further up.",
                ("header_line", second),
                ("header_line", first),
            )


def _is_number(cell: Cell) -> bool:
    return not isinstance(cell, str) or bool(plain_number(cell))


def _could_be_a_name(cell: Cell) -> bool:
    if not isinstance(cell, str) or not cell or _is_number(cell):
        return False
    return not (gap_among_numbers(cell) or almost_a_number(cell) or any(date_readings(cell)))


def _likeliest(rows: list[Row]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header."""
    usual = median(map(filled, rows[len(rows) // 2 :]))
    comments = len(list(takewhile(lambda row: as_text(row[0]).startswith("#"), rows)))
    seen = Counter(pair for row in set(map(tuple, rows)) for pair in enumerate(row))

    def names(i: int) -> int:
        """Distinct words that recur nowhere in their column. A corner left blank counts as one."""
        words = {c for p in enumerate(rows[i]) if seen[p] == 1 and _could_be_a_name(c := p[1])}
        return len(words) + (rows[i][0] == "" and filled(rows[i]) == len(rows[i]) - 1)

    if 0 < comments < len(rows) - 1 and filled(after := rows[comments]) >= usual:
        below = rows[comments + 1 :]
        all_names = comments > 1 and names(comments) == filled(after)
        if (all_names or _describes(after, below)) and not _is_units(after, below):
            return comments, True
    wide = [i for i, row in enumerate(rows[:HEADER_ROWS]) if 2 * max(filled(row), names(i)) > usual]
    wide = wide or [0]
    # Data start at the first row that has numbers and is as full as any above it.
    for end, i in enumerate(wide[1:], start=1):
        above = [filled(rows[j]) for j in wide[:end]]
        if has_numbers(rows[i]) and (max(above) >= usual or _completed(rows, i, usual)):
            wide = wide[:end]
            break
    top = max(wide, key=lambda i: (names(i), filled(rows[i]) >= usual))
    numbers = [n.under(".") for cell in rows[top] if (n := plain_number(as_text(cell)))]
    # Numbers that only rise or only fall can be names: years, wavelengths, masses.
    steps = {(a < b) - (a > b) for a, b in pairwise(numbers)}
    axis = steps in ({1}, {-1}) and (len(numbers) > 5 or names(top) > 0)
    return top, 2 * len(numbers) <= filled(rows[top]) or axis or names(top) > 1


def _completed(rows: list[Row], i: int, usual: float) -> bool:
    return i >= 2 and _are_one_header(*rows[i - 2 : i + 1]) and filled(rows[i]) >= usual


def _are_one_header(upper: Row, lower: Row, data: Row) -> bool:
    """Whether neither row names every column once, and together they do."""
    used = [place for place, cell in enumerate(data) if cell != ""]

    def distinct(row: Row) -> int:
        return len({row[place] for place in used if place < len(row)} - {""})

    if not has_numbers(data) or filled(upper) < 2 or _is_comment(lower):
        return False
    if max(distinct(upper), distinct(lower)) == len(used):
        return False
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    spans = [b for (a, b), (c, d) in pairwise(pairs) if a and b != "" and a != b and c == "" != d]
    if has_numbers(lower):  # names such as minutes, if they begin again under each heading
        return len(spans) > 1 == len(set(spans)) and lower[0] == ""
    repeats = all(len(set(row) - {""}) < filled(row) for row in (upper, lower))
    # A corner that only the lower row leaves blank is a column of row names.
    corner = pairs[0] == ("", "") and 0 in used
    if corner and distinct(lower) == len(used) - 1:
        return False
    return bool(spans or repeats) and distinct(joined([upper, lower])) + corner == len(used)


def _columns_under(row: Row, below: list[Row]) -> list[tuple[str, list[Cell], bool]]:
    """Each cell of the row, the filled cells under it, and whether those are mostly numbers."""
    found = []
    for place, cell in enumerate(map(as_text, row)):
        under = [other[place] for other in below if place < len(other) and other[place] != ""]
        values = [c for c in under if not gap_among_numbers(as_text(c))]
        found.append((cell, under, 2 * sum(map(_is_number, values)) > len(values)))
    return found


def _labels_nothing(columns: list[tuple[str, list[Cell], bool]]) -> bool:
    """Whether it has a word over a column of categories, and shares no cell with the data."""
    over_labels = any(c and not numeric and len(set(u)) < len(u) for c, u, numeric in columns)
    return over_labels and not any(cell in under for cell, under, _ in columns)


def _describes(row: Row, below: list[Row]) -> bool:
    """Whether it has a word over every column of numbers, and shares no cell with the data."""
    if has_numbers(row):
        return False
    columns = _columns_under(row, below)
    over_numbers = [cell for cell, _, numeric in columns if numeric]
    return (
        len(over_numbers) + _labels_nothing(columns) >= 2
        and all(map(_could_be_a_name, over_numbers or [""]))
        and not any(cell in under for cell, under, _ in columns)
    )


def _is_units(row: Row, below: list[Row]) -> bool:
    """Whether it has words over columns of numbers, and no name or label of its own."""
    columns = _columns_under(row, below)
    over_numbers = [cell for cell, _, numeric in columns if cell and numeric]
    elsewhere = [cell for cell, _, numeric in columns if cell and not numeric]
    nameless = any(under and not cell and not numeric for cell, under, numeric in columns)
    if not over_numbers or any(map(almost_a_number, over_numbers)):
        return False
    if not all(
        gap_among_numbers(cell) or cell[0] in "([" or cell.casefold().startswith("unit")
        for cell in elsewhere
    ):
        return False
    # `[mm]` would pass for a gap, and `Undetermined` for a unit, but only a gap recurs.
    words = [c for c, under, numeric in columns if c and numeric and c not in under]
    return (
        any(word[0] == "[" or not gap_among_numbers(word) for word in words)
        or set(over_numbers) == {"-"}
        or (nameless and not elsewhere)
    )
