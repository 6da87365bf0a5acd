"""A results folder of any size, made by the workflow's own scripts from invented fits."""

import dataclasses
import itertools

import numpy as np
import pandas as pd
from scipy.special import softmax

import audit_data
import collect_predictions
import collect_splits
import collect_training
import compare_ablations
import compare_models
import compare_with_chance
import describe_data
import record_provenance
import score_learning_curve
import score_models
import score_repeats
import score_subgroups
from builders import table_of
from planted import formula_on_columns
from samefold.analysis.explaining.explanation import of_columns
from samefold.analysis.explaining.importance import importance_table
from samefold.analysis.finished import Results
from samefold.analysis.gathering import predictions_table
from samefold.analysis.subgroups import levels_of
from samefold.core.csv_files import write_csv
from samefold.core.settings import Importance
from samefold.core.storage import write_cache
from samefold.folds.listing import rows_table
from samefold.folds.protocols import make_splits
from samefold.folds.variants import varied
from samefold.models.registry import builtin_models, networks
from samefold.targets.decision import Rule
from samefold.targets.evidence import Evidence
from samefold.targets.regression import IntervalRule
from samefold.targets.task import define_task
from samefold.training.fitting.model_file import packed, write_model
from samefold.training.fitting.record import Tested, UnitRecord
from samefold.workflow.config.study import load_study
from samefold.workflow.job_settings import Place
from samefold.workflow.plan import Plan


def made_up_results(folder, n_models, classes, feature="x", **config):
    """Without `classes`, the target is a small number, and `config` must say so."""
    rng, n = np.random.default_rng(0), max(240, 30 * len(classes))
    table = table_of(
        {
            feature: rng.random(n),
            "constant " + feature: 1,
            "y": rng.choice(classes, n) if classes else rng.lognormal(-9, 1, n),
            "g": np.arange(n) // 8,
        }
    )
    custom = {f"custom_{i}": {"class": "a.B"} for i in range(2)}
    models = list(dict.fromkeys(["MLP", "random_forest", *networks(), *builtin_models(), *custom]))[
        :n_models
    ]
    base = {
        "name": "made_up",
        "data": {"simulate": {}, "group": "g"},
        "targets": {"t": {"column": "y"}},
    }
    base |= {
        "models": models,
        "custom_models": custom,
        "statistics": {"draws": 20},
        "importance": True,
    }
    study = load_study(base | config)
    models = list(study.models)
    task = define_task(table, study.targets["t"], study.selection)
    plan = Plan(study, "cpu")
    job = Place(plan, {})
    splits = [make_splits(table, task, p, study.validation, 0) for p in study.protocols.values()]

    def cached(name, value):
        write_cache(folder / "work" / name, value)
        return folder / "work" / name

    units = []
    for own in splits:
        for number, model in enumerate(models):
            for fold in own.folds:
                place = {
                    "target": "t",
                    "protocol": own.protocol,
                    "model": model,
                    "fold": fold.number,
                }
                skill = (1 + number % 5) / (2 if own.grouped else 1)
                units.append(folder / "work" / f"unit{len(units)}.json")
                fit = _invented_fit(task, fold, skill, model in networks(), rng)
                UnitRecord(**place, **fit).save(units[-1])
                write_model(units[-1].with_suffix(".zip"), packed({}, _evidence(task, fold), {}))

    at = {name: folder / "tables" / f"{name}.csv" for name in ("splits", "units", "predictions_t")}
    csv = {
        name: folder / "tables" / f"{name}.csv"
        for name in ("fold_composition", "trials", "history", "metrics", "fold_metrics")
    }
    data, tasks = cached("table", table), [cached("task", task)]
    common = {
        "predictions": [at["predictions_t"]],
        "tasks": tasks,
        "splits": [at["splits"]],
        "scoring": job.scoring,
    }
    audit_data.main(
        table=data,
        tasks=tasks,
        given=[],
        record=folder / "audit.json",
        text=folder / "audit.txt",
        protocols={},
        validation=study.validation,
        seed=0,
        accept={},
    )
    collect_splits.main(
        tasks=tasks,
        splits=[cached(s.protocol, s) for s in splits],
        rows=at["splits"],
        composition=csv["fold_composition"],
    )
    describe_data.main(
        table=data,
        tasks=tasks,
        splits=[cached(s.protocol, s) for s in splits],
        tested=[data] * len(splits),
        table_1=folder / "tables/table_1.csv",
        rows=folder / "tables/flow.csv",
        selection=study.selection,
        subgroups=study.subgroups,
        preprocess=study.preprocess,
    )
    collect_predictions.main(
        units=units,
        models=[unit.with_suffix(".zip") for unit in units],
        task=tasks[0],
        splits=[cached(s.protocol, s) for s in splits],
        predictions=at["predictions_t"],
        inner=folder / "tables/inner_predictions_t.csv",
    )
    collect_training.main(
        records=units,
        trials=csv["trials"],
        history=csv["history"],
        units=at["units"],
        weights=folder / "tables/ensemble_weights.csv",
    )
    score_models.main(
        **common,
        metrics=csv["metrics"],
        fold_metrics=csv["fold_metrics"],
        ranking=folder / "ranking",
        simulated=True,
    )
    names = (
        "comparisons",
        "per_group",
        "gaps",
        "selection",
        "compute",
        "coverage",
        "thresholds",
        task.kind.table,
    )
    compare_models.main(
        **common,
        inner=[folder / "tables/inner_predictions_t.csv"],
        units=at["units"],
        output=[folder / f"tables/{n}.csv" for n in names],
        checks=job.checks,
        random=job.random,
    )
    compare_with_chance.main(**common, table=folder / "tables/chance.csv", checks=job.checks)
    if "repeats" in plan.figures:
        score_repeats.main(**common, table=folder / "tables/repeats.csv")
    if study.subgroups:
        levels = cached("levels", dict.fromkeys(study.protocols, levels_of(table, study.subgroups)))
        score_subgroups.main(**common, levels=levels, table=folder / "tables/subgroups.csv")
    if plan.variants:
        _made_up_variants(folder, plan, table, task, splits, common)
    _made_up_explanations(folder, plan, task.kind, feature)
    record_provenance.main(
        table=data,
        tasks=tasks,
        units=units,
        files=[],
        record=folder / "provenance.json",
        folder=folder,
        description=plan.description(),
        final_recipes={"t": {}},
        ensembled=[],
    )
    return Results(folder, study.style)


