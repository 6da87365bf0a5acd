"""A file of spectra that are already binned, one to a row."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from samefold.core.errors import SamefoldError
from samefold.reading.files import read_bytes
from samefold.reading.tables.table_file import load_table
from samefold.settings import Reading


def read_matrix(path: Path, rows: int) -> tuple[np.ndarray, np.ndarray | None]:
    """The float32 matrix, and the m/z of its bins if the header gives them.

    A header can itself be numbers, so it is told by the count of lines: one more than `rows`.
    """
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
        matrix, header = _plain(content, rows) or _from_table(path, rows)
    if matrix.ndim != 2 or len(matrix) != rows:
        raise SamefoldError(
            f"spectra.matrix: {path.name} has the shape {matrix.shape}, but the labels have {rows} "
            "rows. It needs a row for each, in the same order."
        )
    if _starts_with_ids(matrix[:, 0], header):
        matrix, header = np.ascontiguousarray(matrix[:, 1:]), header[1:]
    return matrix, _axis(header)


def _starts_with_ids(first: np.ndarray, header: list[str]) -> bool:
    if header and _axis(header) is None and _axis(header[1:]) is not None:
        return True
    if (first % 1).any():
        return False
    named = header and re.fullmatch(
        r"|column 1|.*(id|index|row|sample|no\.?)", header[0].strip(), re.I
    )
    steps = np.diff(first)
    counts_up = (len(steps) > 1 and (steps == 1).all()) or (len(steps) > 8 and (steps > 0).all())
    return bool(named or counts_up)


def count_spectra(path: Path) -> int:
    """For a matrix that comes without labels to count by."""
    content = read_bytes(path)
    if content.startswith(b"\x93NUMPY"):
        return len(np.load(io.BytesIO(content)))
    lines = content.strip().count(b"\n") + 1
    plain = _plain(content, max(1, lines - 1)) or _plain(content, lines)
    return len(plain[0] if plain else load_table(path, Reading()))


def _plain(content: bytes, rows: int) -> tuple[np.ndarray, list[str]] | None:
    """The usual file, read quickly and in little memory: bare numbers, under a header or not."""
    lines = content.removeprefix(b"\xef\xbb\xbf").strip(b"\r\n").splitlines()
    if len(lines) not in (rows, rows + 1):
        return None
    separator = next((s for s in ";\t," if s.encode() in lines[-1]), None)
    try:
        matrix = np.loadtxt(lines[-rows:], np.float32, delimiter=separator, comments=None, ndmin=2)
    except ValueError:
        return None
    if len(lines) == rows and matrix.shape[1] > 8 and (np.diff(matrix[0]) > 0).all():
        return matrix[1:], []  # no spectrum only rises: that is a header, and a row is missing
    header = (
        lines[0].decode("latin-1").replace('"', "").split(separator) if len(lines) > rows else []
    )
    return (matrix, header) if not header or _is_header(header) else None


def _is_header(cells: list[str]) -> bool:
    """Words, or a rising axis. Anything else is one spectrum too many."""
    numbers = pd.to_numeric(cells, errors="coerce")
    return bool(np.isnan(numbers).any() or (np.diff(numbers) > 0).all())


def _from_table(path: Path, rows: int) -> tuple[np.ndarray, list[str]]:
    table = load_table(path, Reading())
    values = table.values
    if not is_numeric_dtype(values.iloc[:, 0]):  # the spectra's names
        values = values.iloc[:, 1:]
    table.require_readable(list(values))
    if words := [name for name, column in values.items() if not is_numeric_dtype(column)]:
        raise SamefoldError(f"spectra.matrix: column {words[0]!r} of {path.name} is not numbers.")
    numbered = all(re.fullmatch(r"column \d+", name) for name in values)
    return values.to_numpy(dtype=np.float32, copy=True), [] if numbered else list(values)


def _axis(header: list[str]) -> np.ndarray | None:
    """Masses from names such as `2001.5` or `mz_2001.5`. Counting from 0 or 1 is not an axis."""
    found = [re.fullmatch(r"\D*?(\d+(?:[.,]\d+)?)\s*", name) for name in header]
    mz = np.array([float(match[1].replace(",", ".")) for match in found if match])
    rising = len(mz) == len(header) > 1 and (np.diff(mz) > 0).all()
    return mz if rising and mz[0] > 1 else None
