"""What drives it? The direction in which each leading column or peak acts."""

from dataclasses import dataclass, replace

import pandas as pd

from samefold.analysis.explaining import effects, levels, peaks
from samefold.analysis.explanations import changes, unproven
from samefold.analysis.results import Results
from samefold.analysis.verdicts import Row, of_row

LEVELS = ["from_level", "to_level", "steep_from", "steep_to"]


@dataclass(frozen=True, kw_only=True)
class Effect:
    """A change of the prediction between two levels of a feature."""

    feature: str
    shape: str
    of_class: str | None
    change: float
    ci_low: float
    ci_high: float
    is_higher: bool
    from_level: float | str | None
    to_level: float | str | None
    steep_from: float | str | None
    steep_to: float | str | None
    """Between these two lies most of the change, if they are close."""
    opposite: "Effect | None" = None
    """A clear change of another class, the other way."""

    @property
    def levels(self) -> list[float | str | None]:
        return [getattr(self, key) for key in LEVELS]


@dataclass(frozen=True, kw_only=True)
class Effects:
    listed: list[Effect]
    """For each feature and for its gaps, the class with the clearest change."""
    clear: list[Effect]
    """Those whose adjusted interval leaves out 0, the greatest first."""
    uncertain: list[str]
    """The other features."""


@dataclass(frozen=True, kw_only=True)
class Answer:
    models: dict[str, Effects]
    is_tested: bool
    unproven: list[str]
    shapes: list[str]
    sampled_rows: int | None
    most_categories: int | None
    """None if no feature is a category."""


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    every = changes(results, rows)
    most = peaks.MOST_ROWS if results.study.spectra else effects.MOST_ROWS
    used = rows.groupby(["model", "feature", "class"], dropna=False)["rows"].sum().max()
    return Answer(
        models={m: _effects(every[every["model"] == m]) for m in rows["model"].unique()},
        is_tested=bool(every["p_adjusted"].notna().any()),
        unproven=unproven(results, rows),
        shapes=list(every["shape"].unique()),
        sampled_rows=most if used >= most else None,
        most_categories=levels.MOST_CATEGORIES if rows["kind"].eq("category").any() else None,
    )


def _effects(rows: pd.DataFrame) -> Effects:
    told, clear = rows[rows["shown"]], []
    for _, classes in told.groupby(["feature", "gap"], sort=False):
        first, *others = map(_effect, classes.to_dict("records"))
        opposed = (other for other in others if {first.shape, other.shape} == {"rises", "falls"})
        clear.append(replace(first, opposite=next(opposed, None)))
    features = list(rows["feature"].sort_index().unique())
    listed = rows.drop_duplicates(["feature", "gap"]).to_dict("records")
    listed.sort(key=lambda row: (features.index(row["feature"]), row["gap"]))
    return Effects(
        listed=[*map(_effect, listed)],
        clear=clear,
        uncertain=[feature for feature in features if feature not in set(told["feature"])],
    )


def _effect(row: Row) -> Effect:
    read = float if row["kind"] == "number" else str
    return of_row(
        Effect,
        row,
        of_class=None if pd.isna(row["class"]) else row["class"],
        is_higher=row["change"] > 0,
        **{key: None if pd.isna(row[key]) else read(row[key]) for key in LEVELS},
    )
