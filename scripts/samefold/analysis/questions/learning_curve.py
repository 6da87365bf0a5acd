"""Would more data help? Nested subsets of the training groups, scored on the same test rows."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.scorer import Scorer
from samefold.analysis.variants import with_variants
from samefold.analysis.verdicts import Verdict
from samefold.core.settings import LearningCurve
from samefold.targets.metrics.panel import METRICS

COLUMNS = [
    *("protocol", "model", "groups", "rows", "value", "ci_low", "ci_high", "metric", "share"),
    *("difference", "difference_low", "difference_high", "p_adjusted", "tested_on"),
]


@dataclass(frozen=True, kw_only=True)
class Gain:
    """From the subset nearest to half of the groups: the last step alone is too short to show."""

    from_groups: float
    to_groups: float
    from_score: float
    to_score: float
    tested_on: str | None
    """The metric of the rest. None if the table holds no test."""
    change: float
    ci_low: float
    ci_high: float
    verdict: Verdict
    """On all groups, against the subset."""


@dataclass(frozen=True)
class Answer:
    models: dict[str, Gain]


def table(predictions: pd.DataFrame, scorer: Scorer, learning_curve: LearningCurve) -> pd.DataFrame:
    """One target's rows of learning_curve.csv.

    A difference is from all training groups. Its family is that share of every curve.
    """
    records, curves = [], list(with_variants(predictions, learning_curve))
    for place, base, subsets in curves:
        testing = scorer.for_verdicts(base)
        whole, place = testing.jackknife(base), place | {"tested_on": testing.metric.name}
        for variant, rows in subsets:
            difference = testing.between(testing.jackknife(rows), whole).among(len(curves))
            low, high = difference.interval(scorer.statistics.confidence)
            test = {
                "difference": difference.value,
                "difference_low": low,
                "difference_high": high,
                "p_adjusted": difference.p_adjusted,
            }
            records.append(place | _point(rows, variant.share, scorer) | test)
        records.append(place | _point(base, 1.0, scorer) | {"difference": 0.0})
    return pd.DataFrame(records, columns=COLUMNS)


def _point(rows: pd.DataFrame, share: float, scorer: Scorer) -> dict[str, float]:
    sizes = rows.groupby("fold")[["training_groups", "training_rows"]].first().mean()
    return scorer.score(rows) | dict(zip(("groups", "rows"), sizes, strict=True), share=share)


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    gains = {}
    for model, curve in rows.reindex(columns=COLUMNS).groupby("model", sort=False):
        whole, part = curve.iloc[-1], curve.loc[(curve["share"][:-1] - 0.5).abs().idxmin()]
        tested_on = part["tested_on"] if pd.notna(part["p_adjusted"]) else None
        verdict: Verdict = "undecided"
        if tested_on and (part["difference_low"] > 0 or part["difference_high"] < 0):
            verdict = "better" if METRICS[tested_on].sign * part["difference"] < 0 else "worse"
        gains[model] = Gain(
            from_groups=part["groups"],
            to_groups=whole["groups"],
            from_score=part["value"],
            to_score=whole["value"],
            tested_on=tested_on,
            change=-part["difference"],
            ci_low=-part["difference_high"],
            ci_high=-part["difference_low"],
            verdict=verdict,
        )
    return Answer(gains)
