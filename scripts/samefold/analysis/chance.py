"""Is it better than chance? Each model against its own predictions, dealt to the wrong rows."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from samefold.analysis.comparisons import BETTER, UNDECIDED, caveat
from samefold.analysis.grouping import clusters
from samefold.analysis.jackknife import FOR_CHANCE, Estimate
from samefold.analysis.scorer import LEAST_BLOCKS, Scorer, divisible

COLUMNS = ["protocol", "model", "p_value", "p_adjusted", "verdict", "metric", "value", "chance"]
SEEN = "Groups span these folds, so chance includes what recognising a row's group would score."


def chance(predictions: pd.DataFrame, scorer: Scorer, checks: Collection[str]) -> pd.DataFrame:
    """One target's rows of chance.csv. Holm's family is a protocol's models, without `checks`."""
    records = []
    for (protocol, model), rows in predictions.groupby(["protocol", "model"], sort=False):
        value, lead = above_chance(rows, scorer)
        records.append(
            {
                "protocol": protocol,
                "model": model,
                "p_value": 1.0 if model in checks else lead.p_value(scorer.metric.sign),
                "metric": scorer.metric.name,
                "value": value,
                "chance": value - lead.value,
                "seen": (seen := _strata(divisible(rows)).any()),
                "note": SEEN if seen else caveat(rows, lead),
            }
        )
    table = pd.DataFrame(records)
    families = table.groupby(["protocol", table["model"].isin(checks)])["p_value"]
    table["p_adjusted"] = families.transform(lambda family: holm(family.to_numpy()))
    better = table["p_adjusted"] < 1 - scorer.statistics.confidence
    table["verdict"] = np.where(better, f"{BETTER} chance", f"{UNDECIDED} chance")
    return table[[*COLUMNS, "seen", "note"]]


def above_chance(rows: pd.DataFrame, scorer: Scorer) -> tuple[float, Estimate]:
    """A model's score, and its difference from that of shuffled predictions.

    Shuffling only says what chance scores on average. How far a score strays from that comes from
    leaving out groups, since a count of shuffles would take rows of one group for independent.
    """
    rows = divisible(rows)
    tested, strata = scorer.tested(rows, LEAST_BLOCKS), _strata(rows)
    by_repeat = [strata[places] for places in rows.groupby("repeat").indices.values()]
    (observed,) = tested.jackknives([scorer.metric])
    shuffled = tested.shuffled(scorer.metric, by_repeat, scorer.rng("chance"))
    return observed.estimate(FOR_CHANCE).value, (observed - shuffled).estimate(FOR_CHANCE)


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjusted p-values. A NaN is no test, and does not count."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def _strata(rows: pd.DataFrame) -> np.ndarray:
    """A model can recognise a group that it trained on, so such rows swap within their group."""
    return np.where(rows["seen"] & rows["group"].notna(), clusters(rows) + 1, 0)
