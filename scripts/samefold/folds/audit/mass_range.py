"""Whether the range of masses over which a spectrum was recorded tells the target.

Bins beyond a spectrum's ends are zero, which any model learns at once. Masses beyond the bins
leave a trace too, through the median spacing that turns a width in Da into a number of points.
"""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from samefold.core.findings import Finding, config_line
from samefold.core.phrases import joined
from samefold.data.binned import ENDS, BinnedSpectra
from samefold.folds.audit.association import codes_of, one_of_each_group
from samefold.folds.audit.batches import explained
from samefold.targets.task import Task

LEAST_BINS = 3
"""Ends that lie closer together differ by their calibration alone."""
LEAST_WIDENING = 0.01
FALSE_ALARMS = 0.002
"""Shared among all that is tried against one target."""
GIVEN_AWAY, FALSE_ALARMS_IF_GIVEN_AWAY = 0.95, 0.01
"""A dozen spectra cannot reach the stricter level, even if their range explains all."""


def range_findings(spectra: BinnedSpectra, task: Task, seed: int) -> Iterator[Finding]:
    """One row stands for each group, since a patient's spectra share their method and label."""
    if spectra.records is None:
        return
    width = 1 if spectra.mz is None else np.abs(np.diff(spectra.mz)).max(initial=1)
    least = dict.fromkeys(ENDS, LEAST_BINS * width) | {"widening": LEAST_WIDENING}
    used = spectra.records[spectra.records["used"]].reindex(columns=list(least))
    ranges = every = used.fillna({"widening": 0}).dropna()
    if spectra.isolates is not None:
        ranges = every.groupby(spectra.isolates[every.index]).transform("mean")
    if 2 * len(rows := np.intersect1d(task.rows, ranges.index)) < len(task.rows):
        return
    ranges, rng = ranges.loc[rows], np.random.default_rng(seed)
    y = task.y[rows] if task.classes else _quantiles(task.y[rows], 3)
    chosen = one_of_each_group(task.group_codes()[rows], rng)
    tried = [
        (measure, levels)
        for measure, values in ranges.iloc[chosen].items()
        for levels in _levels(values.to_numpy(), least[str(measure)])
    ]
    for measure, levels in tried:
        share = explained(levels, y[chosen], FALSE_ALARMS_IF_GIVEN_AWAY, rng)
        alpha = FALSE_ALARMS / len(tried)
        if share >= GIVEN_AWAY or (share and explained(levels, y[chosen], alpha, rng)):
            yield _finding(ranges[measure], every, task, has_masses=spectra.mz is not None)
            return


def _finding(telling: pd.Series, every: pd.DataFrame, task: Task, has_masses: bool) -> Finding:
    """`telling` is the measure that predicts the target, and `every` has all spectra's ends."""
    unit = "m/z" if has_masses else "bin"
    cause = (
        "It differs only beyond the bins, but as they are, it sets the windows of the smoothing "
        "and the baseline"
    )
    if telling.name in ENDS:
        bands = task.kind.bands(task.y[task.rows], task.y[telling.index])
        means = pd.Series({name: telling[mask].mean() for name, mask in bands.items()})
        each = joined(
            f"at {unit} {means[name]:,.0f} in {task.kind.band} {name!r}"
            for name in (means.idxmin(), means.idxmax())
        )
        verb = "start" if telling.name == ENDS[0] else "end"
        cause = f"On average they {verb} {each}. "
        cause += "As they are, the bins beyond a spectrum's ends are zero"
    low, high = math.ceil(every[ENDS[0]].max()), math.floor(every[ENDS[1]].min())
    way_out = "crop them to that" if has_masses else "remove the other columns"
    advice = f"All cover {unit} {low:,} to {high:,}: {way_out}."
    remedy = config_line("spectra.crop", [low, high]) if has_masses else None
    if low >= high:
        advice, remedy = "They have no mass in common.", None
    message = (
        f"The mass range over which the spectra were recorded predicts {task.column!r}. {cause}, "
        f"and a model would learn that in place of the sample. {advice}"
    )
    return Finding("leak.mass_range", [], message, remedy=remedy)


def _quantiles(values: np.ndarray, count: int) -> np.ndarray:
    return codes_of(np.ceil(count * pd.Series(values).rank(pct=True)))


def _levels(ends: np.ndarray, least: float) -> list[np.ndarray]:
    """Ways to sort the spectra by one end: at the widest gap, at every gap, and into thirds."""
    distinct = np.unique(ends)
    if np.ptp(distinct) < least or len(distinct) == 1:
        return []
    gaps = np.diff(distinct)
    clusters = np.searchsorted(distinct[1:][gaps >= least], ends, side="right")
    # Only ends that lie in different clusters, or far apart in one, differ in their bins.
    clustered = pd.Series(ends).groupby(clusters)
    coarse = np.where(clustered.transform(np.ptp) >= least, ends, clustered.transform("min"))
    ways = [clusters, _quantiles(coarse, 3)]
    if gaps.max() >= least:
        ways.append(ends > distinct[gaps.argmax()])
    different = {levels.tobytes(): levels for levels in map(codes_of, ways)}
    return [levels for levels in different.values() if 0 < levels.max() < len(ends) / 2]
