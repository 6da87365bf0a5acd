"""Which peaks of a spectrum drive a model.

The spectrum is cut into windows of one peak each, so that a peak is shuffled whole. Peaks are taken
from the differences between the class means, which sets a small one apart from a tall neighbour.
Which of them matter is for the model's predictions alone to say.
"""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from samefold.analysis.explaining.held_out import HeldOut
from samefold.analysis.explaining.importance import TEST, screened, shuffling
from samefold.analysis.explaining.inputs import SpectrumInputs

MOST_ROWS, REPEATS = 600, 2
TOP = 5
SMOOTHING_DA = 3.0
PROMINENCE = 0.3
"""Of its own height. A lesser bump is part of its neighbour."""
SUMMIT = 1.1
"""So many times as high as its flanks."""
APART_DA = 15.0
"""Columns that are farther from each other are different peaks, as in a table of picked ones."""
LEAST_CORRELATION = 0.3
"""Without masses, neighbouring bins are one peak only if they vary together."""


def peak_table(held: HeldOut[SpectrumInputs], metric: str, count: int) -> pd.DataFrame:
    """The `count` peaks whose shuffling moves the predictions most, the first of them first."""
    spectra, differences = held.inputs, class_differences(held)
    windows = peak_windows(differences, spectra.matrix.mean(axis=0), spectra.mz, _apart(held))
    family, windows = len(windows), [windows[i] for i in screened(held, windows, 2 * count)]
    sample = held.at_most(MOST_ROWS)
    by_fold = shuffling(sample, windows, metric, REPEATS)
    ranks = by_fold.groupby("fold")["shift"].rank(ascending=False, method="max")
    table = (
        by_fold.assign(leading=ranks <= TOP)
        .groupby("part")
        .agg(
            shift=("shift", "mean"),
            importance=("importance", "mean"),
            folds_leading=("leading", "sum"),
            **{name: (name, "first") for name in TEST},
        )
    )
    apex = np.array([_apex(differences, window) for window in windows])
    first, last = np.array([window[[0, -1]] for window in windows]).T
    bins = np.arange(len(differences))
    mz = np.full(len(bins), np.nan) if spectra.mz is None else spectra.mz
    masses, whole = np.interp(apex, bins, mz).round(1), apex.round().astype(int)
    about = {
        "feature": [f"bin {n}" for n in whole] if spectra.mz is None else _names(masses),
        **{"mz": masses, "mz_low": mz[first], "mz_high": mz[last]},
        **{"bin": whole, "first_bin": first, "last_bin": last},
    }
    table = pd.DataFrame(about).join(table).assign(folds=len(sample.folds), family=family)
    table = table.sort_values("shift", ascending=False, kind="stable").head(count)
    return table.assign(rank=np.arange(1, len(table) + 1))


def class_differences(held: HeldOut[SpectrumInputs]) -> np.ndarray:
    """For each bin, the deviation of the class means. Test rows of one class give their mean."""
    bands = [band for band in held.kind.bands(held.y, held.y).values() if band.any()]
    means = np.array(
        [held.inputs.matrix.mean(0, dtype=float, where=band[:, None]) for band in bands]
    )
    shares = np.mean(bands, axis=1)
    deviation = np.sqrt(shares @ (means - shares @ means) ** 2)
    return deviation if deviation.any() else np.abs(means[0])


def peak_windows(
    profile: np.ndarray, mean: np.ndarray, mz: np.ndarray | None, apart: np.ndarray
) -> list[np.ndarray]:
    """The bins of each peak. They are cut at the valleys, and after each bin that is `apart`.

    A peak that lies a little higher in one class differs on its two flanks and not at its top. So
    a valley is no cut if the `mean` spectrum is clearly higher there than on both sides.
    """
    windows = []
    for bins in np.split(np.arange(len(profile)), np.flatnonzero(apart) + 1):
        heights = profile[bins]
        if mz is not None and len(bins) > 1:
            heights = gaussian_filter1d(heights, SMOOTHING_DA / np.abs(np.diff(mz[bins])).mean())
        padded = np.pad(heights, 1)
        tops = find_peaks(padded, prominence=PROMINENCE * padded)[0] - 1
        between, level = ((a, a + heights[a:b].argmin(), b) for a, b in pairwise(tops)), mean[bins]
        valleys = [cut for a, cut, b in between if level[cut] <= SUMMIT * level[[a, b]].max()]
        windows += np.split(bins, valleys)
    # Between picked peaks there is nothing, and that belongs to none of them.
    filled = (window[profile[window] > 0] for window in windows)
    return [np.arange(window[0], window[-1] + 1) for window in filled if len(window)]


def _apart(held: HeldOut[SpectrumInputs]) -> np.ndarray:
    """Whether each bin and the next are different peaks whatever their heights."""
    if held.inputs.mz is not None:
        return np.abs(np.diff(held.inputs.mz)) > APART_DA
    centred = held.inputs.matrix[held.at_most(MOST_ROWS).rows].astype(float)
    centred -= centred.mean(axis=0)
    sizes = np.linalg.norm(centred, axis=0)
    shared = (centred[:, :-1] * centred[:, 1:]).sum(axis=0)
    return shared <= LEAST_CORRELATION * sizes[:-1] * sizes[1:]


def _apex(profile: np.ndarray, bins: np.ndarray) -> float:
    """The centre of a peak's upper half, which noise moves less than its highest bin."""
    return np.average(bins, weights=(profile[bins] - profile[bins].max() / 2).clip(min=0))


def _names(masses: np.ndarray) -> list[str]:
    """In whole Da, unless that would make two the same."""
    decimals = int(len(set(masses.round())) < len(masses))
    return [f"m/z {mass:.{decimals}f}" for mass in masses]
