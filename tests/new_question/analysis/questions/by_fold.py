"""How much do the folds differ? Each model's score in each fold."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.scorer import Scorer


@dataclass(frozen=True)
class Answer:
    model: str
    lowest: float
    highest: float


def table(predictions: pd.DataFrame, scorer: Scorer) -> pd.DataFrame:
    folds = predictions.groupby(["protocol", "model", "fold"], sort=False)
    scores = [(*key, scorer.value(rows)) for key, rows in folds]
    return pd.DataFrame(scores, columns=["protocol", "model", "fold", "value"])


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    values = rows.loc[rows["model"] == results.best(target), "value"]
    return Answer(results.best(target), values.min(), values.max())
