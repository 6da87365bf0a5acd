"""Is it stable? Each model's score and rank in each repeat of a protocol."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.scorer import Scorer


@dataclass(frozen=True, kw_only=True)
class Answer:
    leader: str
    """The model with the best mean rank, which the rest is about."""
    repeats: int
    lowest: float
    highest: float
    times_first: int
    always_first: bool


def table(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    """One target's rows of repeats.csv."""
    repeated = predictions[predictions.groupby("protocol")["repeat"].transform("max") > 0]
    keys = ["protocol", "model", "repeat"]
    scores = pd.DataFrame(
        [
            (*key, scorer.metric.name, scorer.value(rows))
            for key, rows in repeated.groupby(keys, sort=False)
        ],
        columns=[*keys, "metric", "value"],
    )
    rivals = scores.groupby(["protocol", "repeat"])["value"]
    ranks = rivals.rank(method="min", ascending=scorer.metric.lower_is_better)
    return scores.assign(rank=ranks.astype("Int64"))


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    leader = rows.groupby("model", sort=False)["rank"].mean().fillna(len(rows)).idxmin()
    scores = rows[rows["model"] == leader]
    wins = int((scores["rank"] == 1).sum())
    return Answer(
        leader=leader,
        repeats=len(scores),
        lowest=scores["value"].min(),
        highest=scores["value"].max(),
        times_first=wins,
        always_first=wins == len(scores),
    )
