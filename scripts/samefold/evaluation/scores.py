"""The metric panel of one target: pooled, per fold, and with intervals."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from samefold.data.task import Task
from samefold.errors import listed, quoted
from samefold.evaluation.metrics import METRICS, Predictions, panel
from samefold.seeds import derive_seed
from samefold.settings import Statistics

VALUES_PER_CHUNK = 2**18
"""Draws × rows computed at once: small enough to stay in the processor's cache."""
LEAST_DEFINED_DRAWS = 0.9


def score_target(
    predictions: pd.DataFrame, task: Task, statistics: Statistics, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The target's rows of metrics.csv and of fold_metrics.csv."""
    pooled, by_fold = [], []
    codes = task.group_codes()
    for (protocol, model), rows in predictions.groupby(["protocol", "model"], sort=False):
        place = {"target": task.name, "protocol": protocol, "model": model}
        folds = {fold: _point(own, task) for fold, own in rows.groupby("fold")}
        by_fold += [
            place | {"fold": fold, "metric": metric, "value": value, "note": note}
            for fold, scores in folds.items()
            for metric, (value, note) in scores.items()
        ]
        # The seed leaves the model out, so that all models meet the same draws.
        rng = np.random.default_rng(derive_seed(seed, "bootstrap", task.name, protocol))
        groups = codes[rows["row"]]
        chunks = [_panel(rows, task, w) for w in resampled_weights(groups, statistics.draws, rng)]
        for metric, (value, note) in _point(rows, task).items():
            spread, about_folds = _spread(
                {fold: scores[metric][0] for fold, scores in folds.items()}
            )
            draws = np.concatenate([np.empty(0), *(chunk[metric] for chunk in chunks)])
            interval, about_draws = _interval(draws, len(set(groups)), statistics.confidence)
            note = note or f"{about_folds} {about_draws}".strip()
            pooled.append(
                place | {"metric": metric, "value": value} | spread | interval | {"note": note}
            )
    return pd.DataFrame(pooled), pd.DataFrame(by_fold)


def resampled_weights(
    groups: np.ndarray, draws: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Chunks of (draws, rows): how often each row's group is drawn, with replacement."""
    distinct, member = np.unique(groups, return_inverse=True)
    n = len(distinct)
    step = max(1, VALUES_PER_CHUNK // len(groups))
    for start in range(0, draws, step):
        picks = rng.integers(n, size=(min(step, draws - start), n))
        yield np.stack([np.bincount(draw, minlength=n)[member] for draw in picks]).astype(float)


def _panel(rows: pd.DataFrame, task: Task, weights: np.ndarray) -> dict[str, np.ndarray]:
    predictions = Predictions(
        y=task.y[rows["row"]],
        proba=rows[[f"p_{label}" for label in task.classes]].to_numpy(dtype=float),
        weights=weights,
        positive=task.positive,
    )
    names = panel(ordinal=task.ordinal, binary=task.positive is not None)
    return {name: METRICS[name](predictions) for name in names}


def _point(rows: pd.DataFrame, task: Task) -> dict[str, tuple[float, str]]:
    """Each metric's value, with the reason if it has none. Only an absent class causes that."""
    present = set(task.y[rows["row"]])
    absent = [label for c, label in enumerate(task.classes) if c not in present]
    reason = f"Undefined: no test row has class {quoted(absent)}."
    scores = _panel(rows, task, np.ones((1, len(rows))))
    return {name: (float(v[0]), reason if np.isnan(v[0]) else "") for name, v in scores.items()}


def _spread(folds: dict[Any, float]) -> tuple[dict[str, float], str]:
    values = np.array(list(folds.values()))
    spread = {
        "fold_mean": values.mean(),
        "fold_sd": values.std(ddof=1) if len(folds) > 1 else np.nan,
    }
    if undefined := [fold for fold, value in folds.items() if np.isnan(value)]:
        return spread, f"No fold mean: a class is absent from fold {listed(undefined)}."
    return spread, "" if len(folds) > 1 else "No fold SD: there is one fold."


def _interval(draws: np.ndarray, groups: int, confidence: float) -> tuple[dict[str, float], str]:
    none = {"ci_low": np.nan, "ci_high": np.nan}
    if len(draws) == 0:
        return none, "No interval: statistics.draws is 0."
    if groups < 2:
        return none, "No interval: the test rows are one group."
    defined = draws[~np.isnan(draws)]
    if len(defined) < LEAST_DEFINED_DRAWS * len(draws):
        return none, f"No interval: {1 - len(defined) / len(draws):.0%} of the draws lack a class."
    low, high = np.quantile(defined, [(1 - confidence) / 2, (1 + confidence) / 2])
    return {"ci_low": low, "ci_high": high}, ""
