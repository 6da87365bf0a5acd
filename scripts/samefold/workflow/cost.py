"""The one model of what a study costs.

A `Workload` lists its units of work, each an `Effort`. A `Timing` gives their seconds: from a
prior, from a probe, or from the trials that have run. `wall_seconds` shares those among workers.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Self

from samefold.core.csv_files import read_csv
from samefold.core.folder import Folder
from samefold.core.phrases import counted
from samefold.core.printing import aligned, duration
from samefold.core.settings import FINAL, Tuning, Validation
from samefold.folds.protocols import protocol_kind
from samefold.models.spec import ENSEMBLE, Model
from samefold.training.fitting.fitter import budgeted_trials

if TYPE_CHECKING:
    from samefold.workflow.plan import Plan

JOB_SECONDS = 1
"""Starting a unit's jobs and saving their results, if no probe has timed that."""
SMALL_JOB, SCORING, FIGURE, PANEL, SERIAL = 0.4, 0.2, 0.6, 0.12, 13
"""Seconds on the default study: to preprocess a fold or weigh its ensemble; to score a model under
a protocol; for a figure, and each model in it; and for planning, reading, the audit and the report.
"""
HEADROOM = 100
"""How many typical fits go into `Model.fit_seconds`, which has to cover the largest settings."""
SPARED_BY_PRUNING = 0.5
GPU_SPEED_UP = 5
BUSY = 1.3
"""The slowdown from which the estimate says that the machine is busy."""

TIMINGS = "timings.json"
"""In work/. The stage `check` leaves its timings there, to size a cluster's jobs."""

Folds = Mapping[tuple[str, str, int], float]
"""The training rows of each target, protocol and fold."""


@dataclass(frozen=True, kw_only=True)
class Effort:
    """A unit of work: one model's search on one fold, and the fitting that follows it."""

    trials: int
    time_limit: float = math.inf
    fitting: float = 0
    """As a number of trials. It is 0 if the best trial's members serve as they are."""
    rows: float = 0
    """0 until the folds are made."""


