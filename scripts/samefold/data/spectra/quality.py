"""Telling noisy and outlying spectra from the others. No label is looked at."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from samefold.core.errors import listed
from samefold.core.findings import Finding, config_line
from samefold.data.drift import evenly

STRETCHES, PEAKS = 100, 10
LAG = 5
"""In bins: farther than the default smoothing reaches."""
LEAST_BINS = 300
"""With fewer, neighbouring bins differ by their peaks, and noise cannot be told."""
ONLY_NOISE = 7
"""Noise alone has a signal-to-noise ratio under this."""
NEIGHBOURS, MOST_COMPARED, LEAST_SPECTRA = 5, 500, 12
FAR, FACTOR = 3.5, 2.5
"""An unusual value is so many robust standard deviations from the median, and so many times it."""
BATCH = 1000


def signal_to_noise(bins: np.ndarray) -> float:
    """The mean height of the ten highest peaks over the noise. NaN for a list of peaks."""
    filled = np.flatnonzero(bins)
    bins = bins[filled[0] : filled[-1] + 1]
    if len(bins) < LEAST_BINS:
        return math.nan
    noise = 1.4826 * np.median(np.abs(bins[LAG:] - bins[:-LAG])) / math.sqrt(2)
    stretches = bins[: len(bins) // STRETCHES * STRETCHES].reshape(STRETCHES, -1)
    heights = np.sort(stretches.max(axis=1) - np.median(stretches, axis=1))
    return float(heights[-PEAKS:].mean() / noise) if noise else math.nan


def similarities(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each row's correlation with its fifth most similar spectrum, among at most 500.

    The mean spectrum would not do: a rare species is far from it, and is no outlier.
    """
    if len(rows) < LEAST_SPECTRA:
        return np.full(len(rows), np.nan)

    def unit(some: np.ndarray) -> np.ndarray:
        centred = matrix[some] - matrix[some].mean(axis=1, keepdims=True)
        return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(min=1e-30)

    compared = evenly(rows, MOST_COMPARED)
    others, rank, found = unit(compared).T, min(NEIGHBOURS, len(rows) // 6), []
    for batch in np.array_split(rows, -(-len(rows) // BATCH)):
        correlations = np.where(batch[:, None] == compared, -1, unit(batch) @ others)
        found.append(np.sort(correlations, axis=1)[:, -rank])
    return np.concatenate(found)


def flags_of(snr: pd.Series, similarity: pd.Series) -> np.ndarray:
    """`noisy`, `outlying` or "". Noise also makes a spectrum unlike the others, and comes first."""
    noisy = (snr < ONLY_NOISE) | _unusually_high(1 / snr.clip(lower=1))
    return np.select([noisy, _unusually_high(1 - similarity)], ["noisy", "outlying"], "")


def _unusually_high(values: pd.Series) -> pd.Series:
    if values.count() < LEAST_SPECTRA:
        return pd.Series(False, values.index)
    logs = pd.Series(np.log(values.clip(lower=1e-6)))
    spread = 1.4826 * (logs - logs.median()).abs().median()
    return logs - logs.median() > max(FAR * spread, math.log(FACTOR))


def quality_findings(records: pd.DataFrame, source: str) -> Iterator[Finding]:
    """On the flagged spectra that the config has left in."""
    used = records[records["used"]]

    def counted(flagged: pd.DataFrame) -> str:
        verb = "is" if len(flagged) == 1 else "are"
        return f"{len(flagged):,} of the {len(used):,} spectra of {source} {verb}"

    if len(noisy := used[used["flag"] == "noisy"].sort_values("snr")):
        message = (
            f"{counted(noisy)} noisy, with a signal-to-noise ratio of at most "
            f"{noisy['snr'].max():.1f} where the median is {used['snr'].median():.1f}: "
            f"{listed(noisy['spectrum'], 5)}. None was left out."
        )
        least = math.floor(10 * noisy["snr"].max() + 1) / 10
        remedy = config_line("spectra.min_snr", least) if 3 * len(noisy) < len(used) else None
        yield Finding("quality.noisy", [], message, sorted(noisy.index), remedy)
    if len(far := used[used["flag"] == "outlying"].sort_values("similarity")):
        message = (
            f"{counted(far)} unlike the others, with a similarity of at most "
            f"{far['similarity'].max():.2f} where the median is "
            f"{used['similarity'].median():.2f}: {listed(far['spectrum'], 5)}. Leave out only "
            "those that are faulty, since a rare strain is unlike the others too."
        )
        remedy = config_line("spectra.leave_out", list(dict.fromkeys(far["spectrum"])))
        yield Finding("quality.outlying", [], message, sorted(far.index), remedy)
