"""Which peaks? Those whose shuffling moves the predictions most."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.explaining.peaks import MOST_ROWS, TOP
from samefold.analysis.explanations import notable_peaks, unproven
from samefold.analysis.results import Results
from samefold.analysis.verdicts import of_row


@dataclass(frozen=True, kw_only=True)
class Peaks:
    notable: list[str]
    """The greatest first, which the rest is about."""
    shift: float
    """How far its shuffling moves a prediction, on average."""
    folds: int
    folds_leading: int
    more_may_matter: bool


@dataclass(frozen=True, kw_only=True)
class Answer:
    models: dict[str, Peaks]
    has_masses: bool
    unproven: list[str]
    top: int = TOP
    most_rows: int = MOST_ROWS


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    models = {}
    for model, listed in rows.groupby("model", sort=False):
        notable = notable_peaks(listed).query("shift > 0")["feature"].str.removeprefix("m/z ")
        models[model] = of_row(
            Peaks,
            listed.iloc[0].to_dict(),
            notable=notable.tolist(),
            more_may_matter=len(notable) == len(listed) > 1,
        )
    has_masses = bool(rows["mz"].notna().all())
    return Answer(models=models, has_masses=has_masses, unproven=unproven(results, rows))
