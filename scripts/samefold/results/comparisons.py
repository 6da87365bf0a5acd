"""Each model against a reference, on paired folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from samefold.metrics.panel import METRICS
from samefold.results.scores import interval
from samefold.settings import Statistics
from samefold.targets.outcome import Outcome, clusters

COLUMNS = [
    *("target", "protocol", "model", "versus", "difference", "p_value", "p_adjusted"),
    *("metric", "ci_low", "ci_high", "verdict", "note"),
]


def corrected_t_test(differences: np.ndarray, test_to_train: float) -> float:
    """Nadeau and Bengio's two-sided p-value. It allows for folds sharing their training rows."""
    if not differences.any():
        return 1.0
    variance = (1 / len(differences) + test_to_train) * differences.var(ddof=1)
    with np.errstate(divide="ignore"):
        return float(
            2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), len(differences) - 1)
        )


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjusted p-values. A NaN is no test, and does not count."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(
        max=1
    )
    return adjusted


BETTER, WORSE, UNDECIDED = "better than", "worse than", "not distinguishable from"


def relation(row: Mapping[str, Any], confidence: float) -> str:
    """What the numbers of a row of comparisons.csv say of its model."""
    if not row["p_adjusted"] < 1 - confidence:
        return UNDECIDED
    return BETTER if METRICS[row["metric"]].sign * row["difference"] > 0 else WORSE


def compare_models(
    predictions: pd.DataFrame,
    splits: pd.DataFrame,
    outcome: Outcome,
    metric: str,
    statistics: Statistics,
    seed: int,
) -> pd.DataFrame:
    """One target's rows of comparisons.csv. Holm's family is the models of one protocol."""
    records = []
    for protocol, rows in predictions.groupby("protocol", sort=False):
        own = splits[(splits["target"] == outcome.name) & (splits["protocol"] == protocol)]
        tested = own["role"] == "test"
        by_model = dict(iter(rows.groupby("model", sort=False)))
        folds = {
            model: np.array([outcome.score(fold, metric) for _, fold in part.groupby("fold")])
            for model, part in by_model.items()
        }
        reference, family = str(statistics.reference), []
        for model in (model for model in by_model if model != reference):
            differences = folds[model] - folds[reference]
            record: dict[str, Any] = {"target": outcome.name, "protocol": protocol, "model": model}
            record |= {"versus": reference, "difference": differences.mean(), "metric": metric}
            if len(differences) == 1:
                pair = by_model[model], by_model[reference]
                record |= _paired_interval(*pair, outcome, metric, statistics, seed)
                record |= {"p_value": np.nan, "verdict": "one holdout, so no test"}
            elif np.isnan(differences).any():
                record |= {
                    "p_value": np.nan,
                    "verdict": f"no test: {metric} is undefined in a fold",
                }
            else:
                record["p_value"] = corrected_t_test(differences, tested.sum() / (~tested).sum())
                record["note"] = _SHARED_GROUPS if _shares_groups(own) else ""
            family.append(record)
        for record, p in zip(family, holm(np.array([r["p_value"] for r in family])), strict=True):
            word = relation(record | {"p_adjusted": p}, statistics.confidence)
            records.append({"p_adjusted": p, "verdict": f"{word} {reference}"} | record)
    return pd.DataFrame(records, columns=COLUMNS)


_SHARED_GROUPS = "Groups span these folds, so the test says nothing about new groups."


def _shares_groups(splits: pd.DataFrame) -> bool:
    tested = splits["role"] == "test"
    return bool((tested.groupby([splits["fold"], splits["group"]]).nunique() > 1).any())


def _paired_interval(
    rows: pd.DataFrame,
    others: pd.DataFrame,
    outcome: Outcome,
    metric: str,
    statistics: Statistics,
    seed: int,
) -> dict[str, Any]:
    chunks = (outcome.resampled(part, statistics.draws, seed) for part in (rows, others))
    draws = [METRICS[metric](a) - METRICS[metric](b) for a, b in zip(*chunks, strict=True)]
    ends, note = interval(
        np.concatenate([[], *draws]), len(set(clusters(rows))), statistics.confidence
    )
    return ends | {"note": note}
