"""Giving up on a trial early: by epoch on one inner split, by split on several."""

import math
import time

import optuna

from samefold.models.schedule import schedule_of
from samefold.targets.metrics.panel import METRICS
from samefold.training.fitting.fitter import Fitter

STARTUP_TRIALS, WARMUP_EPOCHS = 5, 15
"""The manuscript's median pruning."""
FIRST_RUNG_EPOCHS = 3


class OutOfTime(optuna.TrialPruned):
    """The search's time limit has passed."""

    NOTE = "Stopped at the time limit."


def method(fitter: Fitter) -> str | None:
    """A network with a schedule starts slowly on purpose, so its first epochs would mislead."""
    if (asked := fitter.tuning.pruning) is not True:
        return asked or None
    model = fitter.model
    scheduled = model.family == "network" and (
        "schedule" in model.space or schedule_of(model.defaults).starts_slowly
    )
    return "median" if scheduled and len(fitter.data.inner) == 1 else "halving"


def pruner(fitter: Fitter) -> optuna.pruners.BasePruner:
    by_epoch = len(fitter.data.inner) == 1
    match method(fitter):
        case "median":
            return optuna.pruners.MedianPruner(
                n_startup_trials=STARTUP_TRIALS,
                n_warmup_steps=WARMUP_EPOCHS if by_epoch else 0,
                interval_steps=1,
                n_min_trials=1,
            )
        case "halving":
            # The best third goes on after 3, 9, 27... epochs; or half after 1, 2, 4... splits.
            return optuna.pruners.SuccessiveHalvingPruner(
                min_resource=FIRST_RUNG_EPOCHS if by_epoch else 1,
                reduction_factor=3 if by_epoch else 2,
                min_early_stopping_rate=0,
                bootstrap_count=0,
            )
    return optuna.pruners.NopPruner()


class Judge:
    """Tells a trial's progress to its pruner, and raises to end the trial."""

    def __init__(self, trial: optuna.Trial, fitter: Fitter, deadline: float) -> None:
        self.trial, self.tuning, self.deadline = trial, fitter.tuning, deadline
        self.by_epoch, self.halving = len(fitter.data.inner) == 1, method(fitter) == "halving"
        self.best = -math.inf
        # Halving also compares with trials that failed later, which could leave none complete.
        self.has_rival = bool(trial.study.get_trials(False, [optuna.trial.TrialState.COMPLETE]))

    def epoch(self, epoch: int, score: float) -> None:
        score = signed(score, self.tuning.stopping_metric or self.tuning.metric)
        self._check_time()
        if self.by_epoch:
            self.best = max(self.best, score)
            # Halving counts epochs spent, and a fit is as good as its best epoch.
            step, score = (epoch + 1, self.best) if self.halving else (epoch, score)
            self._report(step, score, f"epoch {epoch}")

    def splits(self, done: int, score: float) -> None:
        self._check_time()
        self._report(done, signed(score, self.tuning.metric), f"inner fold {done - 1}")

    def _report(self, step: int, score: float, when: str) -> None:
        self.trial.report(score, step)
        if self.trial.should_prune() and self.has_rival:
            raise optuna.TrialPruned(f"Pruned after {when}.")

    def _check_time(self) -> None:
        if time.perf_counter() > self.deadline:
            raise OutOfTime(OutOfTime.NOTE)


def signed(score: float, metric: str) -> float:
    """So that higher is better."""
    return METRICS[metric].sign * score
