"""Whether the spectra that a protocol tests on differ from those that it trains on."""

from collections.abc import Iterator

import numpy as np
from scipy.stats import mannwhitneyu, rankdata

from samefold.audit.association import one_of_each_group
from samefold.core.findings import Finding, config_line
from samefold.data.binned import BinnedSpectra
from samefold.data.drift import Axis
from samefold.folds.splits import Fold, Splits
from samefold.targets.task import Task

LEAST_GROUPS, MOST_GROUPS = 8, 200
"""On each side."""
MOST_FOLDS = 20
FALSE_ALARMS, SHUFFLES = 0.005, 4000
"""The first is for each of the two tests, and is shared among a protocol's folds."""
LEAST_SHIFT = 0.3
"""Of a bin's width."""
LEAST_AUROC = 0.75


def drift_findings(
    spectra: BinnedSpectra, tested: BinnedSpectra, task: Task, splits: Splits, seed: int
) -> Iterator[Finding]:
    """`tested` are the spectra that the test rows refer to."""
    rng, labels = np.random.default_rng(seed), splits.labels_of("test", task)
    axis, folds = Axis(spectra.mz, spectra.matrix.shape[1]), splits.folds[-MOST_FOLDS:]

    shifts: list[tuple[float, float, Fold]] = []
    apart: list[tuple[float, Fold]] = []
    for fold in folds:
        train, test, bands = _matched(task, labels, fold, rng)
        if len(test) < LEAST_GROUPS:
            continue
        both, alpha = np.vstack([spectra.of(train), tested.of(test)]), FALSE_ALARMS / len(folds)
        is_test, reference = np.arange(len(both)) >= len(train), axis.reference(both)
        if spectra.preparation.align:
            both = axis.aligned(both, reference)
        elif spectra.mz is not None:
            middle = int(np.searchsorted((signal := np.abs(reference).cumsum()), signal[-1] / 2))
            moved = axis.drifts(both, reference) @ [axis.mz[middle], 1]
            shift = np.median(moved[is_test]) - np.median(moved[~is_test])
            large = abs(shift) >= LEAST_SHIFT * abs(axis.widths[middle])
            if large and mannwhitneyu(moved[is_test], moved[~is_test]).pvalue < alpha:
                shifts.append((shift, axis.mz[middle], fold))
        for inside in (np.tile(bands == band, 2) for band in np.unique(bands)):
            both[inside] -= both[inside].mean(axis=0)
        if auroc := _told_apart(both, is_test, alpha, rng):
            apart.append((auroc, fold))

    def where(fold: Fold, count: int) -> str:
        most = f" in {count} of {len(folds)} folds, most in" if count > 1 else " in"
        own = f"{most} fold {fold.number} ({fold.held_out})" if len(folds) > 1 else ""
        return f"Under {splits.protocol}, the test spectra have drifted from the training ones{own}"

    if shifts:
        shift, mz, fold = max(shifts, key=lambda own: abs(own[0]))
        message = (
            f"{where(fold, len(shifts))}: their peaks lie {abs(shift):.1f} Da "
            f"({abs(shift) / mz * 1e6:,.0f} ppm) {'higher' if shift > 0 else 'lower'} at m/z "
            f"{mz:,.0f}. Alignment corrects that."
        )
        yield Finding("drift.masses", [], message, remedy=config_line("spectra.align", True))
    elif apart:
        auroc, fold = max(apart, key=lambda own: own[0])
        message = (
            f"{where(fold, len(apart))}: within the same {task.kind.band}, a linear model tells "
            f"the two apart with an AUROC of {auroc:.2f}"
            f"{', even after alignment' * spectra.preparation.align}. Another instrument, "
            "preparation or population can cause that, and lower the scores."
        )
        yield Finding("drift.spectra", [], message)


def _matched(
    task: Task, labels: Task, fold: Fold, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of a training and a test row of one class, and that class. No group has two rows.

    Without the pairing, more resistance among the test rows would count as drift.
    """
    sides = []
    for own, rows in ((task, fold.train), (labels, fold.test)):
        rows = rows[one_of_each_group(own.group_codes()[rows], rng)]
        sides.append(
            [rows[mask] for mask in task.kind.bands(task.y[task.rows], own.y[rows]).values()]
        )
    pairs = [
        (*pair, band)
        for band, rows in enumerate(zip(*sides, strict=True))
        for pair in zip(*rows, strict=False)
    ]
    train, test, bands = rng.permutation(np.array(pairs, dtype=int).reshape(-1, 3))[:MOST_GROUPS].T
    return train, test, bands


def _told_apart(
    X: np.ndarray, is_test: np.ndarray, alpha: float, rng: np.random.Generator
) -> float:
    """The leave-one-out AUROC of a ridge regression; 0 unless it is high, and beyond chance."""
    kernel = (X @ X.T).astype(float)
    hat = kernel @ np.linalg.inv(kernel + (kernel.diagonal().mean() or 1) * np.eye(len(X)))
    own = hat.diagonal()
    sides = np.vstack([is_test, rng.permuted(np.tile(is_test, (SHUFFLES, 1)), axis=1)])
    centred, tests = sides - is_test.mean(), is_test.sum()
    ranks = rankdata((centred @ hat - centred * own) / (1 - own), axis=1)
    aurocs = ((ranks * sides).sum(axis=1) / tests - (tests + 1) / 2) / (len(X) - tests)
    beyond_chance = (aurocs >= aurocs[0]).mean() <= alpha
    return float(aurocs[0]) if aurocs[0] >= LEAST_AUROC and beyond_chance else 0.0
