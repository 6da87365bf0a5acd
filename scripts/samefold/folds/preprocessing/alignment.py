"""Correcting the drift of spectra's masses, before they are scaled."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from samefold.data.binned import BinnedSpectra
from samefold.data.drift import Axis
from samefold.folds.preprocessing.selection import Relevance
from samefold.folds.preprocessing.spectrum_scaler import SpectrumScaler


@dataclass(frozen=True, kw_only=True)
class AligningScaler(SpectrumScaler):
    reference: np.ndarray
    """Made from the training rows alone."""

    @classmethod
    def fit(cls, spectra: BinnedSpectra, training: np.ndarray, relevance: Relevance) -> Self:
        axis = Axis(spectra.mz, training.shape[1])
        reference = axis.reference(training)
        scaler = SpectrumScaler.fit(spectra, axis.aligned(training, reference), relevance)
        return cls(**vars(scaler), reference=reference)

    def _binned(self, rows: Any) -> np.ndarray:
        return Axis(self.mz, len(self.reference)).aligned(super()._binned(rows), self.reference)
