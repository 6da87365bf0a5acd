"""A study's spectra as one matrix."""

import hashlib
from dataclasses import dataclass

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.settings import Preparation

BIN_TOLERANCE = 0.25
"""Of a bin's width: enough for masses that were rounded, too little for a shift to its edge."""
LEAST_SHARED = 0.5
"""Of each side's signal, this share must lie at masses where the other has signal too."""
ACQUISITION = ("date", "plate", "instrument", "site", "folder", "original_folder")
"""What a spectrum's own file and path may say of how it came about."""
CAME = {
    "raw": "raw",
    "matrix": "as a matrix",
    "preprocessed": "preprocessed",
    "binned": "preprocessed and binned",
    "peaks": "as lists of peaks",
}
"""A spectrum's stage, in words."""


@dataclass(frozen=True, kw_only=True)
class BinnedSpectra:
    matrix: np.ndarray
    """(spectra, bins), float32. `of` picks those of a table's rows."""
    mz: np.ndarray | None
    """The centre of each bin, if known."""
    usable: np.ndarray
    """False for a row whose spectrum was left out. Its bins are zero."""
    preparation: Preparation
    places: np.ndarray | None = None
    """Each row's place in the matrix. Those that `data.keep` left out share a last, empty one."""
    records: pd.DataFrame | None = None
    """By row: each spectrum's name, stage, quality and `ACQUISITION`, and whether it is used."""
    examples: dict[int, np.ndarray] | None = None
    """By row: a typical spectrum and the worst ones, before any was averaged or left out."""
    isolates: np.ndarray | None = None
    """A number per row, equal for replicates. Each of them holds their mean."""
    isolate_column: str | None = None

    def places_of(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.places is None else self.places[rows]

    def of(self, rows: np.ndarray) -> np.ndarray:
        return self.matrix[self.places_of(rows)]

    def digests(self) -> np.ndarray:
        """Of each row's spectrum."""
        each = np.array([hashlib.sha256(bins.tobytes()).hexdigest() for bins in self.matrix])
        return each[self.places_of(np.arange(len(self.usable)))]

    def first_of_isolates(self, among: np.ndarray) -> np.ndarray:
        """The mask `among`, without the rows that repeat an earlier one's isolate."""
        if self.isolates is None:
            return among
        return among & ~pd.Series(np.where(among, self.isolates, -1)).duplicated().to_numpy()

    def mean(self) -> np.ndarray:
        return self.matrix.sum(axis=0, dtype=float) / self.usable.sum()

    def require_masses(self, mz: np.ndarray | None, mean: np.ndarray, source: str) -> None:
        """Refuse these spectra for a model whose training spectra had this axis and this mean."""
        own = self.mean()
        same = len(own) == len(mean)
        if same and mz is not None and self.mz is not None:
            same = np.abs(mz - self.mz).max() <= BIN_TOLERANCE * np.abs(np.diff(mz)).min(initial=9)
        if not same:
            raise SamefoldError(
                f"{source} has {_axis(self.mz, len(own))}, but the training spectra have "
                f"{_axis(mz, len(mean))}. Bin both in the same way."
            )
        if mz is None:
            return
        spans = [np.array([mz[s != 0].min(), mz[s != 0].max()]) for s in (own, mean)]
        for signal, (low, high) in zip((np.abs(mean), np.abs(own)), spans, strict=True):
            if signal[(low <= mz) & (mz <= high)].sum() < LEAST_SHARED * signal.sum():
                theirs, ours = (f"m/z {first:,.0f} to {last:,.0f}" for first, last in spans)
                raise SamefoldError(
                    f"The spectra of {source} cover {theirs}, but the training spectra cover "
                    f"{ours}. A model must be trained on the masses that it is applied to."
                )


def _axis(mz: np.ndarray | None, bins: int) -> str:
    if mz is None or bins < 3:
        return f"{bins:,} bins"
    return f"{bins:,} bins at m/z {mz[0]:g}, {mz[1]:g}, ... {mz[-1]:g}"
