"""One Optuna search, on a fold's inner splits."""

import json
import logging
import math
import time
from collections.abc import Mapping
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from samefold.errors import DivergedError, FitError, SamefoldError
from samefold.evaluation.metrics import LOWER_IS_BETTER
from samefold.models.space import Choice, Depends, Dimension, Range
from samefold.seeds import derive_seed
from samefold.tuning.store import TrialStore
from samefold.tuning.unit import Fitter

log = logging.getLogger(__name__)

STARTUP_TRIALS = 5
"""Trials that run to their end before any is pruned."""
WARMUP_EPOCHS = 15
PROGRESS_SECONDS = 30
_ONLY_FOR_REPLAY = ("format_version", "drawn", "reported")


def search(fitter: Fitter, store: TrialStore | None = None) -> dict[str, Any]:
    """Run the trials. Returns their records, and the number and parameters of the best.

    With no trials or nothing to tune, the best trial is None and the parameters are the defaults.
    Trials found in `store` are not run again, and the result is as if none had been there.
    """
    model, tuning = fitter.model, fitter.tuning
    if tuning.trials == 0 or not model.space:
        return {"best_trial": None, "params": dict(model.defaults), "trials": []}

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", pruner=_pruner(fitter))
    trials: list[dict[str, Any]] = []
    shown = time.monotonic()
    for number in range(tuning.trials):
        # A sampler per trial: what is tried depends on the finished trials and on nothing else.
        study.sampler = optuna.samplers.TPESampler(seed=derive_seed(fitter.seed, "draw", number))
        if store and (record := store.get(number)):
            _replay(study, fitter, record)
        else:
            if number == 0 and tuning.start_from_defaults:
                study.enqueue_trial(_as_optuna(model.defaults, model.space))
            record = _run_trial(study, fitter)
            if store:
                store.put(number, record)
        trials.append({key: value for key, value in record.items() if key not in _ONLY_FOR_REPLAY})
        log.debug("%s", trials[-1])
        if time.monotonic() - shown > PROGRESS_SECONDS:
            shown = time.monotonic()
            best = _best(trials, tuning.metric)
            so_far = f", best {tuning.metric} {best['value']:.3f}" if best else ""
            log.info("%s: %d of %d trials%s", fitter.unit.title, number + 1, tuning.trials, so_far)

    if (best := _best(trials, tuning.metric)) is None:
        if store:
            store.clear()  # the cause may lie outside the key, as too little memory does
        raise SamefoldError(
            f"{fitter.unit.title}: all {len(trials)} trials failed. The last: {trials[-1]['note']}"
        )
    if failed := [trial for trial in trials if trial["state"] == TrialState.FAIL.name]:
        log.warning(
            "%s: %d of %d trials failed. The last: %s",
            *(fitter.unit.title, len(failed), len(trials), failed[-1]["note"]),
        )
    return {"best_trial": best["trial"], "params": best["params"], "trials": trials}


def _run_trial(study: optuna.Study, fitter: Fitter) -> dict[str, Any]:
    trial, started = study.ask(), time.perf_counter()
    params = draw(trial, fitter.model.defaults, fitter.model.space)
    value, note, state = None, "", TrialState.COMPLETE
    try:
        value = _objective(trial, params, fitter)
    except optuna.TrialPruned as pruned:
        state, note = TrialState.PRUNED, str(pruned)
    except FitError as error:
        state, note = TrialState.FAIL, str(error)
    told = study.tell(trial, _signed(value, fitter.tuning.metric), state)
    return {
        "trial": trial.number,
        "state": state.name,
        "value": value,
        "params": params,
        "seconds": round(time.perf_counter() - started, 3),
        "seed": fitter.fit_seed(trial.number, 0),
        "note": note,
        "drawn": told.params,
        "reported": list(told.intermediate_values.items()),
    }


def _replay(study: optuna.Study, fitter: Fitter, record: dict[str, Any]) -> None:
    """Tell the sampler and the pruner all that the recorded trial told them."""
    study.enqueue_trial(record["drawn"])
    trial = study.ask()
    draw(trial, fitter.model.defaults, fitter.model.space)
    for step, score in record["reported"]:
        trial.report(score, step)
    study.tell(trial, _signed(record["value"], fitter.tuning.metric), TrialState[record["state"]])


