"""Is it stable? Each model's score and rank in each repeat of a protocol."""

import pandas as pd

from samefold.analysis.scorer import Scorer


def stability(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """One target's rows of repeats.csv."""
    repeated = predictions[predictions.groupby("protocol")["repeat"].transform("max") > 0]
    keys = ["protocol", "model", "repeat"]
    table = pd.DataFrame(
        [
            (*key, scorer.metric.name, scorer.value(rows))
            for key, rows in repeated.groupby(keys, sort=False)
        ],
        columns=[*keys, "metric", "value"],
    )
    rivals = table.groupby(["protocol", "repeat"])["value"]
    ranks = rivals.rank(method="min", ascending=scorer.metric.lower_is_better)
    return table.assign(rank=ranks.astype("Int64"))
