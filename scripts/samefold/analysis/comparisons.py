"""Whether one model's score differs from another's on the same test rows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from samefold.analysis.jackknife import Estimate
from samefold.analysis.scorer import Scorer, count_groups, divisible
from samefold.core.settings import Statistics
from samefold.targets.metrics.panel import METRICS

COLUMNS = [
    *("protocol", "model", "versus", "difference", "p_value", "p_adjusted", "metric"),
    *("ci_low", "ci_high", "verdict", "note", "detectable", "groups_needed"),
]
BETTER, WORSE, EQUIVALENT = "better than", "worse than", "equivalent to"
UNDECIDED = "not distinguishable from"
MOST_GROWTH = 100
"""A margin that needs more than this many times the groups gets no estimate of their number."""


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
                {"protocol": protocol, "model": model, "versus": reference} | verdict
                for model, verdict in zip(family, verdicts, strict=True)
            ]
    return pd.DataFrame(records, columns=COLUMNS)


def _families(models: list[str], checks: Collection[str]) -> list[list[str]]:
    """A check is no rival, so it must not make the rivals' tests stricter."""
    rivals = [model for model in models if model not in checks]
    return [*filter(None, [rivals]), *([model] for model in models if model in checks)]


def compared(
    family: Sequence[pd.DataFrame], base: pd.DataFrame, name: str, scorer: Scorer
) -> list[dict[str, Any]]:
    """Each of a family of predictions minus `base`. The intervals hold for all of them at once,
    so one leaves out 0 exactly when its `p_adjusted` is under the level."""
    testing, confidence, records = scorer.for_verdicts(base), scorer.statistics.confidence, []
    margin = scorer.statistics.margin if testing is scorer else None  # it is in that metric's unit
    reference = testing.jackknife(base)
    for rows in family:
        estimate = testing.between(testing.jackknife(rows), reference).among(len(family))
        low, high = estimate.interval(confidence)
        found: dict[str, Any] = {
            "metric": testing.metric.name,
            "difference": estimate.value,
            "ci_low": low,
            "ci_high": high,
            "p_value": estimate.p_value(),
            "p_adjusted": estimate.p_adjusted,
            "detectable": estimate.detectable(confidence),
            "note": caveat(base, estimate),
        }
        verdict = relation(found, replace(scorer.statistics, margin=margin))
        needed = (
            _groups_needed(found["detectable"], margin, base) if verdict == UNDECIDED else np.nan
        )
        records.append(found | {"verdict": f"{verdict} {name}", "groups_needed": needed})
    return records


def _groups_needed(detectable: float, margin: float | None, rows: pd.DataFrame) -> float:
    """About how many groups would show a difference as small as the margin."""
    if not margin or not 1 < (growth := (detectable / margin) ** 2) < MOST_GROWTH:
        return np.nan
    return float(f"{np.ceil(growth * count_groups(divisible(rows))):.2g}")


def relation(row: Mapping[str, Any], statistics: Statistics) -> str:
    """What the numbers of a comparison say. A difference inside the margin does not matter."""
    margin, tested = statistics.margin, not np.isnan(row["p_value"])
    if tested and margin and -margin < row["ci_low"] and row["ci_high"] < margin:
        return EQUIVALENT
    if not row["p_adjusted"] < 1 - statistics.confidence:
        return UNDECIDED
    return BETTER if METRICS[row["metric"]].sign * row["difference"] > 0 else WORSE


def caveat(rows: pd.DataFrame, estimate: Estimate) -> str:
    if np.isnan(estimate.error):
        return "No test: the metric is undefined on these rows, or without one of their groups."
    if count_groups(rows) == 1:
        return "The test rows are one group, so the test speaks of that group alone."
    if rows["seen"].any():
        return "Groups span these folds, so the test says nothing about new groups."
    return ""
