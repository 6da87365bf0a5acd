"""How good the picks of `samefold suggest` truly are, beside random ones and extra trees' ranking.

On the suite's numeric targets, a quarter of the rows are known and the others are candidates. On
simulated mixtures, it also invents recipes. A score is the percentile, among the candidates' true
values, of the true mean of ten picks.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import SUITE, config_of, tasks_of
from scipy.stats import percentileofscore
from sklearn.ensemble import ExtraTreesRegressor

from samefold import load_model
from samefold.core.settings import (
    FINAL,
    Deciding,
    Protocol,
    Selection,
    Target,
    Tuning,
    Unit,
    Validation,
)
from samefold.data.table import Table
from samefold.folds.familiarity import Familiarity, drawn_splits
from samefold.targets.task import Task, define_task
from samefold.training.fitting.ensemble import build_ensemble
from samefold.training.tuning.final_model import fit_on_all_rows
from samefold.workflow.using.card import Card, Training
from samefold.workflow.using.choosing import Chooser
from samefold.workflow.using.goals import goal_of
from samefold.workflow.using.intake import Intake
from samefold.workflow.using.limits import Limit, Limits
from samefold.workflow.using.prediction import InUse

COUNT, KNOWN, SEEDS = 10, 0.25, 3
MODELS = {"logistic_regression": {}, "svm": {}, "extra_trees": {"n_estimators": 100}}
"""Untuned, in an ensemble."""
Truth = Callable[[pd.DataFrame], np.ndarray]


def chooser_of(table: Table, task: Task, limits: Limits) -> Chooser:
    with tempfile.TemporaryDirectory() as folder:
        paths = {name: Path(folder, f"{name}.zip") for name in MODELS}
        for name, search in MODELS.items():
            fit_on_all_rows(
                *(table, task, Path(folder), ""),
                unit=Unit(target="t", protocol=FINAL, fold=0, model=name, seed=0, search=search),
                tuning=Tuning(trials=0, metric="rmse", stopping_metric="rmse"),
                protocol=Protocol(name="p", kind="random", folds=2),
                validation=Validation(inner_folds=3),
                deciding=Deciding(),
                preprocess=(),
            ).save(paths[name])
        build_ensemble(paths, ensemble := Path(folder, "all.zip"), Deciding(), "rmse", 0)
        fitted = load_model(ensemble)
    held_out = drawn_splits(task, task.rows, False, 0)
    known = Training(
        columns={}, familiarity=Familiarity.fit(table, task.features, task.rows, held_out)
    )
    model, real = InUse(fitted, Card(intake=Intake(), training=known)), table.values.iloc[task.rows]
    return Chooser({"t": model}, {"t": goal_of("max", table, task)}, real[task.features], limits)


def ranked(
    chooser: Chooser, y: np.ndarray, rows: pd.DataFrame, truth: np.ndarray
) -> dict[str, float]:
    features = chooser.models["t"].fitted.whole.transform
    trees = ExtraTreesRegressor(100, random_state=0).fit(features(chooser.real), y)
    picks = {
        "suggest": chooser.among(rows, [""] * len(rows), COUNT),
        "extra trees": np.argsort(-trees.predict(features(rows)))[:COUNT],
        "random": np.random.default_rng(len(rows) + int(y.sum()) % 99).choice(len(rows), COUNT),
    }
    return {name: percentileofscore(truth, truth[p].mean(), "mean") for name, p in picks.items()}


def of_tables() -> Iterator[tuple[str, dict[str, float]]]:
    for name in (n for n, c in SUITE.items() if c["targets"]["value"]["kind"] == "regression"):
        table, task, _ = tasks_of(config_of(name))[0]
        for seed in range(SEEDS):
            rows = np.random.default_rng(seed).permutation(task.rows)
            known, hidden = map(np.sort, np.split(rows, [round(KNOWN * len(rows))]))
            chooser = chooser_of(table, replace(task, rows=known), Limits({}, []))
            candidates = table.values.iloc[hidden][task.features]
            yield name, ranked(chooser, task.y[known], candidates, task.y[hidden])


def mixtures(rng: np.random.Generator, width: int, used: int) -> tuple[pd.DataFrame, Truth]:
    """Simulated recipes that add up to 100. Each material has a best amount, and some pairs act."""
    gain, best = rng.normal(size=width), rng.uniform(10, 40, width)
    pairs = rng.normal(size=(width, width)) * (rng.random((width, width)) < 0.2)
    amounts = np.zeros((2300, width))
    for row in amounts:
        row[rng.choice(width, used, replace=False)] = 100 * rng.dirichlet([2] * used)

    def truth(rows: pd.DataFrame) -> np.ndarray:
        x = rows.to_numpy(float)
        return (x / best * np.exp(1 - x / best)) @ gain + ((x @ pairs) * x).sum(axis=1) / 2000

    return pd.DataFrame(amounts.round(2)).add_prefix("m"), truth


def of_mixtures() -> Iterator[tuple[str, dict[str, float]]]:
    for width, used, seed in ((w, u, s) for w, u in ((6, 6), (60, 4)) for s in range(SEEDS)):
        rows, truth = mixtures(rng := np.random.default_rng(seed), width, used)
        known, hidden = rows[:300], rows[300:]
        values = known.assign(y=truth(known) + rng.normal(0, 0.3 * truth(known).std(), len(known)))
        table = Table("simulated", values, values.astype(str), np.arange(len(values)))
        task = define_task(table, Target(name="t", column="y", kind="regression"), Selection())
        limits = Limits({}, [Limit("sums[0]", list(rows), 99.9, 100.1)])
        chooser, started = chooser_of(table, task, limits), time.process_time()
        invented = chooser.invented(COUNT, seed)
        scores = {
            "seconds": time.process_time() - started,
            "materials": (invented > 0).sum(axis=1).mean(),
        }
        scores["invented"] = percentileofscore(truth(hidden), truth(invented).mean())
        yield (
            f"simulated, {used} of {width}",
            ranked(chooser, task.y, hidden, truth(hidden)) | scores,
        )


def main() -> None:
    for found in (of_mixtures(), of_tables()):
        scores = (
            pd.DataFrame([{"table": name, **row} for name, row in found]).groupby("table").mean()
        )
        scores.loc["mean"] = scores.mean()
        print(scores.round(1).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