@dataclass(frozen=True, kw_only=True)
class Timing:
    """A model's seconds on a fold."""

    trial: float
    """One that is not pruned, as the first never is."""
    later: float
    """The mean of those that follow."""
    predicting: float = 0
    overhead: float = JOB_SECONDS
    rows: float = 0
    """Of that fold. A unit with other rows takes longer in proportion."""

    @classmethod
    def prior(cls, model: Model, fits: int, size: float, gpu: bool = False, rows: int = 0) -> Self:
        """`fits` are those of a trial."""
        trial = generous_seconds(model, fits, max(1, size), gpu) / HEADROOM
        return cls(trial=trial, later=trial * (1 - SPARED_BY_PRUNING), rows=rows)

    @classmethod
    def of_searches(cls, searches: Sequence[Sequence[float]], rows: float = 0) -> Self:
        """From the seconds of their finished trials. The later ones show what pruning saves."""
        later = [seconds for trials in searches for seconds in trials[len(trials) // 2 :]]
        return cls(trial=fmean(trials[0] for trials in searches), later=fmean(later), rows=rows)

    def search(self, effort: Effort, finished: Sequence[float] = ()) -> float:
        """The whole of it, with any trials that have `finished`."""
        if not effort.trials:
            return 0
        finished = finished or [self._scale(effort) * self.trial]
        rest = (effort.trials - len(finished)) * self._scale(effort) * self.later
        return max(finished[0], min(sum(finished) + rest, effort.time_limit))

    def unit(self, effort: Effort, finished: Sequence[float] = ()) -> float:
        after = self._scale(effort) * (effort.fitting * self.trial + self.predicting)
        return self.search(effort, finished) + after + self.overhead

    def _scale(self, effort: Effort) -> float:
        return effort.rows / self.rows if effort.rows and self.rows else 1


@dataclass(frozen=True, kw_only=True)
class Workload:
    """What a study asks for, besides its folds. A run leaves it on disk for `samefold status`."""

    trials: dict[str, int]
    """For each model, as the config has them. 0 if it has nothing to tune."""
    tunings: dict[str, Tuning] = field(default_factory=dict)
    validation: Validation = field(default_factory=Validation)
    networks: list[str] = field(default_factory=list)
    runs: dict[str, list[tuple[str, str]]] = field(default_factory=dict)
    """The protocols and variants that each model runs under, with their protocols' names."""
    shares: dict[str, float] = field(default_factory=dict)
    """Of its protocol's training rows, that each variant keeps."""
    in_time_order: list[str] = field(default_factory=list)
    final_models: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, plan: Plan) -> Self:
        study = plan.study
        finals = {*study.final_models}
        if ENSEMBLE.name in finals:
            finals |= {*plan.ensembled}
        return cls(
            trials={model: plan.trials(model) for model in study.models},
            tunings={model: entry.tuning for model, entry in study.models.items()},
            validation=study.validation,
            networks=[m for m, entry in study.models.items() if entry.model.family == "network"],
            runs={model: plan.runs(model) for model in study.models},
            shares={key: variant.share for key, variant in plan.variants.items()},
            in_time_order=[n for n, p in study.protocols.items() if protocol_kind(p).in_time_order],
            final_models=sorted(finals),
        )

    def units(self, model: str, folds: Folds) -> Iterator[tuple[tuple[str, str, int], Effort]]:
        """Each with its target, its protocol or variant, and its fold. Final models come last."""
        variants = [(key, of) for key, of in self.runs.get(model, []) if key != of]
        for target, protocol, fold in folds:
            for key in [protocol, *(key for key, of in variants if of == protocol)]:
                yield (target, key, fold), self.effort(folds, model, target, key, fold)
        if model in self.final_models:
            for target in dict.fromkeys(target for target, *_ in folds):
                yield (target, FINAL, 0), self.effort(folds, model, target)

    def effort(
        self, folds: Folds, model: str, target: str, protocol: str = FINAL, fold: int | str = 0
    ) -> Effort:
        """Of one unit, named as by its jobs' wildcards."""
        name = dict(self.runs.get(model, [])).get(protocol, protocol)
        rows = folds.get((target, name, int(fold)), 0) * self.shares.get(protocol, 1)
        if protocol == FINAL:
            rows = max((n for (of, *_), n in folds.items() if of == target), default=0)
        tuning = self.tunings.get(model, Tuning())
        trials = budgeted_trials(self.trials[model], tuning.budget_rows, rows or 1)
        fitting = 0.0 if trials or model == ENSEMBLE.name else 1.0
        needs_no_validation = fitting and model not in self.networks
        if protocol == FINAL or name in self.in_time_order or needs_no_validation:
            kept = max(1, min(trials, 1 + tuning.runners_up))
            fitting += kept * self._refit(model, name)
        limit = tuning.time_limit or math.inf
        return Effort(trials=trials, time_limit=limit, fitting=fitting, rows=rows)

    def _refit(self, model: str, protocol: str) -> float:
        """What fitting on all training rows costs, in trials. See training/fitting/refit.py."""
        splits = self.validation.inner_folds
        held_out = 1 / splits if splits > 1 else self.validation.validation_fraction
        if model not in self.networks:
            return 1 / (1 - held_out) / splits
        return 1 / (1 - held_out) + (1 / splits if protocol in self.in_time_order else 0)

    def small_jobs(self, folds: Folds, figures: int) -> float:
        """The seconds of all that runs side by side and fits no model."""
        protocols = Counter(protocol for _, protocol, _ in folds)
        keys = {key: of for runs in self.runs.values() for key, of in runs}
        ensembles = [of for _, of in self.runs.get(ENSEMBLE.name, [])]
        scores = len({target for target, *_ in folds}) * sum(map(len, self.runs.values()))
        return (
            SMALL_JOB * sum(protocols[of] for of in [*keys.values(), *ensembles])
            + SCORING * scores
            + figures * (FIGURE + PANEL * len(self.trials))
        )


def wall_seconds(jobs: Sequence[float], workers: int) -> float:
    """No less than the longest takes."""
    return max([sum(jobs) / workers, *jobs])


def bundled(seconds: Sequence[float], limit: float) -> list[list[int]]:
    """The units of each bundle, by their places, in their order.

    A unit above the limit goes alone. The others fill as few bundles as would hold them, evenly.
    """
    short = [place for place, one in enumerate(seconds) if one <= limit]
    count = math.ceil(sum(seconds[place] for place in short) / limit) or bool(short)
    loads, bundles = [0.0] * count, [list[int]() for _ in range(count)]
    for place in sorted(short, key=lambda place: -seconds[place]):
        emptiest = loads.index(min(loads))
        loads[emptiest] += seconds[place]
        bundles[emptiest].append(place)
    alone = [[place] for place, one in enumerate(seconds) if one > limit]
    return alone + [sorted(bundle) for bundle in bundles]


@dataclass(frozen=True)
class Bundling:
    """How a study's work would go to a cluster."""

    limit: float
    local: list[str]
    """The models that are not submitted."""
    later: list[float]
    """The seconds of each explanation. These follow when all fits have ended."""
    timed_as: dict[str, str]
    """The key of each model in `TIMINGS`."""

    def jobs(
        self, probes: Sequence[Probed], folds: Folds, workload: Workload
    ) -> dict[str, list[float]]:
        """The seconds of each: of the fits on either device, and of those that come `later`."""
        units: dict[str, list[float]] = {"cpu": [], "cuda": [], "later": self.later}
        for probe in (probe for probe in probes if probe.model not in self.local):
            efforts = workload.units(probe.model, folds)
            units[probe.device] += [probe.timing.unit(effort) for _, effort in efforts]
        return {
            kind: [sum(each[place] for place in places) for places in bundled(each, self.limit)]
            for kind, each in units.items()
        }


def submissions(jobs: Mapping[str, list[float]]) -> str:
    """What the stage `check` says of `Bundling.jobs`."""
    said = f"On a cluster, it is submitted as {counted(sum(map(len, jobs.values())), 'job')}"
    said += f", {len(jobs['cuda'])} with a GPU" if jobs["cuda"] else ""
    fits = jobs["cpu"] + jobs["cuda"]
    return said + (f", of up to {_time(max(fits))}.\n" if fits else ".\n")


def generous_seconds(model: Model, fits: float, size: float, gpu: bool = False) -> float:
    """The prior. A `size` of 1 is 1,000 rows of 100 features."""
    return fits * model.fit_seconds * size / (GPU_SPEED_UP if gpu else 1)


def prior_seconds(plan: Plan, rows: Mapping[str, int], features: int, workers: int) -> float:
    """The wall time of a study that has not run, from each target's rows."""
    workload = Workload.of(plan)
    folds = {
        (target, name, fold): 0.8 * rows[target]
        for target in rows
        for name in plan.study.protocols
        for fold in plan.kind(name).known_folds or range(5)
    }
    jobs = []
    for name in plan.trained:
        fits, model = workload.validation.inner_folds, plan.study.models[name].model
        timing = Timing.prior(model, fits, features / 100, rows=800)
        jobs += [timing.unit(effort) for _, effort in workload.units(name, folds)]
    small = workload.small_jobs(folds, sum(len(plan.figures_of(target)) for target in rows))
    return wall_seconds(jobs, workers) + small / workers + SERIAL


@dataclass(frozen=True)
class Probed:
    model: str
    device: str
    where: str
    timing: Timing
    slowdown: float = 1
    """How many times longer things took by the wall clock."""


def estimate(
    probes: Sequence[Probed],
    folds: Folds,
    workload: Workload,
    at_once: Mapping[str, int],
    figures: int,
    uncounted: Sequence[str],
) -> str:
    """What the stage `check` says. `at_once` are the jobs that each device takes."""
    lines = [["model", "ran with", "folds", "a fold", "in all"]]
    units: list[float] = []
    on_gpu: list[float] = []
    for probe in probes:
        each = [probe.timing.unit(effort) for _, effort in workload.units(probe.model, folds)]
        times = _time(fmean(each)), _time(sum(each))
        lines.append([probe.model, probe.where, str(len(each)), *times])
        units += each
        on_gpu += each if probe.device == "cuda" else []
    small = workload.small_jobs(folds, figures)
    lines.append(["all else", "", "", "", _time(small + SERIAL)])

    fitting = max(wall_seconds(units, at_once["cpu"]), wall_seconds(on_gpu, at_once["cuda"]))
    slowdown = fmean(probe.slowdown for probe in probes)
    wall = slowdown * (fitting + small / at_once["cpu"] + SERIAL)
    total = sum(units) + small + SERIAL
    said = f"The study's jobs take roughly {_time(total)} if they ran one at a time."
    if at_once["cpu"] > 1 or slowdown > BUSY:
        busy = ", and the machine as busy as it is now" if slowdown > BUSY else ""
        said += f"\nWith {min(at_once['cpu'], len(units))} at a time{busy}, expect {_time(wall)}."
    if uncounted:
        said += f"\nNot counted: {', '.join(uncounted)}."
    return f"Every model ran.\n{aligned(lines)}\n{said}\n"


def _time(seconds: float) -> str:
    """`duration` would call 2.4 minutes 2."""
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if 2 <= seconds / size < 10:
            return f"{seconds / size:.1f} {unit}"
    return duration(seconds)


def folds_of(folder: Folder) -> Folds:
    """Empty until a run has made them."""
    table = folder.table("fold_composition")
    return _training_rows(table, table.stat().st_mtime_ns) if table.is_file() else {}


@cache
def _training_rows(composition: Path, modified: int) -> Folds:
    splits = read_csv(composition).query("role != 'test'")
    fold = ["target", "protocol", "fold"]
    sizes = splits.groupby([*fold, "inner"], sort=False)["rows"].sum()
    return sizes.groupby(fold, sort=False).max().to_dict()