def _made_up_explanations(folder, plan, kind, feature):
    """Of one formula of planted columns, whatever the model."""
    held = formula_on_columns(kind, feature)
    importance = importance_table(held, plan.study.targets["t"].metric, Importance(repeats=1))
    found = of_columns(held, importance, plan.explain, 0.95) if plan.explain else {}
    for name, table in (found | {"importance": importance}).items():
        runs = plan.shuffled if name == "importance" else plan.explained
        places = [{"target": "t", "protocol": p, "model": m} for p in runs for m in runs[p]]
        parts = [table.assign(**place)[[*place, *table]] for place in places]
        write_csv(folder / f"tables/{name}.csv", pd.concat(parts))


def _made_up_variants(folder, plan, table, task, splits, common):
    """A variant's skill is less by the share of columns or groups that it lacks."""
    study, rng, units, listings = plan.study, np.random.default_rng(1), [], []
    for key, variant in plan.variants.items():
        whole = next(own for own in splits if own.protocol == variant.protocol)
        own = varied(whole, variant, table, task, plan.protocol(key), study.validation, 0)
        listings.append(rows_table(own, task))
        skill = variant.share * (1 - len(own.hidden) / len(task.features))
        for model, fold in itertools.product(plan.variant_models[key], own.folds):
            place = {"target": "t", "protocol": key, "model": model, "fold": fold.number}
            units.append(UnitRecord(**place, **_invented_fit(task, fold, skill, False, rng)))
    rows, roles = (folder / f"tables/variant_{name}.csv" for name in ("predictions_t", "splits"))
    write_csv(rows, predictions_table(units, task.kind))
    write_csv(roles, pd.concat(listings))
    both = common | {
        "predictions": [*common["predictions"], rows],
        "splits": [*common["splits"], roles],
    }
    compare_ablations.main(**both, table=folder / "tables/ablations.csv", ablations=study.ablations)
    score_learning_curve.main(
        **both, table=folder / "tables/learning_curve.csv", learning_curve=study.learning_curve
    )


def questions(feature="x"):
    """The keys that ask every question."""
    return {
        "protocols": {
            "random": {"kind": "random"},
            "grouped": {"kind": "grouped", "folds": 2, "repeats": 2},
        },
        "ablations": {"sets": {"fewer": {"without": [feature]}, "only_one": {"only": feature}}},
        "learning_curve": True,
        "explain": {"shapley_rows": 6},
        "subgroups": [feature, "constant " + feature],
    }


def restyled(results, **style):
    return Results(results.folder, dataclasses.replace(results.style, **style))


def _evidence(task, fold):
    rows, k = fold.inner[0].validation, task.kind.width
    y, proba = task.y[rows], np.full((len(rows), k), 1 / k)
    return Evidence(
        rows=rows, inner=0 * rows, groups=rows, y=y, proba=proba, training_y=y, training_proba=proba
    )


def _invented_fit(task, fold, skill, is_network, rng):
    y = task.y[fold.test]
    noise, perfect = rng.normal(size=(len(y), task.kind.width)), task.kind.as_outputs(y)
    proba, rule = perfect * np.exp(noise / (1 + skill)), IntervalRule(half_width=1e-4)
    if task.classes:
        proba, rule = softmax(noise + skill * perfect, axis=1), Rule(set_threshold=0.1)
    history = [
        {
            "epoch": e,
            "train_loss": 1 / (1 + e),
            "val_loss": 1 + fold.number + e / 10,
            "val_macro_f1": 0.5,
        }
        | {"selected": e == 2 + fold.number, "inner": 0}
        for e in range(10 * is_network)
    ]
    trials = [
        {
            "trial": t,
            "state": "COMPLETE",
            "value": rng.random(),
            "params": {},
            "seconds": skill**4,
            "seed": 0,
            "note": "",
        }
        for t in range(6)
    ]
    return {
        "test": Tested(fold.test.tolist(), y.tolist(), proba.tolist(), fold.repeat),
        "rule": dataclasses.asdict(rule),
        "history": history,
        "trials": trials,
        "training_score": 0.9,
        "validation_score": rng.random(),
        "fitted_on": "inner training rows",
        "features": [2],
        "best_trial": 0,
        "precision": "float32",
        "diverged": False,
        "seed": 0,
        "seconds": 0.1,
        "device": "cpu",
        "device_name": "CPU",
        "software": {"python": "3"},
    }
