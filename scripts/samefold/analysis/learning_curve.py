"""Would more data help? Nested subsets of the training groups, scored on the same test rows."""

import pandas as pd

from samefold.analysis.scorer import Scorer
from samefold.analysis.variants import with_variants
from samefold.core.settings import LearningCurve

COLUMNS = [
    *("protocol", "model", "groups", "rows", "value", "ci_low", "ci_high", "metric", "share"),
    *("difference", "difference_low", "difference_high"),
]


def score_subsets(predictions: pd.DataFrame, scorer: Scorer, asked: LearningCurve) -> pd.DataFrame:
    """One target's rows of learning_curve.csv. A difference is from all training groups."""
    records = []
    for place, base, subsets in with_variants(predictions, asked):
        for share, rows in [*((variant.share, rows) for variant, rows in subsets), (1.0, base)]:
            folds, difference = rows.groupby("fold").first(), scorer.difference(rows, base)
            low, high = difference.interval(scorer.statistics.confidence)
            records.append(
                place
                | scorer.score(rows)
                | {
                    "groups": folds["training_groups"].mean(),
                    "rows": folds["training_rows"].mean(),
                    "share": share,
                    "difference": difference.value,
                    "difference_low": low,
                    "difference_high": high,
                }
            )
    return pd.DataFrame(records, columns=COLUMNS)
