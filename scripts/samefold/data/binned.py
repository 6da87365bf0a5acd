"""A study's spectra as one matrix."""

from dataclasses import dataclass

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.settings import Preparation

BIN_TOLERANCE = 0.25
"""Of a bin's width: enough for masses that were rounded, too little for a shift to its edge."""
LEAST_SHARED = 0.5
"""Of each side's signal, this share must lie at masses where the other has signal too."""


@dataclass(frozen=True, kw_only=True)
class BinnedSpectra:
    matrix: np.ndarray
    """(rows of the table, bins), float32."""
    mz: np.ndarray | None
    """The centre of each bin, if known."""
    usable: np.ndarray
    """False for a row whose spectrum was left out. Its bins are zero."""
    preparation: Preparation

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
