"""One Optuna search, on a fold's inner splits."""

import logging
import math
import time
from typing import Any

import numpy as np
import optuna
from optuna.trial import TrialState

from samefold.core.errors import DivergedError, FitError, SamefoldError
from samefold.core.seeds import derive_seed
from samefold.training.fitting.fitter import Fitter, mean_of_splits
from samefold.training.fitting.member import Member
from samefold.training.tuning.pruning import Judge, OutOfTime, method, pruner, signed
from samefold.training.tuning.store import TrialStore
from samefold.training.tuning.suggestions import as_optuna, draw, sampler

log = logging.getLogger(__name__)

PROGRESS_SECONDS = 30
_ONLY_FOR_REPLAY = ("format_version", "drawn", "reported")
Record = dict[str, Any]


def search(fitter: Fitter, store: TrialStore | None = None) -> Record:
    """Run the trials. Returns their records, the number and parameters of the best, and the
    numbers of the runners-up.

    With no trials or nothing to tune, the best trial is None and the parameters are the defaults.
    Trials found in `store` are not run again, and the result is as if none had been there.
    """
    model, tuning = fitter.model, fitter.tuning
    if tuning.trials == 0 or not model.space:
        return {"best_trial": None, "params": dict(model.defaults), "trials": []}

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", pruner=pruner(fitter))
    trials: list[Record] = []
    leaders: list[Record] = []
    best, shown, left = None, time.monotonic(), tuning.time_limit or math.inf
    for number in range(fitter.trials):
        if best and left <= 0:
            break
        # A sampler per trial: what is tried depends on the finished trials and on nothing else.
        study.sampler = sampler(derive_seed(fitter.seed, "draw", number))
        members: list[Member] = []
        if store and (record := store.get(number)):
            _replay(study, fitter, record)
        else:
            record = _run_trial(study, fitter, members, left if best else math.inf)
            if store and record["note"] != OutOfTime.NOTE:  # more time would let it finish
                store.put(number, record)
        trials.append({key: value for key, value in record.items() if key not in _ONLY_FOR_REPLAY})
        left = 0 if record["note"] == OutOfTime.NOTE else left - record["seconds"]
        leaders = _ranked(trials, tuning.metric)[: 1 + tuning.runners_up]
        best = leaders[0] if leaders else None
        fitter.fitted.update({number: members} if members else {})
        for beaten in fitter.fitted.keys() - {leader["trial"] for leader in leaders}:
            del fitter.fitted[beaten]
        log.debug("%s", trials[-1])
        if time.monotonic() - shown > PROGRESS_SECONDS:
            shown = time.monotonic()
            so_far = f", best {tuning.metric} {best['value']:.4g}" if best else ""
            log.info("%s: %d of %d trials%s", fitter.unit.title, number + 1, fitter.trials, so_far)

    if best is None:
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
    return {
        "best_trial": best["trial"],
        "params": best["params"],
        "runners_up": [leader["trial"] for leader in leaders[1:]],
        "trials": trials,
        "pruning": method(fitter),
    }


def _run_trial(
    study: optuna.Study, fitter: Fitter, members: list[Member], seconds: float
) -> Record:
    """Its fits are added to `members`."""
    model, started = fitter.model, time.perf_counter()
    starts = [{}, *model.starts] if fitter.tuning.start_from_defaults else []
    start = {}
    if (number := len(study.get_trials(deepcopy=False))) < len(starts):
        start = {**model.defaults, **starts[number]}
        study.enqueue_trial(as_optuna(start, model.space, fitter.data.inner[0].X))
    trial = study.ask()
    params = draw(trial, model.defaults, model.space)
    # A start may have a word, such as "sqrt", where Optuna can only be told a number.
    params |= {name: value for name, value in start.items() if not isinstance(value, int | float)}
    value, note, state = None, "", TrialState.COMPLETE
    try:
        value = _objective(Judge(trial, fitter, started + seconds), params, fitter, members)
    except optuna.TrialPruned as pruned:
        state, note = TrialState.PRUNED, str(pruned)
    except FitError as error:
        state, note = TrialState.FAIL, str(error)
    told = study.tell(trial, value and signed(value, fitter.tuning.metric), state)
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


def _replay(study: optuna.Study, fitter: Fitter, record: Record) -> None:
    """Tell the sampler and the pruner all that the recorded trial told them."""
    study.enqueue_trial(record["drawn"])
    trial, value = study.ask(), record["value"]
    draw(trial, fitter.model.defaults, fitter.model.space)
    for step, score in record["reported"]:
        trial.report(score, step)
        trial.should_prune()  # halving notes a trial's rungs when it is asked
    study.tell(trial, value and signed(value, fitter.tuning.metric), TrialState[record["state"]])


def _objective(judge: Judge, params: Record, fitter: Fitter, members: list[Member]) -> float:
    """The mean validation score."""
    scores: list[float] = []
    fits = fitter.members(params, judge.trial.number, judge.epoch)
    for inner, split in enumerate(fitter.data.inner):
        if not np.isnan(scores).all():
            judge.splits(inner, float(np.nanmean(scores)))
        member = next(fits)
        if member.diverged:
            raise DivergedError(f"Training diverged in epoch {len(member.history)}.")
        members.append(member)
        scores.append(fitter.score(member, split.X_val, split.y_val))
    return mean_of_splits(scores, fitter.tuning.metric)


def _ranked(trials: list[Record], metric: str) -> list[Record]:
    """The complete ones, best first. Of equals, the earlier leads."""
    complete = [trial for trial in trials if trial["value"] is not None]
    return sorted(complete, key=lambda trial: -signed(trial["value"], metric))
