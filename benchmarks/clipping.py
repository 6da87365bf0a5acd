"""What clipping features and numeric predictions does to the scores. See benchmarks/README.md.

Each model is fitted once, with its defaults, and predicts the test rows under every rule.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from datasets import SUITE, config_of, tasks_of

from samefold.core.settings import Deciding, Tuning, Unit
from samefold.data.table import Table
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.preprocessing.numeric import NumericColumns
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.folds.splits import Fold, Inner, Splits
from samefold.targets.metrics.panel import validation_score
from samefold.targets.task import Task
from samefold.training.fitting.fitted import FittedModel
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.unit import final_fit

HELD_ASIDE = ["hepatic_injury", "oasis_dementia", "musk1"]
HELD_ASIDE += ["nanoparticle_delivery", "methane_coupling", "innsbruck_rain"]
MODELS = {"logistic_regression": {}, "svm": {}, "MLP": {"max_epochs": 40}}
MOST_ROWS = 1000
FEATURES = {"range": {"reach": 0.0}, "far": {}, "none": {"clip": False}}


def smaller(fold: Fold) -> Fold:
    kept = np.sort(np.random.default_rng(0).permutation(fold.train)[:MOST_ROWS])
    inner = [
        Inner(np.intersect1d(split.train, kept), np.intersect1d(split.validation, kept))
        for split in fold.inner
    ]
    return replace(fold, train=kept, inner=inner)


def models_of(table: Table, task: Task, splits: Splits, number: int) -> Iterator[FittedModel]:
    data, preprocessors = preprocess_fold(table, task, splits, number, [])
    stopping = "log_loss" if task.classes else "rmse"
    tuning = Tuning(patience=10, metric=task.kind.default_metric, stopping_metric=stopping)
    for name, changes in MODELS.items():
        unit = Unit(target=task.name, protocol=splits.protocol, fold=number, model=name, seed=0)
        fitter = Fitter(unit, tuning, data)
        search = {"best_trial": 0, "params": {**fitter.model.defaults, **changes}, "trials": []}
        yield final_fit(fitter, search, preprocessors, task, splits, Deciding())[0]


def clipping(fitted: Preprocessor, features: str) -> Preprocessor:
    columns = [
        replace(column, **FEATURES[features]) if isinstance(column, NumericColumns) else column
        for column in fitted.columns
    ]
    return replace(fitted, columns=columns)


def under_each_rule(
    model: FittedModel, rows: pd.DataFrame
) -> Iterator[tuple[str, str, np.ndarray]]:
    for features in FEATURES:
        each = [
            member.outputs(clipping(pre, features).transform(rows)) for pre, member in model.members
        ]
        yield features, "none", (outputs := np.mean(each, axis=0))
        if not model.classes:
            seen = model.evidence.training_y
            yield features, "range", outputs.clip(seen.min(), seen.max())
            yield features, "if overshot", model.rule.calibrated(outputs)


def scores_of(name: str) -> Iterator[dict[str, object]]:
    config = config_of(name, models=list(MODELS), tuning={"inner_folds": 3})
    ((table, task, splits),) = tasks_of(config)
    splits, tested = replace(splits, folds=list(map(smaller, splits.folds))), defaultdict(list)
    for fold in splits.folds:
        for model in models_of(table, task, splits, fold.number):
            for *rule, outputs in under_each_rule(model, table.inputs(fold.test)):
                tested[model.name, *rule].append(outputs)
    y = np.concatenate([task.y[fold.test] for fold in splits.folds])
    for (model, features, predictions), outputs in tested.items():
        metric = "macro_f1" if task.classes else "r2"
        yield {
            "table": name,
            "metric": metric,
            "held_aside": name in HELD_ASIDE,
            "model": model,
            "features": features,
            "predictions": predictions,
            "score": validation_score(metric, y, np.concatenate(outputs)),
        }


def main() -> None:
    scores = pd.DataFrame(score for name in SUITE for score in scores_of(name))
    rules = ["metric", "features", "predictions"]
    for columns in (["held_aside", "model"], ["table"]):
        means = scores.pivot_table("score", rules, columns, sort=False)
        print(means.to_string(float_format="{:.3g}".format, na_rep=""))


if __name__ == "__main__":
    main()
