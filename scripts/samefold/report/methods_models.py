"""The Methods' paragraphs on tuning, training and decisions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import pandas as pd

from samefold.contracts.schedule import schedule_of
from samefold.core.phrases import capitalised, counted, duration, joined, span
from samefold.fitting.record import model_of
from samefold.models.space import RANDOM_TRIALS
from samefold.report.methods_statistics import for_each_target, primary_metrics
from samefold.results.finished import Results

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
    whole = {unit["model"] for unit in units if unit["fitted_on"] == "all training rows"}
    if whole:
        yield f"We fitted {_named(results, whole)} on all training rows."
    if inner := set(results.models) - whole - {"ensemble"}:
        several = any(len(unit["features"]) > 1 for unit in units)
        how = (
            "the mean of one fit for each inner fold"
            if several
            else "fitted without the validation rows"
        )
        yield f"For {_named(results, inner)}, the tested model was {how}."
    yield from _networks(results, [unit for unit in units if unit["model"] in results.networks])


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
        starts = first * (1 + len(results.form(model, targets[0])["starts"]))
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
    if reduced := [u["model"] for u in units if u["precision"] in ("bfloat16", "float16")]:
        yield f"Mixed precision was used for {_named(results, reduced)}."
    if diverged := sum(unit["diverged"] for unit in units):
        yield f"In {counted(diverged, 'fold')}, a network diverged and kept an earlier epoch."


def decisions(results: Results) -> Iterator[str]:
    units, words = results.provenance["units"], [kind.words for kind in results.kinds]
    for target in results.targets:
        yield from results.kind(target).methods(results.config["deciding"]["coverage"])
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
