"""What does the score rest on? Permutation importance, summed up over folds."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.explaining.importance import KEPT_OF_WIDE
from samefold.analysis.explanations import ranking, subjects, unproven, with_verdicts
from samefold.analysis.results import Results
from samefold.analysis.verdicts import of_row

LISTED = 10


@dataclass(frozen=True, kw_only=True)
class Shuffled:
    """How much worse the test score gets: on average, and in single folds."""

    name: str
    importance: float
    least: float
    greatest: float
    change: float
    """The rise of the metric that it is tested on."""
    ci_low: float
    ci_high: float


@dataclass(frozen=True, kw_only=True)
class Ranking:
    listed: list[Shuffled]
    named: list[Shuffled]
    """Those whose adjusted interval lies above 0, the greatest change first."""
    columns: int
    folds: int
    """Those that have a score."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    models: dict[str, Ranking]
    subjects: list[str]
    """The models to speak of."""
    tested_on: str | None
    """None if the table holds no test."""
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
        tested_on=next(iter(with_verdicts(rows)["tested_on"].dropna()), None),
        unproven=unproven(results, rows),
        features=rows["feature"].nunique(),
        across_folds=bool(rows["shift"].notna().any()),
        shuffled_together=bool(rows["together"].notna().any()),
        screened_to=KEPT_OF_WIDE if rows["screened"].any() else None,
    )


def _ranking(rows: pd.DataFrame) -> Ranking:
    columns = ranking(rows).reset_index()
    named = int(columns["matters"].sum())
    listed = [of_row(Shuffled, row) for row in columns.head(max(LISTED, named)).to_dict("records")]
    return Ranking(
        listed=listed,
        named=sorted(listed[:named], key=lambda column: -column.change),
        columns=len(columns),
        folds=rows.dropna(subset="importance")["fold"].nunique(),
    )