def _objective(trial: optuna.Trial, params: dict[str, Any], fitter: Fitter) -> float:
    """The mean validation score. One inner split is pruned by epoch, several by split."""
    splits, tuning = fitter.data.inner, fitter.tuning

    def report(step: int, score: float, metric: str, kind: str) -> None:
        if math.isnan(score):
            raise SamefoldError(
                f"tuning.stopping_metric: {metric} is undefined on these validation rows."
            )
        trial.report(_signed(score, metric), step)
        if trial.should_prune():
            raise optuna.TrialPruned(f"Pruned after {kind} {step}.")

    def report_epoch(epoch: int, score: float) -> None:
        report(epoch, score, tuning.stopping_metric or tuning.metric, "epoch")

    scores: list[float] = []
    for inner, split in enumerate(splits):
        if scores:
            report(inner - 1, float(np.mean(scores)), tuning.metric, "inner fold")
        seed = fitter.fit_seed(trial.number, inner)
        member = fitter.fit(params, split, seed, report_epoch if len(splits) == 1 else None)
        if member.diverged:
            raise DivergedError(f"Training diverged in epoch {len(member.history)}.")
        scores.append(fitter.score(member, split.X_val, split.y_val))
    return float(np.mean(scores))


def _pruner(fitter: Fitter) -> optuna.pruners.BasePruner:
    if not fitter.tuning.pruning:
        return optuna.pruners.NopPruner()
    warmup = WARMUP_EPOCHS if len(fitter.data.inner) == 1 else 0
    return optuna.pruners.MedianPruner(n_startup_trials=STARTUP_TRIALS, n_warmup_steps=warmup)


def _signed(score: Any, metric: str) -> Any:
    """So that higher is better. None stays None."""
    return -score if score is not None and metric in LOWER_IS_BETTER else score


def _best(trials: list[dict[str, Any]], metric: str) -> dict[str, Any] | None:
    complete = [trial for trial in trials if trial["value"] is not None]
    return max(complete, key=lambda trial: _signed(trial["value"], metric), default=None)


def draw(
    trial: optuna.Trial, defaults: Mapping[str, Any], space: Mapping[str, Dimension]
) -> dict[str, Any]:
    """All of a model's parameters: those of the space from `trial`, the rest at their defaults."""
    params = dict(defaults)
    for name, dimension in space.items():
        label, dimension = _resolved(name, dimension, params)
        if isinstance(dimension, Choice):
            # As JSON, since Optuna cannot hold a choice that is a list.
            texts = [json.dumps(value) for value in dimension.values]
            params[name] = dimension.values[texts.index(trial.suggest_categorical(label, texts))]
        elif dimension.whole:
            low, high, step = int(dimension.low), int(dimension.high), int(dimension.step or 1)
            params[name] = trial.suggest_int(label, low, high, step=step, log=dimension.log)
        else:
            params[name] = trial.suggest_float(
                label, dimension.low, dimension.high, step=dimension.step, log=dimension.log
            )
    return params


def _as_optuna(params: Mapping[str, Any], space: Mapping[str, Dimension]) -> dict[str, Any]:
    """The point of the space that is nearest to `params`, in the terms that `draw` uses."""
    point: dict[str, Any] = {}
    for name, dimension in space.items():
        label, dimension = _resolved(name, dimension, params)
        value = params.get(name)
        if isinstance(dimension, Choice):
            if name in params:
                point[label] = json.dumps(dimension.nearest(value))
        elif isinstance(value, int | float):
            point[label] = dimension.nearest(value)
    return point


def _resolved(
    name: str, dimension: Dimension, params: Mapping[str, Any]
) -> tuple[str, Range | Choice]:
    """Each case of a dependent range is a parameter of its own to Optuna."""
    if not isinstance(dimension, Depends):
        return name, dimension
    case = params[dimension.on]
    if case in dimension.cases:
        return f"{name}[{case}]", dimension.cases[case]
    return name, dimension.otherwise
