"""How much of a run is done and how long the rest will take, from the times of its own jobs.

A search may take a thousand times as long as a table, so a job is expected to take as long as those
of its kind have. One fold of every model goes first; until all are timed, the time left is a lower
bound.
"""

import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean as mean
from typing import Self

from samefold.core.phrases import duration
from samefold.workflow.commands.status import JOB_SECONDS, stored_trials
from samefold.workflow.job_settings import Place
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
    fits: int = 0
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
        trials, fits = plan.trials(model), plan.fits(model)
        if rule == ("train_model" if trials else "tune_model"):
            return cls((rule, model))  # a search hands over its members, and no search has none
        store = plan.folder.root.resolve() / Place(plan, wildcards).store
        limit = plan.study.models[model].tuning.time_limit or math.inf
        return cls(("fit", model), fits, trials, store, limit)


class TimeLeft:
    """Snakemake's threads tell it of jobs, by their numbers, and the screen's asks for progress."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._lock = clock, threading.Lock()
        self._open: dict[int, Work] = {}
        self._running: dict[int, float] = {}
        self._took: dict[Kind, list[float]] = defaultdict(list)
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
                self._took[self._open.pop(job).kind].append(self._clock() - self._running.pop(job))

    def fail(self, job: int, again: bool) -> None:
        with self._lock:
            self._running.pop(job, None)
            if not again:
                self._open.pop(job, None)

    @property
    def done(self) -> int:
        return sum(map(len, self._took.values()))

    def progress(self) -> tuple[float, str]:
        """The share of the work that is done, which never falls, and words for it."""
        self._look_at_searches()
        with self._lock:
            done = self.done
            if not (self._open or done) or any(work.adds_jobs for work in self._open.values()):
                return self._share, "preparing"
            ages = {job: self._clock() - since for job, since in self._running.items()}
            usual, untimed = self._usual(ages)
            each = [
                max(0.0, self._projected.get(job, usual[work.kind]) - ages.get(job, 0))
                for job, work in self._open.items()
            ]
            spent = sum(map(sum, self._took.values())) + sum(ages.values())
            if spent:
                self._share = max(self._share, min(0.99, spent / (spent + sum(each) + untimed)))
            words = f"{done:,} of {done + len(self._open):,} jobs"
            left = max([sum(each) / max(self._at_once, len(ages)), *each, 1])
            return self._share, f"{words}, {'at least' if untimed else 'about'} {_round(left)} left"

    def _usual(self, ages: Mapping[int, float]) -> tuple[dict[Kind, float], float]:
        """The seconds that a job of each kind takes, as far as is known; and a guess at how many
        more all the fits will take that are not timed yet, which only holds the bar back."""
        times = defaultdict(list, {kind: list(own) for kind, own in self._took.items()})
        oldest: dict[Kind, float] = defaultdict(float)
        for job, age in ages.items():
            kind = self._open[job].kind
            oldest[kind] = max(oldest[kind], age)
            if job in self._projected:
                times[kind].append(self._projected[job])
        small = {kind: own for kind, own in self._took.items() if kind[0] != "fit"}
        usual, per_fit, fits = {}, [], 0
        for (kind, each), count in Counter((w.kind, w.fits) for w in self._open.values()).items():
            if kind in times:
                usual[kind] = mean(times[kind])
                per_fit += [usual[kind] / each] if each else []
            else:
                alike = [mean(own) for (rule, _), own in small.items() if rule == kind[0]]
                guess = mean(alike or list(map(mean, small.values())) or [JOB_SECONDS])
                usual[kind] = max(oldest[kind], guess)
                fits += each * count
        return usual, fits * mean(per_fit or [JOB_SECONDS])

    def _look_at_searches(self) -> None:
        """A search of hours need not end to be timed. Its later trials show what pruning saves."""
        if (now := self._clock()) - self._looked < LOOK_SECONDS:
            return
        with self._lock:
            running = [(job, self._open[job], now - at) for job, at in self._running.items()]
        projected = {}
        for job, work, age in running:
            trials = stored_trials(work.store) if work.store and age > LOOK_SECONDS else []
            if len(seconds := [trial["seconds"] for trial in trials[: work.trials]]) >= FEW_TRIALS:
                rest = (work.trials - len(seconds)) * mean(seconds[len(seconds) // 2 :])
                projected[job] = max(age, min(min(age, sum(seconds)) + rest, work.time_limit))
        self._looked, self._projected = now, projected


def _round(seconds: float) -> str:
    """In steps, so that the number does not flicker."""
    return f"{5 * math.ceil(seconds / 5)} s" if seconds < 115 else duration(max(120, seconds))
