"""Preparing each spectrum of a study, from its file or its row of a matrix. None raises."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.findings import Code
from samefold.core.settings import Preparation
from samefold.data.binned import ENDS, LEAST_MASS, are_even, are_smooth
from samefold.data.spectra.acquisition import from_path
from samefold.data.spectra.locator import Locator
from samefold.data.spectra.prepare import (
    bin_masses,
    from_bins,
    prepared,
    recorded_ends,
    stage_of,
    widening,
)
from samefold.data.spectra.quality import (
    signal_to_noise,
)
from samefold.data.spectra.raw import EmptySpectrumError
from samefold.data.spectra.spectrum_file import load_spectrum

FILES_PER_TASK = 16
WIDEST_BIN = 15
"""In Da. Columns that lie farther apart share no peak, so their differences are not noise."""
Profile = Literal["raw", "preprocessed"]


@dataclass(frozen=True)
class Outcome:
    bins: np.ndarray | None = None
    record: dict[str, Any] = field(default_factory=dict)
    """Its line of `BinnedSpectra.records`."""
    remarks: tuple[Code, ...] = ()


def _faulty(error: SamefoldError) -> Outcome:
    flag = "empty" if isinstance(error, EmptySpectrumError) else "unreadable"
    return Outcome(record={"flag": flag, "note": str(error), "snr": np.nan})


def holds_profiles(sample: np.ndarray, mz: np.ndarray | None) -> bool:
    """Rather than matched peaks, which have neither noise between them nor a range."""
    if mz is not None and mz.max() > LEAST_MASS:
        return are_even(mz) and np.median(np.abs(np.diff(mz))) <= WIDEST_BIN
    return are_smooth(sample[np.isfinite(sample).all(axis=1)])


def _ends(mz: np.ndarray, intensity: np.ndarray, bins: np.ndarray) -> dict[str, float]:
    ends = np.clip(sorted(recorded_ends(mz, intensity)), bins.min(), bins.max())
    return dict(zip(ENDS, ends, strict=True))


def from_row(
    row: np.ndarray, how: Preparation, axis: np.ndarray | None, has_noise: bool
) -> Outcome:
    if np.isnan(row).all():
        return _faulty(SamefoldError("It is not in the matrix, or its row is empty or cut short."))
    if not np.isfinite(row).all():
        return _faulty(SamefoldError("Some of its intensities are infinite."))
    try:
        bins = from_bins(row.astype(float), how, raw=how.stage != "preprocessed")
    except SamefoldError as error:
        return _faulty(error)
    record = {"stage": "matrix", "snr": signal_to_noise(bins) if has_noise else np.nan}
    return Outcome(bins, record | ({} if axis is None else _ends(axis, row, axis)))


def from_files(
    names: Sequence[str],
    origins: Any,
    locator: Locator,
    how: Preparation,
    profiles: Profile | None,
    workers: int,
) -> Iterator[Outcome]:
    def located(name: str, origin: str) -> Path | Outcome:
        try:
            return locator.find(name, origin)
        except SamefoldError as error:
            return _faulty(error)

    prepare = partial(_from_file, root=locator.root, how=how, profiles=profiles)
    paths = list(map(located, names, origins))
    if workers == 1:
        yield from map(prepare, paths)
    else:
        with ProcessPoolExecutor(workers) as pool:
            yield from pool.map(prepare, paths, chunksize=FILES_PER_TASK)


def _from_file(
    path: Path | Outcome, root: Path, how: Preparation, profiles: Profile | None
) -> Outcome:
    if isinstance(path, Outcome):
        return path
    try:
        spectrum = load_spectrum(path)
        stage = stage_of(spectrum, how)
        taken = profiles if profiles and stage in ("raw", "preprocessed") else None
        bins = prepared(spectrum, replace(how, stage=taken) if taken else how)
    except SamefoldError as error:
        return _faulty(error)
    mz, kept = bin_masses(how)
    first, last = np.clip(spectrum.mz[[0, -1]], *mz[kept][[0, -1]])
    remarks: dict[Code, bool] = {
        "reading.peak_lists": stage == "peaks",
        "reading.preprocessed": (taken or stage) == "preprocessed",
        "reading.ready_bins": stage == "binned",
        "reading.several_spectra": spectrum.in_file > 1,
        "reading.cut_short": spectrum.cut_short,
        "reading.short_range": stage in ("raw", "preprocessed")
        and last - first < 0.75 * np.ptp(mz[kept]),
    }
    file = path / "fid" if path.is_dir() else path
    record = from_path(file.relative_to(root) if file.is_relative_to(root) else file)
    record |= {key: value for key, value in spectrum.acquired.items() if value}
    snr = np.nan if stage == "peaks" else signal_to_noise(bins)
    axis = mz if stage == "binned" else spectrum.mz
    ends = {} if stage == "peaks" else _ends(axis, spectrum.intensity, mz[kept])
    ends["widening"] = widening(spectrum.mz, how) if stage == "raw" else 0
    held = tuple(remark for remark, holds in remarks.items() if holds)
    return Outcome(bins, {**record, **ends, "stage": stage, "snr": snr}, held)
