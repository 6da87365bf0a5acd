"""Measuring and undoing the drift of binned spectra's masses against a reference.

A drifting time-of-flight calibration moves a peak by an amount that is close to linear in its
mass. So each spectrum gets the one of a grid of such lines under which it best matches the
reference. That leaves the distances between neighbouring peaks, which tell strains apart, alone.
"""

from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from samefold.core.settings import Preparation

STRETCHES = np.linspace(-4e-3, 4e-3, 41)
"""As shares of a peak's mass."""
OFFSETS = np.linspace(-2e-3, 2e-3, 21)
"""As shares of the axis's middle mass: up to 22 Da for the default one."""
SEGMENTS = 30
"""Within each, the drift is taken as constant while it is measured."""
BLUR = 0.7
"""In bins. It makes the match a smooth function of a shift by part of a bin."""
RELUCTANCE = 0.2
"""The largest drift must match this much better than none, lest one peak be taken for another."""
ROUNDS, MOST_FOR_REFERENCE = 3, 500
BATCH = 1000


class Axis:
    """The masses of the bins. If they are unknown, the default ones stand in."""

    def __init__(self, mz: np.ndarray | None, bins: int) -> None:
        usual = Preparation.min_mz + Preparation.bin_width * (np.arange(bins) + 0.5)
        self.mz = usual if mz is None else mz
        self.widths = np.gradient(self.mz) if bins > 1 else np.ones(1)

    def reference(self, spectra: np.ndarray) -> np.ndarray:
        """Their mean, sharpened by aligning them to it a few times over."""
        spectra = evenly(spectra, MOST_FOR_REFERENCE)
        reference = spectra.mean(axis=0)
        for _ in range(ROUNDS):
            reference = self.aligned(spectra, reference).mean(axis=0)
        return reference

    def aligned(self, spectra: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """Each spectrum is moved on its own, so none has a say in another's result."""
        moved, bins = np.empty(spectra.shape, np.float32), np.arange(len(self.mz))
        for row, (stretch, offset) in enumerate(self.drifts(spectra, reference)):
            sources = bins + (stretch * self.mz + offset) / self.widths
            moved[row] = np.interp(sources, bins, spectra[row])
        return moved

    def drifts(self, spectra: np.ndarray, reference: np.ndarray) -> np.ndarray:
        """(spectra, 2): a peak of the reference at m lies `first * m + second` Da higher."""
        lines, weights = self._candidates
        reach = weights.shape[1] // 2
        # Only peaks say where a spectrum lies, so what is left of a baseline is taken out.
        padded, window = np.pad(reference, 2 * reach, "edge"), np.ones(2 * reach + 1)
        peaks = padded[reach:-reach] - np.convolve(padded, window / len(window), "valid")
        shifted = sliding_window_view(peaks, len(window))[:, ::-1].astype(np.float32)  # bins, lags
        best = np.zeros(len(spectra), dtype=int)
        for start in range(0, len(spectra), BATCH):
            batch = spectra[start : start + BATCH]
            matches = np.hstack(
                [batch[:, segment] @ shifted[segment] for segment in self._segments]
            )
            best[start : start + BATCH] = (matches @ weights.reshape(-1, len(lines))).argmax(axis=1)
        return lines[best]

    @cached_property
    def _segments(self) -> list[slice]:
        parts = np.array_split(np.arange(len(self.mz)), min(SEGMENTS, len(self.mz)))
        return [slice(part[0], part[-1] + 1) for part in parts]

    @cached_property
    def _candidates(self) -> tuple[np.ndarray, np.ndarray]:
        """The lines, smallest first, and the weight that each gives to each segment and lag."""
        grid = np.meshgrid(STRETCHES, OFFSETS * np.median(self.mz))
        lines = np.column_stack([axis.ravel() for axis in grid])
        masses, widths = np.array(
            [(self.mz[segment].mean(), self.widths[segment].mean()) for segment in self._segments]
        ).T
        daltons = np.outer(masses, lines[:, 0]) + lines[:, 1]  # segments, lines
        sizes = (daltons**2).mean(axis=0)
        order = np.argsort(sizes, kind="stable")
        shifts = (daltons / widths[:, None])[:, None, order].astype(np.float32)
        reach = int(np.abs(shifts).max()) + 3
        lags = np.arange(-reach, reach + 1, dtype=np.float32)[:, None]
        # Beyond a few bins the weight is nothing, and tiny floats make products slow.
        distances = np.abs(lags - shifts) / BLUR
        weights = np.where(distances < 5, np.exp(-0.5 * distances.clip(max=5) ** 2), 0)
        prior = (1 - RELUCTANCE * sizes[order] / sizes.max()).astype(np.float32)
        return lines[order], weights * prior


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """All rows, or at most so many at even steps."""
    return rows[:: max(1, -(-len(rows) // most))]
