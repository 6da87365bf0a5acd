"""One target's scores, taken apart: by class, by group, by stage, and by cost."""

import numpy as np
import pandas as pd

from samefold.metrics.panel import per_class
from samefold.results.scorer import Scorer
from samefold.targets.outcome import clusters

MODEL = ["protocol", "model"]


def by_class(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    outcome = scorer.outcome
    parts = [
        pd.DataFrame(
            dict(zip(MODEL, key, strict=True))
            | {"class": outcome.classes}
            | {"rows": outcome.predictions(rows.drop_duplicates("row")).support[0].astype(int)}
            | per_class(outcome.predictions(rows))
        )
        for key, rows in predictions.groupby(MODEL, sort=False)
    ]
    return pd.concat(parts)


def by_group(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """Accuracy and log loss, which unlike the others are defined for a group of one class."""
    outcome = scorer.outcome
    truth = outcome.proba(predictions)[np.arange(len(predictions)), outcome.truth(predictions)]
    rows = predictions.assign(
        right=predictions["y_true"] == predictions["y_pred"],
        loss=-np.log(truth.clip(np.finfo(float).eps)),
    )
    grouped = rows.groupby([*MODEL, "group"], sort=False, as_index=False)
    return grouped.agg(
        rows=("row", "nunique"), accuracy=("right", "mean"), log_loss=("loss", "mean")
    )


def gaps(
    predictions: pd.DataFrame, scorer: Scorer, units: pd.DataFrame, random: str | None
) -> pd.DataFrame:
    """Mean scores on training and validation rows beside the pooled test score.

    `below_random` is how much better the same model looks under the protocol `random`.
    """
    own = units[units["target"] == scorer.outcome.name]
    table = own.groupby(MODEL, sort=False)[["training_score", "validation_score"]].mean()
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


def selection(predictions: pd.DataFrame, scorer: Scorer, units: pd.DataFrame) -> pd.DataFrame:
    """The best row of the leaderboard was chosen on test rows. Choosing on validation is not."""
    sign, records = scorer.metric.sign, []
    for protocol, rows in predictions.groupby("protocol", sort=False):
        own = units[(units["target"] == scorer.outcome.name) & (units["protocol"] == protocol)]
        winners = own.loc[(sign * own["validation_score"]).groupby(own["fold"]).idxmax()]
        scores = pd.Series({m: scorer.value(part) for m, part in rows.groupby("model", sort=False)})
        best = (sign * scores).fillna(-np.inf).idxmax()
        records.append(
            {
                "protocol": protocol,
                "metric": scorer.metric.name,
                "best_model": best,
                "best_value": scores[best],
                "selected_value": scorer.value(rows.merge(winners[["fold", "model"]])),
                "selected_models": ", ".join(winners["model"]),
            }
        )
    return pd.DataFrame(records)


def coverage(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """How often a test row's set holds its class: over rows, and as the mean over groups."""
    outcome = scorer.outcome
    sets = predictions[[f"in_set_{label}" for label in outcome.classes]].to_numpy()
    rows = predictions.assign(
        covered=sets[np.arange(len(sets)), outcome.truth(predictions)], size=sets.sum(axis=1)
    )
    records = [
        dict(zip(MODEL, key, strict=True))
        | {
            "coverage": own["covered"].mean(),
            "group_coverage": own["covered"].groupby(clusters(own)).mean().mean(),
            "set_size": own["size"].mean(),
        }
        for key, own in rows.groupby(MODEL, sort=False)
    ]
    return pd.DataFrame(records)


def compute(units: pd.DataFrame) -> pd.DataFrame:
    spent = ["trials", "pruned", "failed", "tuning_seconds", "fit_seconds", "members_seconds"]
    return units.groupby(["target", *MODEL], sort=False, as_index=False)[spent].sum()
