"""The cells of a matrix's file. Which columns are bins is not settled here."""

import csv
import io
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.core.names import folded
from samefold.core.settings import Reading
from samefold.data.files import decode, read_bytes
from samefold.data.tables.delimited import bare_numbers, find_separator
from samefold.data.tables.gaps import gap_among_numbers
from samefold.data.tables.table_file import binary_format, load_table

NUMBER = re.compile(r"\d(?:[\d.,]*\d)?(?:[eE][+-]?\d+)?")
ID_HEADER = re.compile(r".*(?:id|index|row|sample|spectrum|name|file|no\.?)", re.I)
LEAST_RISING = 9
"""No spectrum rises through so many bins and has no others."""


@dataclass(frozen=True)
class Cells:
    source: str
    numbers: np.ndarray
    """(rows, columns), float32, with NaN for a gap and for a word."""
    header: list[str]
    """Empty if there is none."""
    words: dict[int, str]
    """The columns that are not all numbers, each with a cell that shows it."""
    typed: Callable[[int], list[str]]
    """A column as it was typed."""

    @property
    def width(self) -> int:
        return self.numbers.shape[1]

    def name(self, place: int) -> str:
        """As the reader of tables would call that column."""
        return (self.header[place] if self.header else "") or f"column {place + 1}"

    def is_whole(self, place: int) -> bool:
        """Whether that column has a whole number in every row."""
        return not (self.numbers[:, place] % 1).any()

    def masses(self, places: Sequence[int]) -> np.ndarray | None:
        """Of those columns, if the header gives them."""
        return masses_of([self.header[place] for place in places]) if self.header else None


def masses_of(names: Sequence[str]) -> np.ndarray | None:
    """From names such as `2001.5` or `mz_2001.5`. Counting from 0 or 1 is not an axis."""
    found = [re.fullmatch(r"\D*?(\d+(?:[.,]\d+)?)\s*", name) for name in names]
    mz = np.array([float(match[1].replace(",", ".")) for match in found if match])
    return mz if len(set(mz)) == len(names) > 1 and mz.min() > 1 else None


def read_cells(path: Path, known: Collection[str], rows: int | None = None) -> Cells:
    """A header can be numbers too. It is told by `known` names, or by the `rows` expected."""
    if (content := read_bytes(path)).startswith(b"\x93NUMPY"):
        return _from_array(content, path.name)
    text = "" if binary_format(content) else decode(content, path.name)[0].strip("\r\n")
    return _plain(text.splitlines(), path.name, known, rows) or _from_table(path, known, rows)


def _from_array(content: bytes, source: str) -> Cells:
    try:
        numbers = np.load(io.BytesIO(content)).astype(np.float32)
    except ValueError as error:
        raise SamefoldError(f"spectra.matrix: {source} is no array of numbers: {error}") from None
    if numbers.ndim != 2 or not numbers.size:
        raise SamefoldError(
            f"spectra.matrix: {source} has the shape {numbers.shape}. It needs a row for each "
            "spectrum and a column for each bin."
        )
    return Cells(source, numbers, [], {}, lambda place: [f"{n:.9g}" for n in numbers[:, place]])


