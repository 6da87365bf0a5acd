"""One target's scores, taken apart: by class, by group, by stage, and by cost."""

import pandas as pd

from samefold.analysis.by_kind import analysed
from samefold.analysis.grouping import clusters
from samefold.analysis.scorer import Scorer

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
    """How often a row's set or interval holds the truth: over rows, and as a mean over groups."""
    records = []
    for key, rows in predictions.groupby(MODEL, sort=False):
        sizes = pd.DataFrame(analysed(scorer.kind).covered(rows))
        covered = sizes.pop("coverage")
        by_group = covered.groupby(clusters(rows)).mean()
        shares = {"coverage": covered.mean(), "group_coverage": by_group.mean()}
        records.append(dict(zip(MODEL, key, strict=True)) | shares | dict(sizes.mean()))
    return pd.DataFrame(records)


def compute(units: pd.DataFrame) -> pd.DataFrame:
    spent = ["trials", "pruned", "failed", "tuning_seconds", "fit_seconds", "members_seconds"]
    return units.groupby(["target", *MODEL], sort=False, as_index=False)[spent].sum()
