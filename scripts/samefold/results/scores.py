"""The metric panel of one target: pooled, per fold, and with intervals."""

from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import listed, quoted
from samefold.metrics.panel import METRICS
from samefold.settings import Statistics
from samefold.targets.outcome import Outcome, clusters

LEAST_DEFINED_DRAWS = 0.5
FEW_GROUPS = 20


def score_target(
    predictions: pd.DataFrame, outcome: Outcome, statistics: Statistics, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The target's rows of metrics.csv and fold_metrics.csv, from predictions with groups."""
    pooled, by_fold = [], []
    for (protocol, model), rows in predictions.groupby(["protocol", "model"], sort=False):
        place = {"target": outcome.name, "protocol": protocol, "model": model}
        folds = {fold: _point(own, outcome) for fold, own in rows.groupby("fold")}
        by_fold += [
            place | {"fold": fold, "metric": metric, "value": value, "note": note}
            for fold, scores in folds.items()
            for metric, (value, note) in scores.items()
        ]
        scores, groups = _point(rows, outcome), len(set(clusters(rows)))
        draws: dict[str, list[float]] = {metric: [] for metric in scores}
        for chunk in outcome.resampled(rows, statistics.draws, seed):
            for metric, values in draws.items():
                values += METRICS[metric](chunk).tolist()
        for metric, (value, note) in scores.items():
            spread, about_folds = _spread({fold: own[metric][0] for fold, own in folds.items()})
            ends, about_draws = interval(np.array(draws[metric]), groups, statistics.confidence)
            if np.isnan(value):
                ends = dict.fromkeys(ends, np.nan)
            note = note or f"{about_folds} {about_draws}".strip()
            score = {"metric": metric, "value": value} | spread | ends
            pooled.append(place | score | {"note": note, "groups": groups})
    return pd.DataFrame(pooled), pd.DataFrame(by_fold)


def _point(rows: pd.DataFrame, outcome: Outcome) -> dict[str, tuple[float, str]]:
    """Each metric's value, with the reason if it has none."""
    absent = [label for label in outcome.classes if label not in set(rows["y_true"])]
    reason = "Undefined: no test fold has two classes."
    if absent:
        reason = f"Undefined: no test row has class {quoted(absent)}."
    predictions = outcome.predictions(rows)
    scores = {metric.name: float(metric(predictions)[0]) for metric in outcome.metrics}
    return {name: (value, reason if np.isnan(value) else "") for name, value in scores.items()}


def _spread(folds: dict[Any, float]) -> tuple[dict[str, float], str]:
    values = np.array(list(folds.values()))
    spread = {
        "fold_mean": values.mean(),
        "fold_sd": values.std(ddof=1) if len(folds) > 1 else np.nan,
    }
    if undefined := [fold for fold, value in folds.items() if np.isnan(value)]:
        return spread, f"No fold mean: a class is absent from fold {listed(undefined)}."
    return spread, "" if len(folds) > 1 else "No fold SD: there is one fold."


def interval(draws: np.ndarray, groups: int, confidence: float) -> tuple[dict[str, float], str]:
    """The percentile interval as `ci_low` and `ci_high`, and any caveat."""
    none = {"ci_low": np.nan, "ci_high": np.nan}
    if len(draws) == 0:
        return none, "No interval: statistics.draws is 0."
    if groups < 2:
        return none, "No interval: the test rows are one group."
    defined = draws[~np.isnan(draws)]
    if len(defined) < LEAST_DEFINED_DRAWS * len(draws):
        return none, f"No interval: {1 - len(defined) / len(draws):.0%} of the draws lack a class."
    low, high = np.quantile(defined, [(1 - confidence) / 2, (1 + confidence) / 2])
    return {"ci_low": low, "ci_high": high}, few_groups(groups)


def few_groups(groups: int) -> str:
    few = 1 < groups < FEW_GROUPS
    return f"With only {groups} groups, the interval is likely too narrow." if few else ""
