"""A file of spectra that are already binned, one to a row."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.names import matching_columns
from samefold.data.table import Table
from samefold.reading.files import decode, read_bytes
from samefold.reading.spectra.join import join_by_id
from samefold.reading.tables.delimited import bare_numbers, find_separator
from samefold.reading.tables.table_file import binary_format, load_table
from samefold.settings import Reading

Read = tuple[np.ndarray, list[str], list[str]]
"""The numbers, the header, and the first column as it was typed."""


def read_matrix(path: Path, labels: Table) -> tuple[np.ndarray, np.ndarray | None, list[Finding]]:
    """A float32 row for each row of the labels, and the m/z of the bins if the header gives them.

    A header can itself be numbers, so it is told by the count of lines: one more than the labels'.
    """
    rows = len(labels)
    first: list[str] = []
    content = read_bytes(path)
    header: list[str]
    if content.startswith(b"\x93NUMPY"):
        try:
            matrix, header = np.load(io.BytesIO(content)).astype(np.float32), []
        except ValueError as error:
            raise SamefoldError(
                f"spectra.matrix: {path.name} is no array of numbers: {error}"
            ) from None
    else:
        matrix, header, first = _plain(_lines(content, path), rows) or _from_table(path)
    findings: list[Finding] = []
    if matrix.ndim == 2 and matrix.size and _starts_with_ids(matrix[:, 0], header, labels):
        name = header[0].strip() if header else ""
        matrix, header = np.ascontiguousarray(matrix[:, 1:]), header[1:]
        order, findings = join_by_id(first, name, labels, path.name)
        if order is not None:
            matrix = matrix[order]
            matrix[order < 0] = np.nan
    if matrix.ndim != 2 or len(matrix) != rows:
        raise SamefoldError(
            f"spectra.matrix: {path.name} has the shape {matrix.shape}, but the labels have {rows} "
            "rows. It needs a row for each in the same order, or a first column of ids that "
            "the labels have too."
        )
    return matrix, _axis(header), findings


def _starts_with_ids(first: np.ndarray, header: list[str], labels: Table) -> bool:
    if np.isnan(first).all():  # names
        return True
    if header and _axis(header) is None and _axis(header[1:]) is not None:
        return True
    if (first % 1).any():
        return False
    named = header and re.fullmatch(
        r"|column 1|.*(id|index|row|sample|no\.?)", header[0].strip(), re.I
    )
    steps = np.diff(first)
    counts_up = (len(steps) > 1 and (steps == 1).all()) or (len(steps) > 8 and (steps > 0).all())
    return bool(named or counts_up or (header and matching_columns(header[0], labels.values)))


def count_spectra(path: Path) -> int:
    """For a matrix that comes without labels to count by."""
    content = read_bytes(path)
    if content.startswith(b"\x93NUMPY"):
        return len(np.load(io.BytesIO(content)))
    lines = _lines(content, path)
    plain = _plain(lines, max(1, len(lines) - 1)) or _plain(lines, max(1, len(lines)))
    return len(plain[0] if plain else load_table(path, Reading()))


def spectrum_names(path: Path, listing: Table) -> dict[str, list[str]]:
    """The matrix's first column under its header, if it names the spectra."""
    if (content := read_bytes(path)).startswith(b"\x93NUMPY"):
        return {}
    matrix, header, first = _plain(_lines(content, path), len(listing)) or _from_table(path)
    name = (header[0].strip() if header else "") or "name"
    return {name: first} if _starts_with_ids(matrix[:, 0], header, listing) else {}


def _lines(content: bytes, path: Path) -> list[str]:
    text = "" if binary_format(content) else decode(content, path.name)[0].strip("\r\n")
    return text.splitlines()


def _plain(lines: list[str], rows: int) -> Read | None:
    """The usual file: bare numbers, under a header or not."""
    matrix = bare_numbers(lines[-rows:], np.float32) if len(lines) in (rows, rows + 1) else None
    if matrix is None:
        return None
    if len(lines) == rows and matrix.shape[1] > 8 and (np.diff(matrix[0]) > 0).all():
        return matrix[1:], [], []  # no spectrum only rises: that is a header, and a row is missing
    separator = find_separator(lines[-1]).strip(" ") or None
    header = lines[0].replace('"', "").split(separator) if len(lines) > rows else []
    first = [line.split(separator, 1)[0].strip() for line in lines[-rows:]]
    return (matrix, header, first) if not header or _is_header(header) else None


def _is_header(cells: list[str]) -> bool:
    """Words, or a rising axis. Anything else is one spectrum too many."""
    numbers = pd.to_numeric(cells, errors="coerce")
    return bool(np.isnan(numbers).any() or (np.diff(numbers) > 0).all())


def _from_table(path: Path) -> Read:
    table = load_table(path, Reading())
    values, name = table.values, table.values.columns[0]
    if named := not is_numeric_dtype(values[name]):
        values = values.assign(**{name: np.nan})
    table.require_readable(list(values)[named:])
    if words := [name for name, column in values.items() if not is_numeric_dtype(column)]:
        raise SamefoldError(f"spectra.matrix: column {words[0]!r} of {path.name} is not numbers.")
    numbered = all(re.fullmatch(r"column \d+", name) for name in list(values)[1:])
    header = [] if numbered else list(values)
    return values.to_numpy(dtype=np.float32, copy=True), header, table.text.iloc[:, 0].tolist()


def _axis(header: list[str]) -> np.ndarray | None:
    """Masses from names such as `2001.5` or `mz_2001.5`. Counting from 0 or 1 is not an axis."""
    found = [re.fullmatch(r"\D*?(\d+(?:[.,]\d+)?)\s*", name) for name in header]
    mz = np.array([float(match[1].replace(",", ".")) for match in found if match])
    return mz if len(set(mz)) == len(header) > 1 and mz.min() > 1 else None
