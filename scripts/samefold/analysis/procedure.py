"""The record's part on how the study ran, counted from what its jobs wrote and not from its config.

`Ends` are the least and the greatest of a number that differs between folds or targets.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any

import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.stored import StoredUnit
from samefold.core.settings import FILE_COLUMN, Block, Preparation
from samefold.folds.preprocessing.numeric import FAR
from samefold.folds.protocols import protocol_kind
from samefold.models.schedule import schedule_of
from samefold.models.space import RANDOM_TRIALS
from samefold.training.fitting.record import model_of

Ends = tuple[float, float]
FOLD = ["target", "protocol", "fold"]


@dataclass(frozen=True, kw_only=True)
class Split:
    """What one protocol did."""

    folds: Ends
    share_tested: Ends
    is_holdout: bool
    is_by_file: bool
    """Whether its column is the file that a row came from."""
    is_external: bool
    is_in_time_order: bool
    keeps_groups_apart: bool
    validation_keeps_groups_apart: bool
    columns_held_out: list[str]


@dataclass(frozen=True, kw_only=True)
class Stage:
    """The spectra that came in one state."""

    count: int | None
    steps: list[str]


@dataclass(frozen=True, kw_only=True)
class Search:
    trials: Ends
    origins: dict[str, Ends]
    """How many came from the `defaults`, were `fixed` in advance, drawn at `random` or by `tpe`."""


@dataclass(frozen=True, kw_only=True)
class Tuned:
    """One model, for one kind of target."""

    budget: int
    search: Search | None
    """None if it only ran with its defaults."""
    searched: dict[str, dict[str, Any]]
    fixed: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Networks:
    stopped_early: list[str]
    ran_all_epochs: list[str]
    averaged: list[str]
    """Those whose weights were averaged over training."""
    mixed_precision: list[str]
    trained_anew_under: list[str]
    folds_diverged: int


@dataclass(frozen=True, kw_only=True)
class Procedure:
    splits: dict[str, Split]
    inner_folds: Ends | None
    """None for a single validation split."""
    share_for_validation: Ends
    stages: dict[str, Stage]
    preprocessing: list[dict[str, Any]]
    """For each rule of `preprocess`, the settings that are not the defaults."""
    interquartile_ranges: float = FAR
    """How far beyond the training range a feature may lie, by default."""
    features: Ends

    tuned: dict[str, dict[str, Tuned]]
    """By kind of target, and then by model."""
    trials: int
    """Of the models that were tuned."""
    trials_pruned: int
    trials_failed: int
    pruners: list[str]
    fitted_on_all_rows: list[str]
    fitted_on_inner_rows: list[str]
    mean_of_inner_fits: bool
    refitted_under: list[str]
    """The protocols under which even those were fitted on all training rows."""
    networks: Networks | None
    tempered: list[str]
    ensemble_members: list[str]
    ensemble_has_runners_up: bool

    seconds: float
    devices: list[str]


def procedure_of(results: Results) -> Procedure:
    study, splits, trials = results.study, results.table("splits"), results.table("trials")
    training = splits[splits["role"] != "test"]
    by_fold = training.assign(validates=training["role"] == "validation").groupby(FOLD)
    has_inner_folds = study.validation.inner_folds > 1

    first = trials["model"].map(lambda model: study.models[model].tuning.start_from_defaults)
    tried = trials[trials["model"].isin(trials.loc[trials["trial"] >= first, "model"])]
    states, cut = Counter(tried["state"]), set(tried.loc[tried["state"] == "PRUNED", "model"])

    fits = [unit for unit in study.units if study.models[unit.model].family != "ensemble"]
    partial = [unit for unit in fits if unit.fitted_on != "all training rows"]
    on_inner_rows = _models(partial)
    candidates = [name for unit in study.units for name in unit.weights]
    networks = [unit for unit in fits if unit.model in results.networks]
    return Procedure(
        splits={
            name: _split(results, name, rows)
            for name, rows in splits.groupby("protocol", sort=False)
        },
        inner_folds=_ends(by_fold["inner"].nunique()) if has_inner_folds else None,
        share_for_validation=_ends(by_fold["validates"].mean()),
        stages=_stages(results),
        preprocessing=[*map(_changed, study.preprocess)],
        features=_ends(width for unit in fits for width in unit.features),
        tuned={kind: _tuned(results, kind, trials) for kind in study.kinds.values()},
        trials=len(tried),
        trials_pruned=states["PRUNED"],
        trials_failed=states["FAIL"],
        pruners=sorted({u.pruning for u in fits if u.pruning and u.model in cut}),
        fitted_on_all_rows=_models(fits, lambda unit: unit.model not in on_inner_rows),
        fitted_on_inner_rows=on_inner_rows,
        mean_of_inner_fits=any(len(unit.features) > 1 for unit in partial),
        refitted_under=sorted({u.protocol for u in fits} - {u.protocol for u in partial}),
        networks=_networks(networks) if networks else None,
        tempered=_models(study.units, lambda unit: unit.rule.get("temperature")),
        ensemble_members=list(dict.fromkeys(map(model_of, candidates))),
        ensemble_has_runners_up=any(model_of(name) != name for name in candidates),
        seconds=results.table("compute")[["tuning_seconds", "fit_seconds"]].sum(axis=None),
        devices=list(dict.fromkeys(unit.device_name for unit in study.units)),
    )


def _ends(values: Iterable[float]) -> Ends:
    ordered = sorted(values)
    return ordered[0], ordered[-1]


def _models(
    units: list[StoredUnit], where: Callable[[StoredUnit], object] = lambda unit: True
) -> list[str]:
    return list(dict.fromkeys(unit.model for unit in units if where(unit)))


def _split(results: Results, name: str, rows: pd.DataFrame) -> Split:
    protocol = results.protocols[name]
    kind = protocol_kind(protocol)
    apart = kind.keeps_groups_apart
    roles = rows[rows["role"] != "test"].groupby([*FOLD, "inner", "group"])["role"].nunique()
    mixed = (roles > 1).any() or any(
        finding.code == "split.validated_on_rows" and finding.details["protocol"] == name
        for finding in results.study.findings
    )
    return Split(
        folds=_ends(rows.groupby("target")["fold"].nunique() // protocol.repeats),
        share_tested=_ends((rows["role"] == "test").groupby(rows["target"]).mean()),
        is_holdout=bool(protocol.test_fraction) or protocol.test_from is not None,
        is_by_file=protocol.column == FILE_COLUMN,
        is_external=kind.is_external,
        is_in_time_order=kind.in_time_order,
        keeps_groups_apart=apart,
        validation_keeps_groups_apart=(apart or protocol.grouped is None) and not mixed,
        columns_held_out=sorted({c for t in results.targets for c in results.held_out(t, name)}),
    )


def _stages(results: Results) -> dict[str, Stage]:
    if not (spectra := results.study.spectra):
        return {}
    counts = results.table("spectrum_quality").query("used == True")["stage"].value_counts()
    uncounted = {"matrix" if spectra.matrix else "raw": None}
    return {
        stage: Stage(count=count, steps=_steps(results.study.preparation, stage))
        for stage, count in (counts.to_dict() or uncounted).items()
    }


def _steps(how: Preparation, stage: str) -> list[str]:
    counts = how.stage == "raw" or (how.stage == "auto" and stage in ("raw", "matrix", "peaks"))
    steps = {
        "crop": how.crop,
        "transform": counts and how.transform != "none",
        "smooth": stage == "raw" and how.smoothing_da,
        "baseline": stage == "raw" and how.baseline_da,
        "bin": stage not in ("matrix", "binned"),
        "normalise": how.normalise,
    }
    return [step for step, taken in steps.items() if taken]


def _changed(rule: Block) -> dict[str, Any]:
    defaults = asdict(Block(columns=rule.columns, select=rule.select))
    return {key: value for key, value in asdict(rule).items() if value != defaults[key]}


def _tuned(results: Results, kind: str, trials: pd.DataFrame) -> dict[str, Tuned]:
    study, tuned = results.study, {}
    trials = trials[trials["target"].map(study.kinds) == kind]
    for name, model in study.models.items():
        form, tuning, tried = model.forms[kind], model.tuning, trials[trials["model"] == name]
        budget = tuning.trials if form.space else 0
        if budget and tuning.budget_rows:
            budget = int(tried["trial"].max()) + 1
        space = form.space if budget > tuning.start_from_defaults else {}
        starts = 1 + len(form.starts) if tuning.start_from_defaults else 0
        if model.family != "ensemble":
            tuned[name] = Tuned(
                budget=budget,
                search=search_of(tried, starts),
                searched=space,
                fixed={key: value for key, value in form.defaults.items() if key not in space},
            )
    return tuned


def search_of(trials: pd.DataFrame, starts: int) -> Search | None:
    """From one model's trials, of which the first `starts` in each fold were not drawn."""
    if not (trials["trial"] >= bool(starts)).any():
        return None
    folds = [trials[key] for key in FOLD]
    ended, drawn = trials["state"] != "FAIL", trials["trial"] >= starts
    informed = ended.groupby(folds).cumsum() - ended >= RANDOM_TRIALS
    origins = {
        "defaults": (trials["trial"] == 0) & ~drawn,
        "fixed": (trials["trial"] > 0) & ~drawn,
        "random": drawn & ~informed,
        "tpe": drawn & informed,
    }
    return Search(
        trials=_ends(trials.groupby(folds).size()),
        origins={how: _ends(so.groupby(folds).sum()) for how, so in origins.items() if so.any()},
    )


def _networks(units: list[StoredUnit]) -> Networks:
    averaging = ("swa_start_epoch", "ema_decay")
    return Networks(
        stopped_early=_models(units, lambda unit: schedule_of(unit.params).stops_early),
        ran_all_epochs=_models(units, lambda unit: not schedule_of(unit.params).stops_early),
        averaged=_models(units, lambda u: any(u.params.get(k) is not None for k in averaging)),
        mixed_precision=_models(units, lambda unit: unit.precision in ("bfloat16", "float16")),
        trained_anew_under=sorted(
            {u.protocol for u in units if u.fitted_on == "all training rows"}
        ),
        folds_diverged=sum(unit.diverged for unit in units),
    )
