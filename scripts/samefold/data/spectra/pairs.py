"""Spectra exported as text or as a spreadsheet."""

import re
from pathlib import Path

import numpy as np
from pandas.api.types import is_numeric_dtype

from samefold.core.errors import SamefoldError, quoted
from samefold.core.settings import Reading
from samefold.data.files import decode
from samefold.data.spectra.acquisition import from_comments
from samefold.data.spectra.raw import RawSpectrum
from samefold.data.tables.delimited import bare_numbers
from samefold.data.tables.table_file import binary_format, load_table

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_FIRST_PAIR = re.compile(rf"^[ \t]*{_NUMBER}(?:[ \t]*[,;][ \t]*|[ \t]+){_NUMBER}[ \t]*\r?$", re.M)
_NUMBERED = re.compile(r'^"?bin_index\W+\w+\W*$', re.M)
_MZ = re.compile(r"m\W?z|mass", re.IGNORECASE)
_INTENSITY = re.compile(r"intens|(?<![a-z])int(?![a-z])|abund|count|height|signal", re.IGNORECASE)
_REVERSED = re.compile(rf"(?:{_INTENSITY.pattern}).*(?:{_MZ.pattern}|index).*\s*\Z", re.I | re.M)
_COMMAS_AND_SPACES = re.compile(r"^ *\d+,\d+ +\d+(?:,\d+)? *\r?$", re.M)
_LIKE_DATA = re.compile(rf'^[ \t"]*[\d.+-]|^(?!# ).*[,;\s]{_NUMBER}\s*\Z', re.M)
PREAMBLE = 20_000
"""Characters of comments and headers that may come before the numbers."""


def read_text(path: Path, content: bytes) -> RawSpectrum:
    text = "" if binary_format(content) else decode(content, path.name)[0]
    pairs, start = _plain_pairs(text), text[:PREAMBLE]
    mz, intensity = _from_table(path) if pairs is None else pairs.T
    if _NUMBERED.search(start) and not RawSpectrum(np.sort(mz), intensity).numbers_bins:
        raise SamefoldError(f"{path.name} numbers its bins, and some are missing or repeated.")
    return RawSpectrum(mz, intensity, acquired=from_comments(start))


def _plain_pairs(text: str) -> np.ndarray | None:
    """The usual export, read quickly: any preamble, then only pairs of plain numbers."""
    if _COMMAS_AND_SPACES.search(text, 0, PREAMBLE):
        text = text.replace(",", ".")
    first = _FIRST_PAIR.search(text, 0, PREAMBLE)
    if first is None:
        return None
    preamble = text[: first.start()]
    # Data that the pattern passed over, or columns the other way round, need the full reader.
    if _LIKE_DATA.search(preamble) or _REVERSED.search(preamble):
        return None
    pairs = bare_numbers(text[first.start() :].splitlines(), float)
    return pairs if pairs is not None and pairs.shape[1] == 2 and np.isfinite(pairs).all() else None


def _from_table(path: Path) -> tuple[np.ndarray, np.ndarray]:
    table = load_table(path, Reading(), gap_codes=False)
    numeric = [name for name, values in table.values.items() if is_numeric_dtype(values)]
    numbered = "bin_index" if "bin_index" in numeric else None
    mz = next((name for name in numeric if _MZ.search(name)), numbered)
    intensity = next((name for name in numeric if _INTENSITY.search(name) and name != mz), None)
    if mz is None or intensity is None:
        numeric = [name for name in numeric if table.values[name].notna().any()]
        if len(numeric) == 3 and (np.diff(table.values[numeric[0]]) == 1).all():
            del numeric[0]  # row numbers
        if len(numeric) != 2:
            raise SamefoldError(
                f"{path.name} needs two columns of numbers, or headers that say which are m/z and "
                f"intensity; it has {quoted(table.values)}."
            )
        mz, intensity = numeric
    # The remedies of the table reader are keys for the labels file, and would mislead here.
    for finding in table.findings:
        if finding.kind == "unreadable" and finding.columns[0] in (mz, intensity):
            cells = quoted(table.text[finding.columns[0]].iloc[finding.rows], 3)
            raise SamefoldError(f"{cells} on {table.locate(finding.rows)} is not a clear number.")
    pairs = table.values[[mz, intensity]].to_numpy(dtype=float)
    if len(gaps := np.flatnonzero(np.isnan(pairs).any(axis=1))):
        raise SamefoldError(f"A number is missing on {table.locate(gaps)}.")
    return pairs[:, 0], pairs[:, 1]
