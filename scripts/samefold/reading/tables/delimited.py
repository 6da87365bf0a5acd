"""From delimited text to cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding, config_line
from samefold.reading.files import decode
from samefold.reading.limits import LIMITS, check_size
from samefold.reading.tables.grid import Cell, Grid, tidy
from samefold.reading.tables.numbers import readings
from samefold.settings import Reading

SEPARATORS = ("\t", ";", "|", ",")
"""Rarest in ordinary text first, which is how a tie is settled."""
SAMPLE_ROWS, SAMPLE_CHARACTERS, SAMPLE_CELLS = 200, 2**22, 50


def delimited_grid(content: bytes, source: str, reading: Reading) -> Grid:
    text, encoding = decode(content, source, reading.encoding)
    findings = []
    if not (reading.encoding or encoding.startswith(("ascii", "utf"))):
        message = f"{source} is not UTF-8, and was read as {encoding}."
        remedy = config_line("data.encoding", encoding)
        findings.append(Finding("reading.encoding", [], message, remedy=remedy))
    text = text.removeprefix("\ufeff")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # A spreadsheet can export a million empty rows after its data.
    check_size(source, rows=text.count("\n") // 3)
    text = re.sub(r"^```\w*$", "", text, flags=re.MULTILINE) if "```" in text else text
    declared = re.match(r'"?sep=(.)"?\n', text)
    if declared:
        text = text[declared.end() - 1 :]
    separator = reading.separator or (declared[1] if declared else find_separator(text))
    separator = {"tab": "\t", "space": " "}.get(separator, separator)
    if separator != "," and not (reading.separator or declared):
        message = f"The cells of {source} are separated by {separator!r}."
        remedy = config_line("data.separator", separator)
        findings.append(Finding("reading.separator", [], message, remedy=remedy))

    head = text[:SAMPLE_CHARACTERS].split("\n")
    check_size(source, columns=max(line.count(separator) for line in head) * (separator != " "))
    check_size(source, cells=text.count(separator) // 2)
    rows: list[list[Cell]] = []
    lines = []
    for line, fields in _records(text, separator, source):
        row: list[Cell] = list(map(tidy, fields))
        if any(row):
            rows.append(row)
            lines.append(line)
            if len(rows) > LIMITS["rows"]:
                check_size(source, rows=len(rows))
    return Grid(source, rows, lines, separator, findings=findings)


def _reader(text: str, separator: str, strict: bool = False) -> "csv._reader":  # type: ignore[name-defined]
    lines = (line.rstrip(" \n") + "\n" for line in io.StringIO(text))
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _records(text: str, separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
    """Each record with the line it starts on."""
    # A quote left open would swallow rows without a word, so a record over several lines
    # must be quoted properly. Within a line, stray quotes are just text.
    reader, line = _reader(text, separator), 1
    physical = text.split("\n") if '"' in text else []
    try:
        for fields in reader:
            if physical and any("\n" in field for field in fields):
                list(_reader("\n".join(physical[line - 1 : reader.line_num]), separator, True))
            yield line, fields
            line = reader.line_num + 1
    except csv.Error as error:
        raise SamefoldError(
            f"Line {line} of {source} opens a quote that is not closed, or holds a very long "
            f'cell ({error}). Close the quote, or double it ("") to keep it as text.'
        ) from None


def find_separator(text: str) -> str:
    """For tables, spectra and matrices alike."""
    # Not CleverCSV: it splits a lone column of names at its spaces, and is not on conda-forge.
    sample = text[:SAMPLE_CHARACTERS]
    best = max(SEPARATORS, key=lambda separator: _fit(sample, separator))
    if _fit(sample, best) == 0 and _fit(sample, " ") > 1.8:
        return " "
    return best if _fit(sample, best) else ","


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
    if (
        separator == " "
        and lengths[len(rows[0]) + 1 if rows else 0] == len(rows) - 1 > 0
        and '"' in sample
    ):
        return 2  # R's write.table, whose row names have no header
    if (2 * lengths.total() <= len(rows) and len(rows) > 20) or not lengths:
        return 0
    others = re.compile("|".join(re.escape(s) for s in SEPARATORS if s != separator))
    cells = [cell for row in rows for cell in row[:SAMPLE_CELLS]]
    clean = sum(not others.search(c) or readings(c.strip()) != (None, None) for c in cells)
    return max(lengths.values()) / len(rows) + clean / len(cells)
