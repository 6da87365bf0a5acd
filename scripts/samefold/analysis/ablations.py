"""Which inputs matter? Each named set of columns against all of them, on the same folds."""

import pandas as pd

from samefold.analysis.comparisons import compared
from samefold.analysis.scorer import Scorer
from samefold.analysis.variants import with_variants
from samefold.core.settings import Ablations

COLUMNS = [
    *("protocol", "model", "set", "value", "difference", "ci_low", "ci_high", "p_adjusted"),
    *("verdict", "p_value", "metric", "note", "detectable", "groups_needed"),
]
ALL_COLUMNS = "all columns"


def compare_sets(predictions: pd.DataFrame, scorer: Scorer, asked: Ablations) -> pd.DataFrame:
    """One target's rows of ablations.csv. Holm's family is the sets of one protocol and model."""
    records = []
    for place, base, sets in with_variants(predictions, asked):
        verdicts = compared([rows for _, rows in sets], base, ALL_COLUMNS, scorer)
        for (variant, rows), verdict in zip(sets, verdicts, strict=True):
            records.append(place | {"set": variant.name, "value": scorer.value(rows)} | verdict)
    return pd.DataFrame(records, columns=COLUMNS)
