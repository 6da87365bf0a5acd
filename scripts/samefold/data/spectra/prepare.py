"""From one raw spectrum to its bins. Nothing here is fitted: each spectrum stands alone."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.settings import Preparation
from samefold.data.spectra.raw import EmptySpectrumError, RawSpectrum

POLYNOMIAL_ORDER = 3
IRREGULAR_STEP = 3
"""In a profile, a step along the mass axis is hardly ever this many times the one before."""
LEAST_PADDING = 10
"""Fewer zeros at a profile's end may be a stretch without signal."""
SCALED_TOTAL = 2
"""Counts add up to millions. A sum or an area under this was scaled to a total ion current of 1,
which is the last step of preprocessing."""


def prepare_spectrum(mz: Any, intensity: Any, **options: Any) -> np.ndarray:
    """Bin a spectrum as the workflow does. `options` are those of a config's `spectra` section."""
    spectrum = RawSpectrum(np.asarray(mz, dtype=float), np.asarray(intensity, dtype=float))
    return prepared(spectrum, Preparation(**options))


def bin_edges(how: Preparation) -> np.ndarray:
    """Whole bins from `min_mz` on. A last one that `max_mz` would cut short is left out."""
    return how.min_mz + how.bin_width * np.arange(
        int((how.max_mz - how.min_mz) / how.bin_width + 1e-9) + 1
    )


def within(mz: np.ndarray, crop: Sequence[float] | None) -> np.ndarray:
    """A mask of the masses that `spectra.crop` keeps."""
    low, high = crop or (-np.inf, np.inf)
    if not (inside := (low <= mz) & (mz <= high)).any():
        raise SamefoldError(
            f"spectra.crop: none of the masses, {mz.min():g} to {mz.max():g}, lies between "
            f"{low:g} and {high:g}."
        )
    return inside


def bin_masses(how: Preparation) -> tuple[np.ndarray, np.ndarray]:
    """The centre of each bin, and a mask of those that `crop` keeps."""
    edges = bin_edges(how)
    return (mz := (edges[1:] + edges[:-1]) / 2), within(mz, how.crop)


def recorded_ends(mz: np.ndarray, intensity: np.ndarray) -> tuple[float, float]:
    """A profile's first and last mass, without the zeros that pad it to a common axis."""
    filled, last = np.flatnonzero(intensity), len(mz) - 1
    if 2 * len(filled) <= np.ptp(filled):  # among sparse peaks, zeros at an end are measurements
        return mz[0], mz[-1]
    padding = max(LEAST_PADDING, 3 * np.diff(filled).max(initial=0))
    first = filled[0] if filled[0] >= padding else 0
    return mz[first], mz[filled[-1] if last - filled[-1] >= padding else last]


def widening(mz: np.ndarray, how: Preparation) -> float:
    """The share by which masses beyond the bins change the spacing that sets a window's points."""
    mz = mz[within(mz, how.crop)]
    binned = mz[(how.min_mz <= mz) & (mz <= how.max_mz)]
    if len(binned) < 2 or not (how.smoothing_da or how.baseline_da):
        return 0.0
    return _step(mz) / _step(binned) - 1


def _step(mz: np.ndarray) -> float:
    return float(np.median(np.diff(mz)) if len(mz) > 1 else 0) or float(np.ptp(mz)) / len(mz) or 1.0


def is_peak_list(spectrum: RawSpectrum) -> bool:
    steps = np.diff(spectrum.mz)
    if spectrum.centroided or len(steps) < 20:
        return True
    uneven = (steps[1:] > IRREGULAR_STEP * steps[:-1]) | (steps[:-1] > IRREGULAR_STEP * steps[1:])
    # A profile with its runs of zeros left out is uneven too, but has a zero at each run's ends.
    return bool(uneven.mean() > 0.2 and (spectrum.intensity == 0).mean() < 0.1)


def stage_of(
    spectrum: RawSpectrum, how: Preparation
) -> Literal["raw", "preprocessed", "binned", "peaks"]:
    """How far a spectrum came prepared, so that no step is taken twice."""
    mz, heights, edges = spectrum.mz, np.abs(spectrum.intensity), bin_edges(how)
    if spectrum.numbers_bins:
        return "binned"
    if is_peak_list(spectrum):
        return "peaks"
    scaled = min(heights.sum(), heights[1:] @ np.diff(mz)) < SCALED_TOTAL
    if how.stage == "raw" or (how.stage == "auto" and not scaled):
        return "raw"
    one_per_bin = len(mz) == len(edges) - 1 and ((edges[:-1] <= mz) & (mz <= edges[1:])).all()
    return "binned" if one_per_bin else "preprocessed"


def prepared(spectrum: RawSpectrum, how: Preparation) -> np.ndarray:
    """A bin holds the area under a profile, so the density of sampling does not matter.

    A list of picked peaks is neither smoothed nor freed of a baseline, and a bin holds their sum.
    `crop` comes first, so that nothing beyond it reaches a baseline, a window or a total.
    """
    mz, edges, stage = spectrum.mz, bin_edges(how), stage_of(spectrum, how)
    kept = bin_masses(how)[1]
    _require_signal(spectrum.intensity)
    if stage == "binned":
        if len(mz) != len(edges) - 1:
            raise SamefoldError(
                f"It holds {len(mz):,} numbered bins, but m/z {how.min_mz:g} to {how.max_mz:g} in "
                f"bins of {how.bin_width:g} Da makes {len(edges) - 1:,}. If the file is whole, say "
                "how it was binned with spectra.min_mz, max_mz and bin_width."
            )
        return from_bins(spectrum.intensity[kept], how, raw=how.stage == "raw")
    if mz[-1] < edges[0] or mz[0] > edges[-1]:
        raise SamefoldError(
            f"Its masses, {mz[0]:g} to {mz[-1]:g}, lie outside {how.min_mz:g} to {how.max_mz:g}."
        )
    inside = within(mz, how.crop)
    mz, signal = mz[inside], spectrum.intensity[inside].clip(min=0)
    if "preprocessed" not in (stage, how.stage):
        signal = _transformed(signal, how)
    if stage == "peaks":
        bins = np.histogram(mz, edges, weights=signal)[0]
    else:
        bins = _areas(mz, _cleaned(mz, signal, how) if stage == "raw" else signal, edges)
    if not (bins := bins[kept]).max() > 1e-9 * signal.max():
        raise EmptySpectrumError(f"It has no signal between {how.min_mz:g} and {how.max_mz:g}.")
    return _normalised(bins, how)


def from_bins(bins: np.ndarray, how: Preparation, raw: bool) -> np.ndarray:
    """A spectrum that came binned."""
    _require_signal(bins)
    return _normalised(_transformed(bins, how) if raw else bins, how)


def _require_signal(intensity: np.ndarray) -> None:
    if not intensity.any():
        raise EmptySpectrumError("All its intensities are zero.")


def _transformed(intensity: np.ndarray, how: Preparation) -> np.ndarray:
    if how.transform == "none":
        return intensity
    compress = np.sqrt if how.transform == "sqrt" else np.log1p
    return np.sign(intensity) * compress(np.abs(intensity))


def _normalised(bins: np.ndarray, how: Preparation) -> np.ndarray:
    """The total ion current is that of the kept range, since instruments record different ones."""
    return (bins / np.abs(bins).sum() if how.normalise else bins).astype(np.float32)


def _cleaned(mz: np.ndarray, signal: np.ndarray, how: Preparation) -> np.ndarray:
    from pybaselines.smooth import snip
    from scipy.signal import savgol_filter

    step = _step(mz)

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
