"""The Methods' paragraphs on tuning, training and decisions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import pandas as pd

from samefold.analysis.finished import Results
from samefold.core.phrases import capitalised, counted, duration, joined, span
from samefold.folds.preprocessing.numeric import FAR
from samefold.models.schedule import schedule_of
from samefold.models.space import RANDOM_TRIALS
from samefold.report.methods_statistics import for_each_target, primary_metrics
from samefold.targets.regression import MOST_OVERSHOOT
from samefold.training.fitting.record import model_of

PRUNERS = {"median": "Median pruning", "halving": "Successive halving"}


def training(results: Results) -> Iterator[str]:
    units, trials = results.provenance["units"], results.table("trials")
    verb = "compared" if len(results.models) > 1 else "evaluated"
    yield f"We {verb} {joined(map(results.label, results.models))}."
    for kind in results.kinds:
        targets = [target for target in results.targets if results.kind(target).key == kind.key]
        yield from _searches(results, targets, trials[trials["target"].isin(targets)])
    entries = results.config["models"]
    defaults = trials["model"].map(lambda model: entries[model]["tuning"]["start_from_defaults"])
    if tuned := set(trials.loc[trials["trial"] >= defaults, "model"]):
        yield from _choice(results, trials[trials["model"].isin(tuned)])
    yield from _tested(results, [unit for unit in units if unit["model"] != "ensemble"])
    yield from _networks(results, [unit for unit in units if unit["model"] in results.networks])


def _tested(results: Results, units: list[dict[str, Any]]) -> Iterator[str]:
    """Which rows the tested models learned from."""
    partly = [unit for unit in units if unit["fitted_on"] != "all training rows"]
    inner = {unit["model"] for unit in partly}
    if whole := {unit["model"] for unit in units} - inner:
        yield f"We fitted {_named(results, whole)} on all training rows."
    if inner:
        several = any(len(unit["features"]) > 1 for unit in partly)
        how = (
            "the mean of one fit for each inner fold"
            if several
            else "fitted without the validation rows"
        )
        if in_time := {unit["protocol"] for unit in units} - {unit["protocol"] for unit in partly}:
            how += f", but under {joined(sorted(in_time))} it was fitted on all training rows"
        yield f"For {_named(results, inner)}, the tested model was {how}."


def _named(results: Results, models: Iterable[str]) -> str:
    """Most of many models are named by those that they are not."""
    named = sorted(set(models), key=results.models.index)
    others = [results.label(model) for model in results.models if model not in named]
    if len(named) < max(6, 3 * len(others)):
        return joined(map(results.label, named))
    return f"the {len(named)} models" + (f" other than {joined(others)}" if others else "")


def _searches(results: Results, targets: list[str], trials: pd.DataFrame) -> Iterator[str]:
    """Of the targets of one kind."""
    where = f" on {joined(targets)}" * (len(results.kinds) > 1)
    if called := {
        m: own for m, own in results.called(targets[0]).items() if own != results.label(m)
    }:
        each = (
            f"{what} took the place of {results.label(model)}" for model, what in called.items()
        )
        yield f"For {joined(targets)}, {joined(each)}."
    searches: dict[str, list[str]] = defaultdict(list)
    for model in (model for model in results.models if model != "ensemble"):
        first = results.config["models"][model]["tuning"]["start_from_defaults"]
        starts = first * (1 + len(results.form(model, targets[0]).starts))
        searches[trials_described(trials[trials["model"] == model], starts)].append(model)
    if untuned := searches.pop("", None):
        yield f"We did not tune {_named(results, untuned)}{where}."
    for search, models in searches.items():
        yield f"For {_named(results, models)}{where}, each fold had {search}."


def trials_described(trials: pd.DataFrame, starts: int) -> str:
    """Where a model's trials came from; "" if it only ran with its defaults."""
    if not (trials["trial"] >= bool(starts)).any():
        return ""
    folds = [trials[key] for key in ("target", "protocol", "fold")]
    ended = trials["state"] != "FAIL"
    drawn, informed = (
        trials["trial"] >= starts,
        ended.groupby(folds).cumsum() - ended >= RANDOM_TRIALS,
    )
    origins = {
        "with the default settings": (trials["trial"] == 0) & ~drawn,
        "with settings fixed in advance": (trials["trial"] > 0) & ~drawn,
        "drawn at random": drawn & ~informed,
        "drawn by Optuna's TPE sampler": drawn & informed,
    }
    parts = (f"{span(own.groupby(folds).sum())} {how}" for how, own in origins.items() if own.any())
    sizes = trials.groupby(folds).size()
    return f"{span(sizes)} trial{'s' * (int(sizes.max()) > 1)}: {joined(parts)}"


def _choice(results: Results, trials: pd.DataFrame) -> Iterator[str]:
    states, limit = Counter(trials["state"]), results.config["tuning"]["time_limit"]
    yield f"The trial with the best validation score ({primary_metrics(results)}) was chosen."
    cut = set(trials.loc[trials["state"] == "PRUNED", "model"])
    units = results.provenance["units"]
    ways = sorted({PRUNERS[u["pruning"]] for u in units if u.get("pruning") and u["model"] in cut})
    if states["PRUNED"]:
        cause = " or ".join([*ways, *["The time limit"] * bool(limit)]).capitalize()
        yield f"{cause} stopped {states['PRUNED']:,} of {counted(len(trials), 'trial')} early."
    if states["FAIL"]:
        yield f"{counted(states['FAIL'], 'trial')} failed, and could not be chosen."
    if limit:
        yield f"A search was limited to {duration(limit)}."


