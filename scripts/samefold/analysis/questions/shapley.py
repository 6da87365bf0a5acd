"""What does each prediction owe to each column? Shapley values, summed up over rows."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.explaining.shapley import BACKGROUND, COALITIONS_PER_PLAYER
from samefold.analysis.explanations import OTHERS, negligible, unproven
from samefold.analysis.results import Results

NAMED = 3


@dataclass(frozen=True, kw_only=True)
class Answer:
    sizes: dict[str, dict[str, float]]
    """By model and column, the greatest first: the mean absolute value, of the class that moves
    most in each row."""
    named: dict[str, list[str]]
    """By model, the first few columns that move it at all."""
    unproven: list[str]
    rows: int
    has_others: bool
    """Whether all other columns were taken as one more."""
    shap_version: str
    coalitions_per_column: int = COALITIONS_PER_PLAYER
    background_rows: int = BACKGROUND


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    sizes, named = {}, {}
    for model, part in rows.groupby("model", sort=False):
        keys = [part["feature"].fillna(OTHERS), part["row"]]
        largest = part["shapley"].abs().groupby(keys, sort=False).max()
        means = largest.groupby(level="feature", sort=False).mean()
        means = means.sort_values(ascending=False, kind="stable")
        first = means.drop(OTHERS, errors="ignore").head(NAMED)
        sizes[model] = means.to_dict()
        named[model] = list(first.index[first > negligible(results, target)])
    return Answer(
        sizes=sizes,
        named=named,
        unproven=unproven(results, rows),
        rows=rows["row"].nunique(),
        has_others=bool(rows["feature"].isna().any()),
        shap_version=rows["shap_version"].iloc[0],
    )
