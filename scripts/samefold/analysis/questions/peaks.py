"""Which peaks? Of those that move the predictions most, the ones that the score rests on."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.explaining.peaks import MOST_ROWS
from samefold.analysis.explanations import unproven, with_verdicts
from samefold.analysis.results import Results
from samefold.analysis.verdicts import of_row


@dataclass(frozen=True, kw_only=True)
class Peak:
    """How much its shuffling raises the metric that it is tested on."""

    name: str
    change: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True, kw_only=True)
class Peaks:
    named: list[Peak]
    """Those whose adjusted interval lies above 0, the greatest change first."""
    more_may_matter: bool


@dataclass(frozen=True, kw_only=True)
class Answer:
    models: dict[str, Peaks]
    tested_on: str | None
    """None if the table holds no test."""
    has_masses: bool
    unproven: list[str]
    most_rows: int = MOST_ROWS


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    rows, models = with_verdicts(rows), {}
    for model, listed in rows.groupby("model", sort=False):
        shown = listed[listed["matters"]].sort_values("change", ascending=False, kind="stable")
        named = [
            of_row(Peak, row, name=row["feature"].removeprefix("m/z "))
            for row in shown.to_dict("records")
        ]
        models[model] = Peaks(named=named, more_may_matter=len(named) == len(listed))
    return Answer(
        models=models,
        tested_on=next(iter(rows["tested_on"].dropna()), None),
        has_masses=bool(rows["mz"].notna().all()),
        unproven=unproven(results, rows),
    )
