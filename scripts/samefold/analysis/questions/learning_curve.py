"""Would more data help? Nested subsets of the training groups, scored on the same test rows."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.scorer import Scorer
from samefold.analysis.variants import with_variants
from samefold.core.settings import LearningCurve

COLUMNS = [
    *("protocol", "model", "groups", "rows", "value", "ci_low", "ci_high", "metric", "share"),
    *("difference", "difference_low", "difference_high"),
]


@dataclass(frozen=True, kw_only=True)
class Gain:
    """From the subset nearest to half of the groups: the last step alone is too short to show."""

    from_groups: float
    to_groups: float
    from_score: float
    to_score: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True)
class Answer:
    models: dict[str, Gain]


def table(predictions: pd.DataFrame, scorer: Scorer, learning_curve: LearningCurve) -> pd.DataFrame:
    """One target's rows of learning_curve.csv. A difference is from all training groups."""
    records = []
    for place, base, subsets in with_variants(predictions, learning_curve):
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


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    gains = {}
    for model, curve in rows.groupby("model", sort=False):
        whole, part = curve.iloc[-1], curve.loc[(curve["share"][:-1] - 0.5).abs().idxmin()]
        gains[model] = Gain(
            from_groups=part["groups"],
            to_groups=whole["groups"],
            from_score=part["value"],
            to_score=whole["value"],
            ci_low=-part["difference_high"],
            ci_high=-part["difference_low"],
        )
    return Answer(gains)
