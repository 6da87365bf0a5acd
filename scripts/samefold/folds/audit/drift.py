"""Whether the spectra that a protocol tests on differ from those that it trains on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from samefold.core.findings import Finding, config_line
from samefold.core.phrases import joined
from samefold.data.binned import CAME, BinnedSpectra, are_even, are_smooth
from samefold.data.drift import Axis, evenly
from samefold.folds.audit.association import one_of_each_group
from samefold.folds.splits import Fold, Splits
from samefold.targets.task import Task

LEAST_PAIRS, MOST_PAIRS = 10, 200
MOST_FOLDS = 20
FALSE_ALARMS, SHUFFLES = 0.005, 4000
"""The first is for each of the two tests, and is shared among a protocol's folds."""
LEAST_SHIFT = 0.3
"""Of a bin's width."""
LEAST_RIGHT = 0.75


def drift_findings(
    spectra: BinnedSpectra, tested: BinnedSpectra, task: Task, splits: Splits, seed: int
) -> Iterator[Finding]:
    """`tested` are the spectra that the test rows refer to."""
    rng, labels = np.random.default_rng(seed), splits.labels_of("test", task)
    axis, folds = Axis(spectra.mz, spectra.matrix.shape[1]), splits.folds[-MOST_FOLDS:]

    shifts: list[tuple[float, float, Fold]] = []
    apart: list[tuple[float, Fold]] = []
    for fold in folds:
        train, test = _pairs(task, labels, fold, rng).T
        if len(test) < LEAST_PAIRS:
            continue
        earlier, later, alpha = spectra.of(train), tested.of(test), FALSE_ALARMS / len(folds)
        reference = axis.reference(np.vstack([earlier, later]))
        if spectra.preparation.align:
            earlier, later = (axis.aligned(side, reference) for side in (earlier, later))
        elif spectra.mz is not None and _is_axis(spectra):
            middle = int(np.searchsorted((signal := np.abs(reference).cumsum()), signal[-1] / 2))
            mz = axis.mz[middle]
            moved = (axis.drifts(later, reference) - axis.drifts(earlier, reference)) @ [mz, 1]
            large = abs(shift := np.median(moved)) >= LEAST_SHIFT * abs(axis.widths[middle])
            if large and wilcoxon(moved, method="approx").pvalue < alpha:
                shifts.append((shift, mz, fold))
        if right := _told_apart(later - earlier, alpha, rng):
            apart.append((right, fold))

    def where(fold: Fold, count: int) -> str:
        most = f" in {count} of {len(folds)} folds, most in" if count > 1 else " in"
        place = f"{most} fold {fold.number} ({fold.held_out})" if len(folds) > 1 else ""
        return (
            f"Under {splits.protocol}, the test spectra have drifted from the training ones{place}"
        )

    if shifts:
        shift, mz, fold = max(shifts, key=lambda found: abs(found[0]))
        message = (
            f"{where(fold, len(shifts))}: their peaks lie {abs(shift):.1f} Da "
            f"({abs(shift) / mz * 1e6:,.0f} ppm) {'higher' if shift > 0 else 'lower'} at m/z "
            f"{mz:,.0f}. Alignment corrects that."
        )
        yield Finding("drift.masses", [], message, remedy=config_line("spectra.align", True))
    elif apart:
        right, fold = max(apart, key=lambda found: found[0])
        message = (
            f"{where(fold, len(apart))}: given one of each from the same {task.kind.band}, a "
            f"linear model tells which is which {right:.0%} of the time"
            f"{', even after alignment' if spectra.preparation.align else ''}. Another instrument, "
            "preparation or population can cause that, and lower the scores."
        )
        yield Finding("drift.spectra", [], message)


def other_stage(
    trained: pd.DataFrame | None, tested: pd.DataFrame | None, subject: str
) -> Iterator[Finding]:
    """From the records of both sets of spectra."""
    if trained is None or tested is None:
        return
    known, new = (set(side.loc[side["used"], "stage"]) for side in (trained, tested))
    if new - known:
        theirs, ours = (joined(CAME[stage] for stage in sorted(stages)) for stages in (new, known))
        message = (
            f"{subject} came {theirs}, but the training spectra came {ours}, which can spoil "
            "the predictions. Use one kind of file."
        )
        yield Finding("drift.stage", [], message)


def alignment_findings(spectra: BinnedSpectra) -> Iterator[Finding]:
    if spectra.preparation.align and not _is_axis(spectra):
        message = (
            "spectra.align moves intensities between neighbouring columns, but those of this "
            "matrix do not look like consecutive bins of m/z. If they are matched peaks or other "
            "features, that mixes them up and lowers the scores."
        )
        yield Finding("drift.not_masses", [], message, remedy=config_line("spectra.align", False))


def _is_axis(spectra: BinnedSpectra) -> bool:
    """Whether neighbouring columns are neighbouring masses, by the header or else by the values."""
    rows = evenly(np.flatnonzero(spectra.usable), MOST_PAIRS)
    return are_even(spectra.mz) or are_smooth(spectra.of(rows))


def _pairs(task: Task, labels: Task, fold: Fold, rng: np.random.Generator) -> np.ndarray:
    """(pairs, 2): a training row and a test row of the same class. No group has two rows.

    Without the pairing, more resistance among the test rows would count as drift.
    """
    sides = []
    for side, rows in ((task, fold.train), (labels, fold.test)):
        rows = rows[one_of_each_group(side.group_codes()[rows], rng)]
        bands = task.kind.bands(task.y[task.rows], side.y[rows])
        sides.append([rows[mask] for mask in bands.values()])
    pairs = [pair for rows in zip(*sides, strict=True) for pair in zip(*rows, strict=False)]
    return rng.permutation(np.array(pairs, dtype=int).reshape(-1, 2))[:MOST_PAIRS]


def _told_apart(differences: np.ndarray, alpha: float, rng: np.random.Generator) -> float:
    """The share of pairs that a ridge regression on the other pairs puts in the right order.

    It is 0 unless it is high, and beyond what swapping pairs at random gives.
    """
    kernel = (differences @ differences.T).astype(float)
    hat = kernel @ np.linalg.inv(kernel + (kernel.diagonal().mean() or 1) * np.eye(len(kernel)))
    signs = np.vstack([np.ones(len(hat)), rng.choice([-1, 1], (SHUFFLES, len(hat)))])
    margins = signs * (signs @ hat - signs * hat.diagonal()) / (1 - hat.diagonal())
    right, totals = float((margins[0] > 0).mean()), margins.sum(axis=1)
    return right if right >= LEAST_RIGHT and (totals >= totals[0] - 1e-9).mean() <= alpha else 0.0
