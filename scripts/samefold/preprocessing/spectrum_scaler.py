"""Scaling binned spectra."""

from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.data.binned import BinnedSpectra


class SpectrumScaler:
    """Subtracts the training rows' mean spectrum, and divides every bin by one common spread.

    A spread per bin would blow noise, and peaks that few spectra have, up to the size of real ones.
    """

    def __init__(self, spectra: BinnedSpectra, training: np.ndarray) -> None:
        self.preparation, self.mz = spectra.preparation, spectra.mz
        self.centre = training.mean(axis=0, dtype=float).astype(np.float32)
        self.spread = float((training - self.centre).std(dtype=float)) or 1.0
        self.farthest = float(np.linalg.norm(self.transform(training), axis=1).max())
        self.source_columns: list[str] = []

    @property
    def feature_names(self) -> list[str]:
        if self.mz is None:
            return [f"bin {number}" for number in range(len(self.centre))]
        return [f"m/z {mz:g}" for mz in self.mz]

    def transform(self, rows: Any) -> np.ndarray:
        """`rows` are spectra as the study's `preparation` bins them."""
        rows = np.asarray(rows, dtype=np.float32)
        if rows.shape[1:] != self.centre.shape:
            raise SamefoldError(f"Expected (spectra, {len(self.centre)}) bins; got {rows.shape}.")
        return (rows - self.centre) / self.spread

    def unfamiliar(self, rows: Any) -> list[str]:
        far = np.linalg.norm(self.transform(rows), axis=1) > self.farthest
        return [
            "farther from the mean spectrum than any in training" if flag else "" for flag in far
        ]
