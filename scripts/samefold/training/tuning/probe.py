"""A short spell of a model's real work, to see that it runs here and how long a fold will take.

Where a search is quick it is simply run, since nothing else tells how soon its fits stop and how
many are pruned. The trials that there is no time for are reckoned from a few epochs each.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice
from statistics import mean
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from samefold.core.errors import FitError
from samefold.folds.preprocessing.matrices import Matrices
from samefold.models.schedule import schedule_of
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.member import Member
from samefold.training.tuning.pruning import OutOfTime, pruner
from samefold.training.tuning.search import search
from samefold.training.tuning.suggestions import as_optuna, draw

Params = dict[str, Any]

SEARCH_SECONDS = 15
TRIAL_SECONDS = 40
"""A search is started only if its first trial, which always finishes, looks shorter than this."""
ENOUGH_SECONDS = 8
"""No further fold, or point of the space, is tried after this long."""
EPOCH_SECONDS = 0.3
"""A network is timed on as few rows as take this long."""
POINTS, SIMULATED_TRIALS = 16, 200
EPOCHS_PER_PATIENCE = 3
"""How long a fit is taken to last, if there was no time for a real one."""


@dataclass(frozen=True, kw_only=True)
class Cost:
    """In seconds, with nothing else running."""

    fold: float
    """The search and the final fit."""
    start: float
    """What a job spends on imports, and on doing things for the first time."""
    slowdown: float
    """How many times longer things took by the wall clock."""
    reference: float
    """A fixed piece of plain Python, timed now and then, since a machine's speed wavers."""


