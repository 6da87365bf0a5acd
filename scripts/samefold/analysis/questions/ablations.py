"""Which inputs matter? Each named set of columns against all of them, on the same folds."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.comparisons import compared
from samefold.analysis.results import Results
from samefold.analysis.scorer import Scorer
from samefold.analysis.variants import with_variants
from samefold.analysis.verdicts import Comparison, comparison_of
from samefold.core.settings import Ablations

COLUMNS = [
    *("protocol", "model", "set", "value", "difference", "ci_low", "ci_high", "p_adjusted"),
    *("verdict", "p_value", "metric", "note", "detectable", "groups_needed"),
]
ALL_COLUMNS = "all columns"


@dataclass(frozen=True)
class Answer:
    models: dict[str, dict[str, Comparison]]
    """For each model, each set of columns against all of them."""
    tested_on: str
    """The metric of the differences, which need not be the target's."""


def table(predictions: pd.DataFrame, scorer: Scorer, ablations: Ablations) -> pd.DataFrame:
    """One target's rows of ablations.csv. A family is the sets of one protocol and model."""
    records = []
    for place, base, sets in with_variants(predictions, ablations):
        verdicts = compared([rows for _, rows in sets], base, ALL_COLUMNS, scorer)
        for (variant, rows), verdict in zip(sets, verdicts, strict=True):
            records.append(place | {"set": variant.name, "value": scorer.value(rows)} | verdict)
    return pd.DataFrame(records, columns=COLUMNS)


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    sets: dict[str, dict[str, Comparison]] = {}
    for row in rows.to_dict("records"):
        sets.setdefault(row["model"], {})[row["set"]] = comparison_of(row, results.statistics)
    return Answer(sets, rows["metric"].iloc[0])
