"""Scaling binned spectra."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.data.binned import BinnedSpectra
from samefold.settings import Preparation


@dataclass(frozen=True)
class SpectrumScaler:
    """Subtracts the training rows' mean spectrum, and divides every bin by one common spread.

    A spread per bin would blow noise, and peaks that few spectra have, up to the size of real ones.
    """

    preparation: Preparation
    mz: np.ndarray | None
    centre: np.ndarray
    spread: float
    farthest: float
    """The greatest distance of a scaled training spectrum from the mean."""

    @classmethod
    def fit(cls, spectra: BinnedSpectra, training: np.ndarray) -> Self:
        centre = training.mean(axis=0, dtype=float).astype(np.float32)
        spread = float((training - centre).std(dtype=float)) or 1.0
        farthest = float(np.linalg.norm((training - centre) / spread, axis=1).max())
        return cls(spectra.preparation, spectra.mz, centre, spread, farthest)

    @property
    def source_columns(self) -> list[str]:
        return []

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
