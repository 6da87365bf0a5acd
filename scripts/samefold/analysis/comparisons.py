"""Whether one model's score differs from another's on the same test rows."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from samefold.analysis.scorer import Scorer, count_groups, divisible
from samefold.core.settings import Statistics
from samefold.targets.metrics.jackknife import Estimate
from samefold.targets.metrics.panel import METRICS

COLUMNS = [
    *("protocol", "model", "versus", "difference", "p_value", "p_adjusted", "metric"),
    *("ci_low", "ci_high", "verdict", "note", "detectable", "groups_needed"),
]
BETTER, WORSE, EQUIVALENT = "better than", "worse than", "equivalent to"
UNDECIDED = "not distinguishable from"
MOST_GROWTH = 100
"""A difference that needs more than this many times the groups gets no estimate of their number."""


def compare_models(
    predictions: pd.DataFrame, scorer: Scorer, checks: Collection[str]
) -> pd.DataFrame:
    """One target's rows of comparisons.csv. `checks` are the models that do not learn."""
    reference, records = str(scorer.statistics.reference), []
    for protocol, rows in predictions.groupby("protocol", sort=False):
        models = dict(iter(rows.groupby("model", sort=False)))
        base = models.pop(reference)
        for family in _families(list(models), checks):
            verdicts = compared([models[model] for model in family], base, reference, scorer)
            records += [
                {"protocol": protocol, "model": model, "versus": reference} | own
                for model, own in zip(family, verdicts, strict=True)
            ]
    return pd.DataFrame(records, columns=COLUMNS)


def _families(models: list[str], checks: Collection[str]) -> list[list[str]]:
    """A check is no rival, so it must not make the rivals' tests stricter."""
    return [[m for m in models if m not in checks], *([m] for m in models if m in checks)]


def compared(
    family: Sequence[pd.DataFrame], base: pd.DataFrame, name: str, scorer: Scorer
) -> list[dict[str, Any]]:
    """Each of a family of predictions minus `base`, with Holm's adjustment over the family."""
    level = 1 - scorer.statistics.confidence
    records = [_compared(rows, base, scorer, level / len(family)) for rows in family]
    for own, p in zip(records, holm(np.array([r["p_value"] for r in records])), strict=True):
        own["p_adjusted"] = p
        own.setdefault("verdict", f"{relation(own, scorer.statistics)} {name}")
        if relation(own, scorer.statistics) != UNDECIDED:
            own["groups_needed"] = np.nan
    return records


def relation(row: Mapping[str, Any], statistics: Statistics) -> str:
    """What the numbers of a comparison say. A difference inside the margin does not matter."""
    margin, tested = statistics.margin, not np.isnan(row["p_value"])
    if tested and margin and -margin < row["ci_low"] and row["ci_high"] < margin:
        return EQUIVALENT
    if not row["p_adjusted"] < 1 - statistics.confidence:
        return UNDECIDED
    return BETTER if METRICS[row["metric"]].sign * row["difference"] > 0 else WORSE


def _compared(
    rows: pd.DataFrame, base: pd.DataFrame, scorer: Scorer, level: float
) -> dict[str, Any]:
    """`level` is the strictest that Holm's adjustment can set."""
    estimate, untested = scorer.difference(rows, base), {}
    if scorer.statistics.test == "corrected_t":
        if np.isfinite((by_folds := corrected_t(rows, base, scorer)).error):
            estimate = by_folds
        else:
            why = f"no test: {scorer.metric.name} is undefined in a fold"
            verdict = why if rows["fold"].nunique() > 1 else "one holdout, so no test"
            untested = {"verdict": verdict, "p_value": np.nan, "detectable": np.nan}
    low, high = estimate.interval(scorer.statistics.confidence)
    detectable, needed = estimate.detectable(level), np.nan
    if estimate.value and (growth := (detectable / estimate.value) ** 2) < MOST_GROWTH:
        needed = float(f"{np.ceil(growth * count_groups(divisible(base))):.2g}")
    return {
        "metric": scorer.metric.name,
        "difference": estimate.value,
        "ci_low": low,
        "ci_high": high,
        "p_value": estimate.p_value(),
        "detectable": detectable,
        "groups_needed": needed,
        "note": caveat(base, estimate),
    } | untested


def caveat(rows: pd.DataFrame, estimate: Estimate) -> str:
    if np.isnan(estimate.error):
        return "No test: the metric is undefined on these rows, or without one of their groups."
    if count_groups(rows) == 1:
        return "The test rows are one group, so the test speaks of that group alone."
    if rows["seen"].any():
        return "Groups span these folds, so the test says nothing about new groups."
    return ""


def corrected_t(rows: pd.DataFrame, base: pd.DataFrame, scorer: Scorer) -> Estimate:
    """The mean difference over folds, with the variance of Nadeau and Bengio (2003)."""
    own, other = (part.groupby("fold")[list(part)].apply(scorer.value) for part in (rows, base))
    test_to_train = len(base) / base.groupby("fold")["training_rows"].first().sum()
    return over_folds(own - other, test_to_train)


def over_folds(differences: pd.Series, test_to_train: float) -> Estimate:
    variance = (1 / len(differences) + test_to_train) * differences.var(skipna=False)
    return Estimate(differences.mean(skipna=False), np.sqrt(variance), len(differences) - 1)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjusted p-values. A NaN is no test, and does not count."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)