def _plain(lines: list[str], source: str, known: Collection[str], rows: int | None) -> Cells | None:
    """The usual file, read quickly: whole lines with a point for the decimal mark."""
    if not lines:
        return None
    separator = find_separator("\n".join(lines[-3:]))

    def split(line: str) -> list[str]:
        reader = csv.reader([line.rstrip(" ")], delimiter=separator, skipinitialspace=True)
        return [cell.strip() for cell in next(reader, [])]

    first, last = split(lines[0]), split(lines[-1])
    if not last or len(last) - len(first) not in (0, 1):
        return None
    is_header = len(first) < len(last) or _is_header(first, last, known, len(lines) - 1 == rows)
    header = [""] * (len(last) - len(first)) + first if is_header else []  # R heads no row names
    body = lines[1:] if is_header else lines
    if not body or min(line.count(separator) for line in body) < len(last) - 1:
        return None

    def parsed(**options: object) -> pd.DataFrame:
        text, mark = io.StringIO("\n".join(body)), separator.strip(" ") or r"\s+"
        return pd.read_csv(text, sep=mark, header=None, low_memory=False, **options)

    def typed(place: int) -> list[str]:
        return parsed(usecols=[place], dtype=str, na_filter=False)[place].str.strip().tolist()

    words: dict[int, str] = {}
    if (numbers := bare_numbers(body, np.float32)) is None:
        try:
            frame = parsed(skipinitialspace=True)
        except ValueError:
            return None
        text = frame.select_dtypes(exclude="number").astype(object)
        words = {int(place): str(cells.dropna().iloc[0]) for place, cells in text.items()}
        distinct = map(str, set(text.stack().dropna()))
        if any(_is_number(cell) or gap_among_numbers(cell) for cell in distinct):
            return None  # other decimal marks, and other words for a gap, need the full reader
        numbers = frame.select_dtypes("number").reindex(columns=frame.columns).to_numpy(np.float32)
    if numbers.shape != (len(body), len(last)):
        return None
    return Cells(source, numbers, header, words, typed)


def _from_table(path: Path, known: Collection[str], rows: int | None) -> Cells:
    table = load_table(path, Reading(), gap_codes=False)
    unread = {f.columns[0]: f.rows for f in table.findings if f.kind == "unreadable"}
    words = {
        place: next(filter(None, table.text[name].iloc[unread.get(name) or slice(None)]), "")
        for place, name in enumerate(table.values)
        if name in unread
        or (table.kind(name) != "number" and not all(map(_is_gap, table.text[name])))
    }
    numbers = table.values.select_dtypes("number").reindex(columns=table.values.columns)
    matrix = numbers.to_numpy(np.float32, copy=True)
    matrix[[r for f in table.findings if f.code == "missing.short_lines" for r in f.rows]] = np.nan
    header = ["" if re.fullmatch(r"column \d+", name) else name for name in table.values]
    cells = Cells(path.name, matrix, header, words, lambda n: table.text.iloc[:, n].tolist())
    if any(header):
        return cells
    first, last = (table.text.iloc[row].tolist() for row in (0, -1))
    if not _is_header(first, last, known, len(table) - 1 == rows):
        return replace(cells, header=[])
    return replace(cells, numbers=matrix[1:], header=first, typed=lambda n: cells.typed(n)[1:])


def _is_gap(cell: str) -> bool:
    return not cell or gap_among_numbers(cell)


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell.lstrip("+-").removeprefix(".").removesuffix(".")))


def _is_header(
    cells: Sequence[str], below: Sequence[str], known: Collection[str], one_too_many: bool
) -> bool:
    """Words over numbers, names that are known, or masses in order. All else is a spectrum."""
    words = {
        place: cell
        for place, cell in enumerate(cells)
        if not (_is_number(cell) or _is_gap(cell) or cell.endswith("inf"))
    }
    if any(_is_number(below[place]) for place in words) or ID_HEADER.fullmatch(words.get(0, "")):
        return True
    names = [cell for cell in cells if _is_number(cell)]
    if len(set(names)) < len(names) or len(names) + len(words) < len(cells) - 1:
        return False
    shared = set(map(_rounded, cells)) & set(map(_rounded, known))
    steps = np.diff(pd.to_numeric([name.replace(",", ".") for name in names], errors="coerce"))
    return bool(
        2 * len(shared) > len(cells)
        or ((steps > 0).all() and (one_too_many or len(names) >= LEAST_RISING))
        or (one_too_many and ((steps < 0).all() or not cells[0]))
    )


def _rounded(name: str) -> str:
    """What `2001.52` and `mz_2001.5` share."""
    return whole[0] if (whole := re.search(r"\d+", name)) else folded(name)
