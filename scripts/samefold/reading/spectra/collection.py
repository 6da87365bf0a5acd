"""Preparing all of a study's spectra, and accounting for those that cannot be used."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from samefold.core.errors import SamefoldError, listed
from samefold.core.findings import Code, Finding
from samefold.data.binned import BinnedSpectra
from samefold.data.table import Table
from samefold.reading.spectra.locator import Locator
from samefold.reading.spectra.matrix import read_matrix
from samefold.reading.spectra.prepare import (
    bin_edges,
    is_peak_list,
    normalised,
    prepared,
    transformed,
)
from samefold.reading.spectra.spectrum_file import load_spectrum
from samefold.settings import Preparation, Spectra

FILES_PER_TASK = 16
REMARKS: dict[Code, str] = {
    "reading.peak_lists": "are lists of peaks, so were not smoothed or freed of a baseline",
    "reading.several_spectra": "are the first of several in their file",
    "reading.short_range": "cover under three quarters of spectra.min_mz to spectra.max_mz",
}


@dataclass(frozen=True)
class _Outcome:
    bins: np.ndarray | None = None
    fault: str = ""
    remarks: tuple[Code, ...] = ()


def with_spectra(table: Table, source: Spectra, how: Preparation, workers: int = 1) -> Table:
    """The labels table with a prepared spectrum for each row. Only the bins are kept in memory."""
    outcomes: Iterator[_Outcome]
    wanted = np.flatnonzero(table.taking_part).tolist()
    if source.matrix is not None:
        columns, names = [], [f"row {row}" for row in range(len(table))]
        matrix, mz, findings = read_matrix(Path(source.matrix).expanduser(), table)
        outcomes = (_from_row(matrix[row], how) for row in wanted)
    else:
        columns = [table.column(source.column, "spectra.column")]
        names, edges = table.text[columns[0]].tolist(), bin_edges(how)
        mz, findings = (edges[1:] + edges[:-1]) / 2, []
        matrix = np.zeros((len(table), len(mz)), dtype=np.float32)
        outcomes = _from_files(
            [names[row] for row in wanted], Locator(Path(source.root).expanduser()), how, workers
        )

    faults: dict[int, str] = {}
    remarked: dict[Code, list[int]] = {}
    for row, outcome in zip(wanted, outcomes, strict=True):
        matrix[row] = 0 if outcome.bins is None else outcome.bins
        if outcome.fault:
            faults[row] = f"{names[row]} ({table.locate([row])}): {outcome.fault}"
        for remark in outcome.remarks:
            remarked.setdefault(remark, []).append(row)

    findings += [
        Finding(
            remark,
            columns,
            f"{len(rows)} spectra {REMARKS[remark]}: {listed(names[r] for r in rows)}.",
            rows,
        )
        for remark, rows in remarked.items()
    ]
    if faults:
        counted = f"{len(faults)} of {len(wanted)} spectra cannot be used"
        if source.unusable == "refuse" or len(faults) == len(wanted):
            raise SamefoldError(
                "\n  ".join([f"{counted}:", *faults.values()])
                + "\nMend them, or leave them out with `spectra.unusable: drop`."
            )
        message = f"{counted}, and are left out. {' '.join(faults.values())}"
        findings.append(Finding("missing.spectra_left_out", columns, message, list(faults)))
    usable = table.taking_part & ~np.isin(np.arange(len(table)), list(faults))
    spectra = BinnedSpectra(matrix=matrix, mz=mz, usable=usable, preparation=how)
    return replace(table, spectra=spectra, findings=[*table.findings, *findings])


def _from_row(row: np.ndarray, how: Preparation) -> _Outcome:
    if not np.isfinite(row).all():
        return _Outcome(fault="It is not in the matrix, or some of its bins are empty.")
    if not row.any():
        return _Outcome(fault="All its intensities are zero.")
    return _Outcome(normalised(transformed(row.astype(float), how), how))


def _from_files(
    names: Sequence[str], locator: Locator, how: Preparation, workers: int
) -> Iterator[_Outcome]:
    def located(name: str) -> Path | _Outcome:
        try:
            return locator.find(name)
        except SamefoldError as error:
            return _Outcome(fault=str(error))

    prepare, paths = partial(_from_file, how=how), list(map(located, names))
    if workers == 1:
        yield from map(prepare, paths)
    else:
        with ProcessPoolExecutor(workers) as pool:
            yield from pool.map(prepare, paths, chunksize=FILES_PER_TASK)


def _from_file(path: Path | _Outcome, how: Preparation) -> _Outcome:
    if isinstance(path, _Outcome):
        return path
    try:
        spectrum = load_spectrum(path)
        bins = prepared(spectrum, how)
    except SamefoldError as error:
        return _Outcome(fault=str(error))
    covered = min(spectrum.mz[-1], how.max_mz) - max(spectrum.mz[0], how.min_mz)
    peaks = is_peak_list(spectrum)
    remarks: dict[Code, bool] = {
        "reading.peak_lists": peaks,
        "reading.several_spectra": spectrum.in_file > 1,
        "reading.short_range": not peaks and covered < 0.75 * (how.max_mz - how.min_mz),
    }
    return _Outcome(bins, remarks=tuple(remark for remark, holds in remarks.items() if holds))
