"""What does the score rest on? Permutation importance, summed up over folds."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from samefold.analysis.explaining.importance import KEPT_OF_WIDE
from samefold.analysis.explanations import agreement, by_fold, ranking, subjects, top_of, unproven
from samefold.analysis.results import Results
from samefold.analysis.verdicts import of_row
from samefold.core.printing import NOISE

NAMED, LISTED = 3, 10


@dataclass(frozen=True, kw_only=True)
class Shuffled:
    """How much worse the test score gets: on average, and in single folds."""

    name: str
    importance: float
    least: float
    greatest: float
    leading: int
    """In how many folds it is among the `top`."""


@dataclass(frozen=True, kw_only=True)
class Ranking:
    listed: list[Shuffled]
    named: list[Shuffled]
    """The first few of those whose shuffling does any harm."""
    columns: int
    folds: int
    """Those that have a score."""
    top: int
    agreement: float
    """The mean correlation between two folds' rankings."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    models: dict[str, Ranking]
    subjects: list[str]
    """The models to speak of."""
    unproven: list[str]
    features: int
    across_folds: bool
    """Whether values were shuffled among the test rows of all folds."""
    shuffled_together: bool
    screened_to: int | None


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    return Answer(
        models={model: _ranking(part) for model, part in rows.groupby("model", sort=False)},
        subjects=subjects(results, rows),
        unproven=unproven(results, rows),
        features=rows["feature"].nunique(),
        across_folds=bool(rows["shift"].notna().any()),
        shuffled_together=bool(rows["together"].notna().any()),
        screened_to=KEPT_OF_WIDE if rows["screened"].any() else None,
    )


def _ranking(rows: pd.DataFrame) -> Ranking:
    folds = by_fold(rows)
    first = ranking(folds).head(LISTED).reset_index().to_dict("records")
    listed = [of_row(Shuffled, row) for row in first]
    rounding = NOISE * np.abs(folds.to_numpy()).max(initial=0)
    return Ranking(
        listed=listed,
        named=[column for column in listed[:NAMED] if column.importance > rounding],
        columns=len(folds),
        folds=folds.shape[1],
        top=top_of(folds),
        agreement=agreement(folds),
    )
