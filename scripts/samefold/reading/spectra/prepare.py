"""From one raw spectrum to its bins. Nothing here is fitted: each spectrum stands alone."""

from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.reading.spectra.raw import RawSpectrum
from samefold.settings import Preparation

POLYNOMIAL_ORDER = 3
IRREGULAR_STEP = 3
"""In a profile, a step along the mass axis is hardly ever this many times the one before."""


def prepare_spectrum(mz: Any, intensity: Any, **options: Any) -> np.ndarray:
    """Bin a spectrum as the workflow does. `options` are those of a config's `spectra` section."""
    spectrum = RawSpectrum(np.asarray(mz, dtype=float), np.asarray(intensity, dtype=float))
    return prepared(spectrum, Preparation(**options))


def bin_edges(how: Preparation) -> np.ndarray:
    """Whole bins from `min_mz` on. A last one that `max_mz` would cut short is left out."""
    return how.min_mz + how.bin_width * np.arange(
        int((how.max_mz - how.min_mz) / how.bin_width + 1e-9) + 1
    )


def is_peak_list(spectrum: RawSpectrum) -> bool:
    steps = np.diff(spectrum.mz)
    if spectrum.centroided or len(steps) < 20:
        return True
    uneven = (steps[1:] > IRREGULAR_STEP * steps[:-1]) | (steps[:-1] > IRREGULAR_STEP * steps[1:])
    # A profile with its runs of zeros left out is uneven too, but has a zero at each run's ends.
    return bool(uneven.mean() > 0.2 and (spectrum.intensity == 0).mean() < 0.1)


def prepared(spectrum: RawSpectrum, how: Preparation) -> np.ndarray:
    """A bin holds the area under a profile, so the density of sampling does not matter.

    A list of picked peaks is neither smoothed nor freed of a baseline, and a bin holds their sum.
    """
    mz, edges = spectrum.mz, bin_edges(how)
    if not spectrum.intensity.any():
        raise SamefoldError("All its intensities are zero.")
    if mz[0] in (0, 1) and len(mz) > 1 and (np.diff(mz) == 1).all():
        raise SamefoldError(
            f"Its first column counts from {mz[0]:g} to {mz[-1]:g}, so it holds bin numbers "
            "and not masses. Use the raw spectra, or put the bins in one file as spectra.matrix."
        )
    if mz[-1] < edges[0] or mz[0] > edges[-1]:
        raise SamefoldError(
            f"Its masses, {mz[0]:g} to {mz[-1]:g}, lie outside {how.min_mz:g} to {how.max_mz:g}."
        )
    signal = transformed(spectrum.intensity.clip(min=0), how)
    if is_peak_list(spectrum):
        bins = np.histogram(mz, edges, weights=signal)[0]
    else:
        bins = _areas(mz, _cleaned(mz, signal, how), edges)
    if not bins.max() > 1e-9 * signal.max():
        raise SamefoldError(f"It has no signal between {how.min_mz:g} and {how.max_mz:g}.")
    return normalised(bins, how)


def transformed(intensity: np.ndarray, how: Preparation) -> np.ndarray:
    if how.transform == "none":
        return intensity
    return np.sign(intensity) * (np.sqrt if how.transform == "sqrt" else np.log1p)(
        np.abs(intensity)
    )


def normalised(bins: np.ndarray, how: Preparation) -> np.ndarray:
    """The total ion current is that of the kept range, since instruments record different ones."""
    return (bins / np.abs(bins).sum() if how.normalise else bins).astype(np.float32)


def _cleaned(mz: np.ndarray, signal: np.ndarray, how: Preparation) -> np.ndarray:
    from pybaselines.smooth import snip
    from scipy.signal import savgol_filter

    step = float(np.median(np.diff(mz))) or float(np.ptp(mz)) / len(mz) or 1.0

    def half_window(width_da: float) -> int:
        return min(round(width_da / 2 / step), (len(mz) - 1) // 2)

    # A shorter window than the polynomial needs would return the signal as it is.
    if (window := 2 * half_window(how.smoothing_da) + 1) > POLYNOMIAL_ORDER + 1:
        signal = savgol_filter(signal, window, POLYNOMIAL_ORDER)
    if reach := half_window(how.baseline_da):
        signal = signal - snip(signal, reach, decreasing=True, pad_kwargs={"mode": "edge"})[0]
    return signal.clip(min=0)


def _areas(mz: np.ndarray, signal: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The exact area, between each pair of edges, under the straight lines through the points."""
    edges = edges.clip(mz[0], mz[-1])
    points = np.union1d(mz, edges)
    heights = np.interp(points, mz, signal)
    area = np.concatenate([[0], np.cumsum(np.diff(points) * (heights[1:] + heights[:-1]) / 2)])
    return np.diff(area[np.searchsorted(points, edges)])
