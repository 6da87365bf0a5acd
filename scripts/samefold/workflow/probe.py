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
from samefold.workflow.cost import SMALL_JOB, Timing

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


def probe(fitters: Iterator[Fitter]) -> tuple[Timing, float]:
    """A model's seconds with nothing else running, and how many times longer it took by the wall
    clock. `fitters` are on a few different folds. Call it first thing in a process."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    imports, fitter = time.process_time(), next(fitters)
    one_core = fitter.unit.device == "cpu" and fitter.unit.threads == 1
    clock = time.process_time if one_core else time.perf_counter
    began, wall, first = clock(), time.perf_counter(), _Fold(fitter, clock)
    overhead = 2 * (imports + first.warm_up()) + SMALL_JOB
    folds = [first.timing(first.trial(next(first.points())))]
    is_quick = folds[0].trial + folds[0].later * max(0, first.trials - 1) < ENOUGH_SECONDS
    while is_quick and clock() - began < ENOUGH_SECONDS and (other := next(fitters, None)):
        folds.append(_Fold(other, clock).timing(first_trial=0))
    means = {name: mean(vars(fold)[name] for fold in folds) for name in vars(folds[0])}
    slowdown = (time.perf_counter() - wall) / (clock() - began)
    return Timing(**means | {"overhead": overhead}), max(1, slowdown)


@dataclass(frozen=True)
class _Fold:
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

    def timing(self, first_trial: float) -> Timing:
        """`first_trial` is what that is reckoned to take."""
        fitter, limit = self.fitter, self.fitter.tuning.time_limit or math.inf
        members: list[Member] = []
        trials = [first_trial]
        if first_trial < TRIAL_SECONDS and self.trials:
            trials, members = self._search(min(limit, SEARCH_SECONDS))
        elif first_trial < TRIAL_SECONDS:
            trials[0], members = self._fit(dict(fitter.model.defaults), fitter.data.inner)
        later = sum(trials[1:])
        if len(trials) < self.trials:
            later += self._later_trials(len(trials), members)
        began = self.clock()
        for member, split in zip(members, cycle(fitter.data.inner)):
            for rows in (split.X, split.X_val, split.X_val):  # the last stand for the test rows
                member.outputs(rows, fitter.unit.device)
        return Timing(
            trial=trials[0],
            later=later / max(1, self.trials - 1),
            predicting=self.clock() - began,
            rows=len(fitter.data.whole.y),
        )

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
            four = self._fit(_for_epochs(params, 4), few, number)[0]
            epoch = min(max((four - one) / 3, one / 20), one)
        return one - epoch + epoch * all_rows / len(few[0].y) * self._epochs(params, epochs)

    def _search(self, limit: float) -> tuple[list[float], list[Member]]:
        """The seconds of each trial that ended, and the best ones' members."""
        fitter = replace(self.fitter, tuning=replace(self.fitter.tuning, time_limit=limit))
        began, trials = self.clock(), search(fitter)["trials"]
        # A trial's record has the time by the wall clock.
        pace = (self.clock() - began) / (sum(trial["seconds"] for trial in trials) or 1)
        ended = [pace * trial["seconds"] for trial in trials if trial["note"] != OutOfTime.NOTE]
        return ended, [member for members in fitter.fitted.values() for member in members]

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
        return mean(costs or [0]) * _unpruned(self.fitter, steps, done)

    def _epochs(self, params: Params, seen: float | None) -> float:
        if not schedule_of(params).stops_early:
            return params["max_epochs"]
        return min(params["max_epochs"], seen or EPOCHS_PER_PATIENCE * self.fitter.tuning.patience)

    def _fit(
        self, params: Params, splits: list[Matrices], number: int = 0
    ) -> tuple[float, list[Member]]:
        """As the trial of that number fits them: as a stack, or one by one."""
        fitter = replace(self.fitter, data=replace(self.fitter.data, inner=splits))
        began, members = self.clock(), list(fitter.members(params, number))
        for member, split in zip(members, splits, strict=True):
            member.outputs(split.X_val, self.fitter.unit.device)
        return self.clock() - began, members


def _unpruned(fitter: Fitter, steps: int, done: int) -> float:
    """How many whole trials those after the first `done` amount to, each of `steps` epochs or
    splits. The search's own pruner decides, on trials of random merit."""
    rng, trials = np.random.default_rng(0), min(fitter.trials, SIMULATED_TRIALS)
    reached = np.ones((math.ceil(SIMULATED_TRIALS / trials), trials), int)
    for steps_of in reached:
        study = optuna.create_study(direction="maximize", pruner=pruner(fitter))
        for number in range(trials):
            trial, merit, pruned = study.ask(), rng.random(), False
            while steps_of[number] < steps and not pruned:
                trial.report(merit, steps_of[number])
                steps_of[number] += not (pruned := trial.should_prune())
            study.tell(trial, None if pruned else merit, TrialState.PRUNED if pruned else None)
    return reached[:, min(done, trials // 2) :].mean() / steps * (fitter.trials - done)


def _for_epochs(params: Params, epochs: int) -> Params:
    return params | {"max_epochs": epochs, "swa_start_epoch": None}


def _cut(split: Matrices, rows: int) -> Matrices:
    """About so many training rows, and as large a share of the validation rows."""
    step, parts = max(1, len(split.y) // rows), (split.X, split.y, split.X_val, split.y_val)
    return Matrices(*(part[::step].copy() for part in parts))
