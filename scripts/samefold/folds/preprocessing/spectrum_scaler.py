"""Scaling binned spectra. benchmarks/README.md has the experiments behind each step."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.settings import Preparation
from samefold.data.binned import BinnedSpectra
from samefold.folds.preprocessing.selection import Relevance

KNEE = 2
"""In mean bins. Intensities below it stay in proportion; above it they become logarithmic."""
BLURS = (0.0, 0.5, 0.7, 1.0, 1.4, 2.0, 2.8, 4.0, 5.6, 8.0, 11.0, 16.0)
"""Standard deviations, in bins."""
WIDER = 1.5
"""The scatter is measured between similar spectra, and is greater between others."""
SAMPLE = 256
NEIGHBOURS = slice(4, 9)
"""By likeness. The spectrum itself and the next three, often its replicates, are skipped."""
AT_ONCE = 256
"""Rows or bins, which keeps the copies of a large study small."""


@dataclass(frozen=True)
class Emphasis:
    """Lets a small peak count beside large ones, as a forest does by itself.

    Intensities are compressed, and blurred so that a peak that strays by a few bins still meets
    itself. Each bin is then centred, and weighted by the share of its variance that goes with the
    target. A spread per bin, the usual way, would blow noise up to the size of real peaks.
    """

    knee: float
    blur: float
    centre: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, training: np.ndarray, relevance: Relevance) -> Self:
        knee = KNEE * float(np.abs(training).mean(dtype=float)) or 1.0
        sample = training[:: -(-len(training) // SAMPLE)]
        blur = WIDER * _scatter_of_peaks(_shaped(sample, knee, 0))
        shaped = _shaped(training, knee, blur)
        parts = np.hsplit(shaped, range(AT_ONCE, shaped.shape[1], AT_ONCE))
        # About what chance gives. With it no bin is lost, though it may count only with another.
        weights = np.concatenate([relevance(part) for part in parts]) + 1 / len(training)
        variance = np.concatenate([part.var(axis=0, dtype=float) for part in parts])
        weights /= np.sqrt(np.mean(variance * weights**2)) or 1.0
        centre = shaped.mean(axis=0, dtype=float)
        return cls(knee, blur, centre.astype(np.float32), weights.astype(np.float32))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        shaped = _shaped(rows, self.knee, self.blur)
        shaped -= self.centre
        shaped *= self.weights
        return shaped


@dataclass(frozen=True)
class SpectrumScaler:
    """Gives the training rows' bins a mean of 0 each, and a standard deviation of 1 together."""

    preparation: Preparation
    mz: np.ndarray | None
    centre: np.ndarray
    """The mean of the training spectra, as they were binned."""
    spread: float
    farthest: float
    """The greatest distance of a training spectrum from that mean, in spreads."""
    emphasis: Emphasis | None = None
    """Without it, `centre` is subtracted and all bins are divided by `spread`."""

    @classmethod
    def fit(cls, spectra: BinnedSpectra, training: np.ndarray, relevance: Relevance) -> Self:
        how, centre = spectra.preparation, training.mean(axis=0, dtype=float).astype(np.float32)
        distances = _distances(training, centre)
        spread = float(np.sqrt(np.mean(distances**2) / len(centre))) or 1.0
        emphasis = Emphasis.fit(training, relevance) if how.scaling == "weighted" else None
        return cls(how, spectra.mz, centre, spread, float(distances.max()) / spread, emphasis)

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
        rows = self._binned(rows)
        return self.emphasis(rows) if self.emphasis else (rows - self.centre) / self.spread

    def unfamiliar(self, rows: Any) -> list[str]:
        """All bins count alike here: a foreign peak lies where training gave no weight."""
        rows, names = self._binned(rows), self.feature_names
        far = _distances(rows, self.centre) / self.spread > self.farthest
        reason = "farther from the mean spectrum than any in training, most of all at {}"
        return [
            reason.format(names[np.abs(row - self.centre).argmax()]) if flag else ""
            for row, flag in zip(rows, far, strict=True)
        ]

    def _binned(self, rows: Any) -> np.ndarray:
        """The rows as `fit` got its own."""
        rows = np.asarray(rows, dtype=np.float32)
        if rows.shape[1:] != self.centre.shape:
            raise SamefoldError(f"Expected (spectra, {len(self.centre)}) bins; got {rows.shape}.")
        return rows


def _distances(rows: np.ndarray, centre: np.ndarray) -> np.ndarray:
    parts = np.vsplit(rows, range(AT_ONCE, len(rows), AT_ONCE))
    return np.concatenate([np.linalg.norm(part - centre.astype(float), axis=1) for part in parts])


def _shaped(rows: np.ndarray, knee: float, blur: float) -> np.ndarray:
    compressed = rows / knee
    return _blurred(np.arcsinh(compressed, out=compressed), blur)


def _blurred(rows: np.ndarray, blur: float) -> np.ndarray:
    if not blur:
        return rows
    from scipy.ndimage import gaussian_filter1d  # which a network on a table need not hold

    return gaussian_filter1d(rows, blur, axis=1)


def _scatter_of_peaks(spectra: np.ndarray) -> float:
    """The blur under which a spectrum correlates best with unblurred ones like it.

    It is small for profiles, whose peaks are wider than their scatter, and larger for peak lists.
    """
    coarse = _directions(_blurred(spectra - spectra.mean(axis=0), BLURS[-1] / 2))
    ranked = np.argsort(-coarse @ coarse.T, axis=1, kind="stable")
    others = _directions(spectra[ranked[:, NEIGHBOURS]].sum(axis=1))
    return max(BLURS, key=lambda blur: (_directions(_blurred(spectra, blur)) * others).sum())


def _directions(rows: np.ndarray) -> np.ndarray:
    """Their products are correlations."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(centred, axis=1, keepdims=True)
    return centred / np.where(lengths > 0, lengths, 1)
