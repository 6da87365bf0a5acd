"""A table as it was read."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, listed
from samefold.core.findings import Finding, units_of
from samefold.data.binned import BinnedSpectra
from samefold.data.names import find_column


@dataclass(frozen=True)
class Table:
    source: str
    """The file's name, for messages."""
    values: pd.DataFrame
    """Each column as numbers, dates or text, with NaN for a gap. Features come from here."""
    text: pd.DataFrame
    """The same cells as typed, with "" for a gap. Labels and groups come from here."""
    lines: np.ndarray
    """Each row's line in the file, from 1, as an editor or a spreadsheet shows it."""
    findings: list[Finding] = field(default_factory=list)
    spectra: BinnedSpectra | None = None
    """If there are spectra, they are the features and the columns only label them."""
    gaps_among_text: dict[str, list[str]] = field(default_factory=dict)
    """The words that are gaps in each text column that holds `NA`. The reader settles that from
    the column's other cells, and new rows must be read alike."""
    origins: np.ndarray | None = None
    """Each row's file, if several were joined."""
    kept: np.ndarray | None = None
    """Whether each row meets `data.keep`, if there is one."""

    @property
    def taking_part(self) -> np.ndarray:
        return np.ones(len(self), dtype=bool) if self.kept is None else self.kept

    @cached_property
    def units(self) -> dict[str, str]:
        return units_of(finding.details for finding in self.findings)

    def __len__(self) -> int:
        return len(self.values)

    def column(self, name: object, key: str) -> str:
        """The header that the config's `key` names."""
        return find_column(name, list(self.values), key=key, source=self.source)

    def kind(self, column: str) -> str:
        """`number`, `date` or `text`."""
        return {"i": "number", "f": "number", "M": "date"}.get(
            self.values[column].dtype.kind, "text"
        )

    def locate(self, rows: Iterable[int]) -> str:
        """Rows in words that a person can find in the file."""
        by_file: dict[str, list[int]] = {}
        for row in rows:
            file = self.source if self.origins is None else self.origins[row]
            by_file.setdefault(file, []).append(self.lines[row])
        return " and ".join(
            f"line{'s' * (len(own) > 1)} {listed(own)} of {file}" for file, own in by_file.items()
        )

    def inputs(self, rows: np.ndarray) -> pd.DataFrame | np.ndarray:
        """What a model predicts these rows from."""
        return self.values.iloc[rows] if self.spectra is None else self.spectra.matrix[rows]

    def twins(self, columns: Sequence[str]) -> np.ndarray:
        """A number per row, equal for rows with equal spectra, or else equal in these columns."""
        if self.spectra is not None:
            digests = [hashlib.sha256(row.tobytes()).hexdigest() for row in self.spectra.matrix]
            return pd.factorize(np.array(digests))[0]
        hashes = pd.util.hash_pandas_object(self.values[list(columns)], index=False)
        return pd.factorize(hashes)[0]

    def require_readable(self, columns: Sequence[str]) -> None:
        """Raise, naming the cells, if any of these columns could not be read without asking."""
        faults = [f for f in self.findings if f.kind == "unreadable" and f.columns[0] in columns]
        if faults:
            raise SamefoldError("\n".join(map(str, faults)))
