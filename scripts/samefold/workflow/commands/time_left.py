"""How much of a run is done and how long the rest will take, from the times of its own jobs.

A search may take a thousand times as long as a table, so a job is expected to take as long as those
of its kind have. One fold of every model goes first; until all are timed, the time left is a lower
bound.
"""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Self

from samefold.core.printing import duration
from samefold.core.settings import FINAL
from samefold.workflow.commands.status import stored_trials
from samefold.workflow.cost import JOB_SECONDS, Effort, Timing, Workload, folds_of, wall_seconds
from samefold.workflow.plan import Plan

LOOK_SECONDS = 5
"""How often the trials of a running search are read."""
FEW_TRIALS = 4
"""Fewer say little about the rest, since the first is never pruned."""

Kind = tuple[str, str]
"""A rule, and its model if it has one."""


@dataclass(frozen=True)
class Work:
    """One job."""

    kind: Kind
    fits: float = 0
    """At most; 0 for a job that trains nothing."""
    trials: int = 0
    store: Path | None = None
    time_limit: float = math.inf
    adds_jobs: bool = False

    @classmethod
    def of(cls, rule: str, wildcards: Mapping[str, str], plan: Plan, adds_jobs: bool) -> Self:
        model = wildcards.get("model", "")
        if rule == "probe_model":
            return cls((rule, ""), fits=1)
        if rule not in ("tune_model", "train_model", "fit_final_model"):
            return cls((rule, model), adds_jobs=adds_jobs)
        workload = Workload.of(plan)
        effort = workload.effort(folds_of(plan.folder), **wildcards)
        trials = 0 if rule == "train_model" else effort.trials
        if not (whole_trials := trials + (0 if rule == "tune_model" else effort.fitting)):
            return cls((rule, model))
        place: dict[str, Any] = {"protocol": FINAL, "fold": 0, **wildcards}
        fits = whole_trials * workload.validation.inner_folds
        fits *= workload.shares.get(place["protocol"], 1)
        store = plan.folder.searches(**place).resolve()
        return cls(("fit", model), fits, trials, store, effort.time_limit)

    @property
    def size(self) -> float:
        """The jobs of one kind take time in proportion to it."""
        return self.fits or 1


class TimeLeft:
    """Snakemake's threads tell it of jobs, by their numbers, and the screen's asks for progress."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._open: dict[int, Work] = {}
        self._running: dict[int, float] = {}
        self._paces: dict[Kind, list[float]] = defaultdict(list)
        self.done, self._spent = 0, 0.0
        self._projected: dict[int, float] = {}
        self._looked, self._share, self._at_once = clock(), 0.0, 1

    def plan(self, jobs: Mapping[int, Work]) -> None:
        """All that have not finished."""
        with self._lock:
            self._open = {job: self._open[job] for job in self._running} | dict(jobs)

    def start(self, job: int) -> None:
        with self._lock:
            self._running[job] = self._clock()
            if self._open[job].fits:  # with several threads each, fewer of these fit than cores
                self._at_once = max(self._at_once, len(self._running))

    def finish(self, job: int) -> None:
        with self._lock:
            if job in self._running:  # one that is part of a failed group has been taken out
                work, seconds = self._open.pop(job), self._clock() - self._running.pop(job)
                self._paces[work.kind].append(seconds / work.size)
                self.done, self._spent = self.done + 1, self._spent + seconds

    def fail(self, job: int, again: bool) -> None:
        with self._lock:
            self._running.pop(job, None)
            if not again:
                self._open.pop(job, None)

    def progress(self) -> tuple[float, str]:
        """The share of the work that is done, which never falls, and words for it."""
        self._look_at_searches()
        with self._lock:
            if not (self._open or self.done) or any(w.adds_jobs for w in self._open.values()):
                return self._share, "preparing"
            ages = {job: self._clock() - since for job, since in self._running.items()}
            each, untimed = self._seconds_left(ages)
            if spent := self._spent + sum(ages.values()):
                self._share = max(self._share, min(0.99, spent / (spent + sum(each) + untimed)))
            words = f"{self.done:,} of {self.done + len(self._open):,} jobs"
            left = max(1, wall_seconds(each, max(self._at_once, len(ages))))
            return self._share, f"{words}, {'at least' if untimed else 'about'} {_round(left)} left"

    def _seconds_left(self, ages: Mapping[int, float]) -> tuple[list[float], float]:
        """Of each job, as far as is known; and a guess at how many more all the fits will take
        that are not timed yet, which only holds the bar back."""
        seen = defaultdict(list, {kind: list(paces) for kind, paces in self._paces.items()})
        oldest: dict[Kind, float] = defaultdict(float)
        for job, age in ages.items():
            work = self._open[job]
            oldest[work.kind] = max(oldest[work.kind], age)
            if job in self._projected:
                seen[work.kind].append(self._projected[job] / work.size)
        pace = {kind: fmean(paces) for kind, paces in seen.items()}
        small = fmean([p for (rule, _), p in pace.items() if rule != "fit"] or [JOB_SECONDS])
        per_fit = fmean([p for (rule, _), p in pace.items() if rule == "fit"] or [JOB_SECONDS])
        each, untimed = [], 0.0
        for job, work in self._open.items():
            if work.kind in pace:
                seconds = self._projected.get(job, pace[work.kind] * work.size)
            else:
                seconds, untimed = max(oldest[work.kind], small), untimed + work.fits * per_fit
            each.append(max(0.0, seconds - ages.get(job, 0)))
        return each, untimed

    def _look_at_searches(self) -> None:
        """A search of hours need not end to be timed."""
        if (now := self._clock()) - self._looked < LOOK_SECONDS:
            return
        with self._lock:
            running = [(job, self._open[job], now - at) for job, at in self._running.items()]
        projected = {}
        for job, work, age in running:
            trials = stored_trials(work.store) if work.store and age > LOOK_SECONDS else []
            if len(seconds := [trial["seconds"] for trial in trials[: work.trials]]) >= FEW_TRIALS:
                effort = Effort(trials=work.trials, time_limit=work.time_limit)
                earlier = max(0, sum(seconds) - age)  # in a run that was stopped
                whole = Timing.of_searches([seconds]).search(effort, seconds)
                projected[job] = max(age, whole - earlier)
        self._looked, self._projected = now, projected


def _round(seconds: float) -> str:
    """In steps, so that the number does not flicker."""
    return f"{5 * math.ceil(seconds / 5)} s" if seconds < 115 else duration(max(120, seconds))