def cost_of(fitters: Iterator[Fitter]) -> Cost:
    """`fitters` are one model's, on a few different folds. Call it first thing in a process."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    imports, first = time.process_time(), next(fitters)
    one_core = first.unit.device == "cpu" and first.unit.threads == 1
    clock = time.process_time if one_core else time.perf_counter
    began, wall, own = clock(), time.perf_counter(), _Probe(first, clock)
    references, start = [_reference()], imports + own.warm_up()
    folds = [own.fold(own.trial(next(own.points())))]
    while max(clock() - began, folds[-1]) < ENOUGH_SECONDS and (fitter := next(fitters, None)):
        references.append(_reference())
        folds.append(_Probe(fitter, clock).fold(first_trial=0))
    slowdown = (time.perf_counter() - wall) / (clock() - began)
    reference = mean([*references, _reference()])
    return Cost(fold=mean(folds), start=start, slowdown=max(1, slowdown), reference=reference)


def _reference() -> float:
    began, repeats = time.process_time(), 3
    for _ in range(repeats):
        sorted({str(n): n * n for n in range(40_000)})
    return (time.process_time() - began) / repeats


@dataclass(frozen=True)
class _Probe:
    fitter: Fitter
    clock: Callable[[], float]

    @property
    def is_network(self) -> bool:
        return self.fitter.model.family == "network"

    @property
    def trials(self) -> int:
        return self.fitter.trials if self.fitter.model.space else 0

    def points(self) -> Iterator[Params]:
        """Where a search starts, and then random ones."""
        model, sampler = self.fitter.model, optuna.samplers.RandomSampler(self.fitter.seed)
        space, study = model.space if self.trials else {}, optuna.create_study(sampler=sampler)
        study.enqueue_trial(as_optuna(model.defaults, space, self.fitter.data.inner[0].X))
        while True:
            yield draw(study.ask(), model.defaults, space)

    def warm_up(self) -> float:
        """How much longer a first fit takes. If the defaults fail, so does the check."""
        params, splits = next(self.points()), self.fitter.data.inner[:1]
        if self.is_network:
            params, splits = _for_epochs(params, 1), [_cut(splits[0], 16)]
        cold = self._fit(params, splits)[0]
        return max(0, cold - self._fit(params, splits)[0]) if cold < ENOUGH_SECONDS else 0

    def fold(self, first_trial: float) -> float:
        """`first_trial` is what that is reckoned to take."""
        fitter, limit = self.fitter, self.fitter.tuning.time_limit or math.inf
        members: list[Member] = []
        seconds, done = first_trial, 1
        if first_trial < TRIAL_SECONDS and self.trials:
            seconds, done, members = self._search(min(limit, SEARCH_SECONDS))
        elif first_trial < TRIAL_SECONDS:
            seconds, members = self._fit(dict(fitter.model.defaults), fitter.data.inner)
        if not (self.trials or self.is_network):  # such a model is fitted on all rows too
            splits = fitter.data.inner
            seconds *= 1 + len(fitter.data.whole.y) / sum(len(split.y) for split in splits)
        if done < self.trials and seconds < limit:
            seconds = min(limit, seconds + self._later_trials(done, members))
        began = self.clock()
        for member, split in zip(members, cycle(fitter.data.inner)):
            for rows in (split.X, split.X_val, split.X_val):  # the last stand for the test rows
                member.outputs(rows, fitter.unit.device)
        return seconds + self.clock() - began

    def trial(self, params: Params, number: int = 0, epochs: float | None = None) -> float:
        """One that is not pruned, reckoned from one fit or from a few epochs."""
        splits = self.fitter.data.inner
        if not self.is_network:
            return len(splits) * self._fit(params, splits[:1])[0]
        rows, all_rows = 16, len(splits[0].y)
        while True:
            few = [_cut(split, rows) for split in splits]
            one = self._fit(_for_epochs(params, 1), few, number)[0]
            if one > EPOCH_SECONDS or rows >= all_rows:
                break
            rows *= 4
        epoch = one
        if one < 4 * EPOCH_SECONDS:  # building the network may be much of it
            epoch = np.clip(
                (self._fit(_for_epochs(params, 4), few, number)[0] - one) / 3, one / 20, one
            )
        return one - epoch + epoch * all_rows / len(few[0].y) * self._epochs(params, epochs)

    def _search(self, limit: float) -> tuple[float, int, list[Member]]:
        """The time and the number of the trials that ended, and the best ones' members."""
        fitter = replace(self.fitter, tuning=replace(self.fitter.tuning, time_limit=limit))
        began, trials = self.clock(), search(fitter)["trials"]
        ended = [trial for trial in trials if trial["note"] != OutOfTime.NOTE]
        share = _seconds(ended) / _seconds(trials) if len(ended) < len(trials) else 1
        kept = [member for own in fitter.fitted.values() for member in own]
        return (self.clock() - began) * share, len(ended), kept

    def _later_trials(self, done: int, members: list[Member]) -> float:
        epochs = mean(len(member.history) for member in members) if members else None
        costs, began = [], self.clock()
        for params in islice(self.points(), 1, POINTS):
            with suppress(FitError):
                costs.append(self.trial(params, done, epochs))
            if self.clock() - began > ENOUGH_SECONDS:
                break
        steps = len(self.fitter.data.inner)
        if steps == 1 and self.is_network:
            steps = round(self._epochs(next(self.points()), epochs))
        return mean(costs or [0]) * unpruned(self.fitter, steps, done)

    def _epochs(self, params: Params, seen: float | None) -> float:
        if not schedule_of(params).stops_early:
            return params["max_epochs"]
        return min(params["max_epochs"], seen or EPOCHS_PER_PATIENCE * self.fitter.tuning.patience)

    def _fit(
        self, params: Params, splits: list[Matrices], number: int = 0
    ) -> tuple[float, list[Member]]:
        """As the trial of that number fits them: as a stack, or one by one."""
        fitter, began = (
            replace(self.fitter, data=replace(self.fitter.data, inner=splits)),
            self.clock(),
        )
        members = list(fitter.members(params, number))
        for member, split in zip(members, splits, strict=True):
            member.outputs(split.X_val, self.fitter.unit.device)
        return self.clock() - began, members


def unpruned(fitter: Fitter, steps: int, done: int) -> float:
    """How many whole trials those after the first `done` amount to, each of `steps` epochs or
    splits. The search's own pruner decides, on trials of random merit."""
    rng, trials = np.random.default_rng(0), min(fitter.trials, SIMULATED_TRIALS)
    reached = np.ones((math.ceil(SIMULATED_TRIALS / trials), trials), int)
    for own in reached:
        study = optuna.create_study(direction="maximize", pruner=pruner(fitter))
        for number in range(trials):
            trial, merit, pruned = study.ask(), rng.random(), False
            while own[number] < steps and not pruned:
                trial.report(merit, own[number])
                own[number] += not (pruned := trial.should_prune())
            study.tell(trial, None if pruned else merit, TrialState.PRUNED if pruned else None)
    return reached[:, min(done, trials // 2) :].mean() / steps * (fitter.trials - done)


def _seconds(trials: list[Params]) -> float:
    return sum(trial["seconds"] for trial in trials)


def _for_epochs(params: Params, epochs: int) -> Params:
    return params | {"max_epochs": epochs, "swa_start_epoch": None}


def _cut(split: Matrices, rows: int) -> Matrices:
    """About so many training rows, and as large a share of the validation rows."""
    step, parts = max(1, len(split.y) // rows), (split.X, split.y, split.X_val, split.y_val)
    return Matrices(*(part[::step].copy() for part in parts))
