"""The metric panel of one target: pooled with intervals, and per fold."""

import numpy as np
import pandas as pd

from samefold.analysis.by_kind import analysed
from samefold.analysis.scorer import Scorer
from samefold.core.errors import listed

COLUMNS = [
    *("protocol", "model", "metric", "value", "fold_mean", "fold_sd"),
    *("ci_low", "ci_high", "note", "groups"),
]


def pooled_scores(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """One target's rows of metrics.csv."""
    records = []
    for (protocol, model), rows in predictions.groupby(["protocol", "model"], sort=False):
        folds = fold_scores(rows, scorer).set_index("fold").groupby("metric")["value"]
        for score in scorer.scores(rows, scorer.kind.metrics):
            spread, about_folds = _spread(folds.get_group(score["metric"]))
            if not np.isnan(score["value"]):
                score["note"] = f"{about_folds} {score['note']}".strip()
            records.append({"protocol": protocol, "model": model} | score | spread)
    return pd.DataFrame(records, columns=COLUMNS)


def fold_scores(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """One target's rows of fold_metrics.csv."""
    kind, records, keys = scorer.kind, [], ["protocol", "model", "fold"]
    for key, rows in predictions.groupby(keys, sort=False):
        predicted, why = kind.predictions(rows), analysed(kind).why_undefined(rows)
        for metric in kind.metrics:
            value = float(metric(predicted)[0])
            note = (metric.undefined or why) if np.isnan(value) else ""
            records.append((*key, metric.name, value, note))
    return pd.DataFrame(records, columns=[*keys, "metric", "value", "note"])


def _spread(folds: pd.Series) -> tuple[dict[str, float], str]:
    spread = {"fold_mean": folds.mean(skipna=False), "fold_sd": folds.std(skipna=False)}
    if undefined := folds.index[folds.isna()].tolist():
        return spread, f"No fold mean: the metric is undefined in fold {listed(undefined)}."
    return spread, "" if len(folds) > 1 else "No fold SD: there is one fold."
