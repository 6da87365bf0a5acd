"""From delimited text to cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from samefold.core.errors import SamefoldError, listed
from samefold.core.settings import Reading
from samefold.data.files import chunks, decode, is_web_page, read_bytes
from samefold.data.limits import LIMITS, check_size
from samefold.data.tables.grid import Cell, Grid, tidy
from samefold.data.tables.number_text import plain_number

SEPARATORS = ("\t", ";", "|", ",")
"""Rarest in ordinary text first, which is how a tie is settled."""
SAMPLE_ROWS, SAMPLE_CHARACTERS, SAMPLE_CELLS = 200, 2**22, 50


def delimited_grid(path: Path, reading: Reading) -> Grid:
    _measure(path)
    text, encoding = decode(read_bytes(path), path.name, reading.encoding)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    told = reading.separator
    if declared := re.match(r'"?sep=(.)"?(?=\n)', text):
        text, told = text[declared.end() :], told or declared[1]
    separator = {"tab": "\t", "space": " "}.get(told, told) if told else find_separator(text)
    if len(separator) != 1:
        raise SamefoldError(f"data.separator: give one character, tab or space, not {separator!r}.")
    grid = Grid(path.name, [], [], separator)
    if not (reading.encoding or encoding.startswith(("ascii", "utf"))):
        message = f"{path.name} is not UTF-8, and was read as {encoding}."
        grid.note("reading.encoding", message, encoding=encoding)
    if separator != "," and not told:
        message = f"The cells of {path.name} are separated by {separator!r}."
        grid.note("reading.separator", message, separator=separator)

    if separator != " ":
        head = text[:SAMPLE_CHARACTERS].split("\n")
        check_size(path.name, columns=max(line.count(separator) for line in head))
    for line, fields in _records(text, separator, grid):
        whole = "".join(fields)
        clean = str.strip if whole.isascii() and whole.isprintable() else tidy  # for speed
        row: list[Cell] = list(map(clean, fields))
        if any(row):
            grid.rows.append(row)
            grid.lines.append(line)
            check_size(path.name, rows=len(grid.rows))
    return grid


def _measure(path: Path) -> None:
    """Count the cells by their separators, and refuse too many before any is kept in memory."""
    separators: Counter[str] = Counter()
    lines = 0
    for number, chunk in enumerate(chunks(path)):
        if number == 0 and is_web_page(chunk):
            raise SamefoldError(f"{path.name} is a web page. Save the table as CSV or xlsx.")
        found = {separator: chunk.count(separator.encode()) for separator in SEPARATORS}
        ends = max(chunk.count(b"\n"), chunk.count(b"\r"))
        if max(found.values()) <= ends:
            spaces = np.frombuffer(chunk, np.uint8) == ord(" ")
            found[" "] = int((spaces[1:] & ~spaces[:-1]).sum())
        separators.update(found)
        lines += ends
        # A spreadsheet can export a million empty rows after its data.
        cells = max(separators.values()) + lines
        check_size(path.name, rows=lines // 3, cells=cells - LIMITS["columns"])


def _reader(text: str, separator: str, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(text: str, separator: str, grid: Grid) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line it starts on.

    Quotes that run on would swallow rows without a word. So a record over several lines must be
    quoted properly; and if each of its lines is a whole row, its quotes are text, such as inches.
    """
    reader, line, width, stray = _reader(text, separator), 1, 0, []
    physical = text.split("\n") if '"' in text else []
    try:
        for fields in reader:
            spanned, rows = physical[line - 1 : reader.line_num], {line: fields}
            runs_on = bool(spanned) and any("\n" in field for field in fields)
            if runs_on:
                list(_reader("\n".join(spanned), separator, True))
            if spanned and (runs_on or (len(fields) < width and '"' in spanned[0])):
                numbered = enumerate(spanned, line)
                alone = {n: _alone(one, separator, width) for n, one in numbered if one}
                whole = sum(len(row) == width for row in alone.values())
                # One comma on the second line of a cell is no sign of a row.
                signs = 2 if separator == "\t" or not runs_on else (whole - 1) * (width - 1)
                if width > 1 and whole > 0.75 * len(alone) and signs > 1:
                    rows = alone
                    stray.append(f"{line} to {reader.line_num}" if runs_on else str(line))
            yield from rows.items()
            line, width = reader.line_num + 1, max(width, len(fields))
    except csv.Error as error:
        raise SamefoldError(
            f"Line {line} of {grid.source} opens a quote that is not closed, or holds a very long "
            f'cell ({error}). Close the quote, or double it ("") to keep it as text.'
        ) from None
    if stray:
        message = (
            f"The quotes on line {listed(stray)} of {grid.source} were kept as text, since they "
            "would have joined whole cells and rows into one cell."
        )
        grid.note("reading.stray_quotes", message)


def _alone(line: str, separator: str, width: int) -> list[str]:
    fields = next(_reader(line, separator))
    sound = len(fields) == width and not fields[-1].endswith("\n")
    return fields if sound else line.split(separator)


def find_separator(text: str) -> str:
    """For tables, spectra and matrices alike."""
    # csv.Sniffer is misled by titles and decimal commas, and CleverCSV by a column of names.
    sample = text[:SAMPLE_CHARACTERS]
    fits = {mark: _fit(sample, mark) if mark in sample else 0 for mark in SEPARATORS}
    if any(fits.values()):
        return max(fits, key=fits.__getitem__)
    return " " if _fit(sample, " ") > 1.8 else ","


def bare_numbers(lines: list[str], dtype: type) -> np.ndarray | None:
    """Lines that hold nothing but plain numbers, read quickly and in little memory; else None."""
    separator = find_separator("\n".join(lines[:2])).strip(" ") or None
    try:
        return np.loadtxt(lines, dtype, delimiter=separator, ndmin=2)
    except ValueError:
        return None


def _fit(sample: str, separator: str) -> float:
    """The share of rows of the usual length, plus the share of cells that look fully split."""
    try:
        rows = list(islice(filter(any, _reader(sample, separator)), SAMPLE_ROWS))
    except csv.Error:
        rows = [line.split(separator) for line in sample.split("\n", SAMPLE_ROWS)[:-1] if line]
    lengths = Counter(len(row) for row in rows if len(row) > 1)
    one_longer = bool(rows) and lengths[len(rows[0]) + 1] == len(rows) - 1 > 0
    if separator == " " and one_longer and '"' in sample:
        return 2  # R's write.table, whose row names have no header
    if (2 * lengths.total() <= len(rows) and len(rows) > 20) or not lengths:
        return 0
    others = re.compile("|".join(re.escape(s) for s in SEPARATORS if s != separator))
    cells = [cell for row in rows for cell in row[:SAMPLE_CELLS]]
    clean = sum(not others.search(c) or bool(plain_number(c.strip())) for c in cells)
    return max(lengths.values()) / len(rows) + clean / len(cells)