def _networks(results: Results, units: list[dict[str, Any]]) -> Iterator[str]:
    if not units:
        return
    tuning = results.config["tuning"]
    stopping = for_each_target(
        {own: f"validation {results.stopping_metric(own).label}" for own in results.targets}
    )
    if early := [u["model"] for u in units if schedule_of(u["params"]).stops_early]:
        yield (
            f"Training of {_named(results, early)} ended after "
            f"{counted(tuning['patience'], 'epoch')} without a better {stopping}, or at the "
            "greatest number of epochs allowed."
        )
    if whole := [u["model"] for u in units if not schedule_of(u["params"]).stops_early]:
        yield f"With a cyclic learning rate, {_named(results, whole)} trained for all epochs."
    averaging = ("swa_start_epoch", "ema_decay")
    averaged = [u["model"] for u in units if any(u["params"].get(k) is not None for k in averaging)]
    unless = (
        f", unless they were averaged over training ({_named(results, averaged)})"
        if averaged
        else ""
    )
    yield f"A network kept the weights of its best epoch by {stopping}{unless}."
    if again := sorted({u["protocol"] for u in units if u["fitted_on"] == "all training rows"}):
        yield (
            f"Under {joined(again)}, those networks served only for tuning and calibration. The "
            "tested ones were trained anew on all training rows, for the number of epochs that "
            "was best on validation rows drawn from them without regard to time."
        )
    if reduced := [u["model"] for u in units if u["precision"] in ("bfloat16", "float16")]:
        yield f"Mixed precision was used for {_named(results, reduced)}."
    if diverged := sum(unit["diverged"] for unit in units):
        yield f"In {counted(diverged, 'fold')}, a network diverged and kept an earlier epoch."


def clipping(results: Results) -> str:
    """What the default rule did to numbers. Releases without `bounds` had another."""
    if not any("bounds" in target for target in results.config["targets"].values()):
        return "numbers were limited to the training range"
    return f"numbers were limited to {FAR} interquartile ranges beyond the training range"


def _limits(results: Results, target: str) -> Iterator[str]:
    """Of a number's predictions."""
    units = [unit for unit in results.provenance["units"] if unit["target"] == target]
    if "clip_low" not in (rule := units[0]["rule"]):
        yield f"Predictions of {target} were limited to the range of each fit's training rows."
        return
    ends = {"at least": rule["bound_low"], "at most": rule["bound_high"]}
    if bounds := [f"{words} {end:.10g}" for words, end in ends.items() if end is not None]:
        yield f"Predictions and intervals of {target} were clipped to {joined(bounds)}."
    clipped = [u for u in units if {u["rule"]["clip_low"], u["rule"]["clip_high"]} != {None}]
    unless = ""
    if clipped:
        unless = (
            f", except past an end of it that a model's inner predictions overshot by enough to "
            f"cost {MOST_OVERSHOOT:g} of R² ({_named(results, (u['model'] for u in clipped))}, in "
            f"{counted(len({(u['protocol'], u['fold']) for u in clipped}), 'fold')})"
        )
    yield f"Predictions of {target} could leave the training range{unless}."


def decisions(results: Results) -> Iterator[str]:
    units, words = results.provenance["units"], [kind.words for kind in results.kinds]
    for target in results.targets:
        yield from results.kind(target).methods(results.config["deciding"]["coverage"])
        if not results.kind(target).classes:
            yield from _limits(results, target)
    if tempered := [u["model"] for u in units if u["rule"].get("temperature")]:
        yield (
            f"The probabilities of {_named(results, tempered)} were scaled by a temperature "
            "fitted on inner predictions."
        )
    if candidates := [name for unit in units for name in unit.get("weights", {})]:
        models, kept = [*map(model_of, candidates)], results.config["tuning"].get("runners_up")
        trials = ""
        if models != candidates:
            trials = f", each with its best trial and up to {counted(kept, 'next best trial')}"
        yield (
            f"The ensemble was a weighted mean of the {' or '.join(w.outputs for w in words)} of "
            f"{_named(results, models)}{trials}. "
            "In each fold its weights came from greedy selection (Caruana et al., 2004) on the "
            f"{' or '.join(w.ensemble_loss for w in words)} of inner predictions, averaged "
            "over bootstrap resamples."
        )
    alike: dict[str, list[str]] = defaultdict(list)
    for target in results.targets:
        kind, label, rules = results.kind(target), results.of(target).label, defaultdict(list)
        for model, unit in product(results.models, units):
            if (unit["target"], unit["model"]) == (target, model):
                rules[label(model)].append(kind.rule(unit["rule"]))
        for clause in kind.decided(rules, results.metric_of(target).label):
            alike[clause].append(target)
    for clause, targets in alike.items():
        where = f"for {joined(targets)}, " * (targets != results.targets)
        yield capitalised(f"{where}{clause}.")
