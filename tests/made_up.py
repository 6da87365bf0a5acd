"""A results folder of any size, made by the workflow's own scripts from invented fits."""

import dataclasses
import functools
import itertools

import numpy as np
import pandas as pd
from scipy.special import softmax

import ask_question
import audit_data
import collect_predictions
import collect_splits
import collect_training
import compare_models
import describe_data
import record_provenance
import score_models
from builders import table_of
from planted import formula_on_columns, gathered
from samefold.analysis.by_kind import analysed
from samefold.analysis.chosen import best_on_validation
from samefold.analysis.explaining.explanation import of_columns
from samefold.analysis.explaining.importance import importance_table
from samefold.analysis.gathering import predictions_table
from samefold.analysis.questions.subgroups import levels_of
from samefold.analysis.registry import QUESTIONS
from samefold.analysis.results import Results
from samefold.core.csv_files import read_csv, write_csv
from samefold.core.settings import Importance
from samefold.core.storage import read_json, write_cache, write_json
from samefold.folds.listing import rows_table
from samefold.folds.protocols import make_splits
from samefold.folds.variants import varied
from samefold.models.registry import builtin_models, networks
from samefold.report.printed_tables import printed_tables
from samefold.report.publishing import voice_of
from samefold.report.templating import plain
from samefold.targets.decision import Rule
from samefold.targets.evidence import Evidence
from samefold.targets.metrics.panel import METRICS
from samefold.targets.regression import IntervalRule
from samefold.targets.task import define_task
from samefold.training.fitting.model_file import packed, write_model
from samefold.training.fitting.record import Tested, UnitRecord
from samefold.workflow.config.study import load_study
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
    splits = [make_splits(table, task, p, study.validation, 0) for p in study.protocols.values()]

    def cached(name, value):
        write_cache(folder / "work" / name, value)
        return folder / "work" / name

    units = []
    for split in splits:
        for number, model in enumerate(models):
            for fold in split.folds:
                place = {
                    "target": "t",
                    "protocol": split.protocol,
                    "model": model,
                    "fold": fold.number,
                }
                skill = (1 + number % 5) / (2 if split.grouped else 1)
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
        "scoring": plan.scoring,
    }
    audit_data.main(
        table=data,
        tasks=tasks,
        given=[],
        record=folder / "audit.json",
        text=folder / "audit.txt",
        tables=[],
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
    names = (
        "comparisons",
        "best",
        "per_group",
        "gaps",
        "selection",
        "compute",
        "coverage",
        "thresholds",
        analysed(task.kind).table,
    )
    compare_models.main(
        **common,
        inner=[folder / "tables/inner_predictions_t.csv"],
        units=at["units"],
        output=[folder / f"tables/{n}.csv" for n in names],
        checks=plan.checks,
        random=plan.random,
        headline=plan.headline,
    )
    score_models.main(
        **common,
        best=folder / "tables/best.csv",
        selection=folder / "tables/selection.csv",
        metrics=csv["metrics"],
        fold_metrics=csv["fold_metrics"],
        ranking=folder / "ranking",
        simulated=True,
    )
    levels = cached("levels", dict.fromkeys(study.protocols, levels_of(table, study.subgroups)))
    varied_too = (
        _made_up_variants(folder, plan, table, task, splits, common) if plan.variants else {}
    )
    known = vars(study) | {"checks": plan.checks}
    for name, question in QUESTIONS.items():
        if question.from_predictions and name in plan.figures.values():
            ask_question.main(
                **varied_too if question.takes_variants else common,
                levels=levels if question.takes_levels else None,
                table=folder / f"tables/{name}.csv",
                module=question.module,
                settings={key: known[key] for key in question.settings},
            )
    _made_up_explanations(folder, plan, task.kind, feature)
    record_provenance.main(
        table=data,
        tasks=tasks,
        units=units,
        files=[],
        code_files=[],
        copies=[],
        record=folder / "provenance.json",
        folder=folder,
        description=plan.description(),
        final_recipes={"t": {}},
        ensembled=[],
    )
    return Results(folder, study.style)


def _made_up_explanations(folder, plan, kind, feature):
    """Of one formula of planted columns, whatever the model."""
    held, metric = formula_on_columns(kind, feature), METRICS[plan.study.targets["t"].metric]
    gaps = read_csv(folder / "tables/gaps.csv")
    chosen = best_on_validation(gaps, plan.headline, metric.sign, plan.checks)
    importance = importance_table(held, plan.study.targets["t"].metric, Importance(repeats=1))
    found = of_columns(held, importance, plan.explain, 0.95) if plan.explain else {}
    for name, table in (found | {"importance": importance}).items():
        if "family" in table:
            table = gathered(table).drop(columns=["target", "protocol", "model"])
        runs = (plan.shuffled if name == "importance" else plan.explained)(lambda: chosen)
        places = [{"target": "t", "protocol": p, "model": m} for p in runs for m in runs[p]]
        parts = [table.assign(**place)[[*place, *table]] for place in places]
        write_csv(folder / f"tables/{name}.csv", pd.concat(parts))


def _made_up_variants(folder, plan, table, task, splits, common):
    """A variant's skill is less by the share of columns or groups that it lacks."""
    study, rng, units, listings = plan.study, np.random.default_rng(1), [], []
    for key, variant in plan.variants.items():
        whole = next(split for split in splits if split.protocol == variant.protocol)
        part = varied(whole, variant, table, task, plan.protocol(key), study.validation, 0)
        listings.append(rows_table(part, task))
        skill = variant.share * (1 - len(part.hidden) / len(task.features))
        for model, fold in itertools.product(plan.variant_models[key], part.folds):
            place = {"target": "t", "protocol": key, "model": model, "fold": fold.number}
            units.append(UnitRecord(**place, **_invented_fit(task, fold, skill, False, rng)))
    rows, roles = (folder / f"tables/variant_{name}.csv" for name in ("predictions_t", "splits"))
    write_csv(rows, predictions_table(units, task.kind))
    write_csv(roles, pd.concat(listings))
    return common | {
        "predictions": [*common["predictions"], rows],
        "splits": [*common["splits"], roles],
    }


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


def said(results, template, macro, *arguments, **named):
    """What a template's macro says of the target t."""
    voice = voice_of(results)
    macros = voice.about(voice.record.targets["t"]).macros(template)
    return plain(getattr(macros, macro)(*arguments, **named))


def tables_of(results):
    """The printed ones, by kind and protocol."""
    tables = printed_tables(results, voice_of(results), "t")
    return {(table.kind, table.protocol): table for table in tables}


def with_provenance(results, key, value):
    """With one value changed, named as in `config.seed`."""
    *path, last = key.split(".")
    provenance = read_json(results.files.provenance)
    functools.reduce(dict.get, path, provenance)[last] = value
    write_json(results.files.provenance, provenance)
    return Results(results.folder, results.style)
