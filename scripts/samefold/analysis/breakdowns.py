"""One target's scores, taken apart: by class, by group, by stage, and by cost."""

import numpy as np
import pandas as pd

from samefold.analysis.by_kind import analysed
from samefold.analysis.grouping import clusters
from samefold.analysis.jackknife import Estimate
from samefold.analysis.scorer import Scorer, divisible

MODEL = ["protocol", "model"]


def of_kind(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """One target's rows of the table that only its kind has. None of its numbers has a unit."""
    return pd.concat(
        pd.DataFrame(
            dict(zip(MODEL, key, strict=True))
            | analysed(scorer.kind).breakdown(rows, clusters(rows))
        )
        for key, rows in predictions.groupby(MODEL, sort=False)
    ).round(12)


def by_group(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    scores = analysed(scorer.kind).row_scores(predictions)
    grouped = predictions.assign(**scores).groupby([*MODEL, "group"], sort=False, as_index=False)
    return grouped.agg(rows=("row", "nunique"), **{name: (name, "mean") for name in scores})


def gaps(
    predictions: pd.DataFrame, scorer: Scorer, units: pd.DataFrame, random: str | None
) -> pd.DataFrame:
    """Mean scores on training and validation rows beside the pooled test score.

    `below_random` is how much better the same model looks under the protocol `random`.
    """
    fits = units[units["target"] == scorer.kind.name]
    table = fits.groupby(MODEL, sort=False)[["training_score", "validation_score"]].mean()
    table.columns = ["training", "validation"]
    table["test"] = pd.Series({key: scorer.value(rows) for key, rows in predictions.groupby(MODEL)})
    table = table.reset_index()
    sign = scorer.metric.sign
    flattered = table["model"].map(table[table["protocol"] == random].set_index("model")["test"])
    return table.assign(
        metric=scorer.metric.name,
        training_gap=sign * (table["training"] - table["test"]),
        validation_gap=sign * (table["validation"] - table["test"]),
        below_random=(sign * (flattered.astype(float) - table["test"])).where(
            table["protocol"] != random
        ),
    )


def coverage(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """How often a row's set or interval holds the truth: over rows, and as a mean over groups.

    The interval is that of the mean over groups, which is what calibration promises.
    """
    records = []
    for key, rows in predictions.groupby(MODEL, sort=False):
        sizes = pd.DataFrame(analysed(scorer.kind).covered(rows))
        covered = sizes.pop("coverage")
        by_group = covered.groupby(clusters(divisible(rows))).mean()
        low, high = _interval(by_group, rows["row"].nunique(), scorer)
        shares = {"coverage": covered.mean(), "group_coverage": by_group.mean()}
        ends = {"ci_low": low, "ci_high": high}
        records.append(dict(zip(MODEL, key, strict=True)) | shares | dict(sizes.mean()) | ends)
    table = pd.DataFrame(records)
    return table.assign(every_class=table.get("every_class", np.nan))


def _interval(shares: pd.Series, rows: int, scorer: Scorer) -> tuple[float, float]:
    if (groups := len(shares)) < 2 or not scorer.statistics.draws:
        return np.nan, np.nan
    mean = Estimate(shares.mean(), max(shares.sem(), 1e-12), groups - 1)
    return mean.share_interval(np.full(groups, rows / groups), scorer.statistics.confidence)


def compute(units: pd.DataFrame) -> pd.DataFrame:
    spent = ["trials", "pruned", "failed", "tuning_seconds", "fit_seconds", "members_seconds"]
    return units.groupby(["target", *MODEL], sort=False, as_index=False)[spent].sum()
