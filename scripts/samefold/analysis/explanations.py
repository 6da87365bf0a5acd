"""The tables of what drives a model, summed up alike for the figures and the report."""

import numpy as np
import pandas as pd

from samefold.analysis.explaining.held_out import ROUNDING
from samefold.analysis.results import Results
from samefold.analysis.verdicts import beat_chance

NOTABLE = 0.15
"""A peak that moves the predictions by under this share of the most is not drawn, unless it was
shown to matter."""
OTHERS = "All other columns"


def models_of(results: Results, rows: pd.DataFrame) -> list[str]:
    return [model for model in results.models if model in set(rows["model"])]


def subjects(results: Results, rows: pd.DataFrame) -> list[str]:
    """The models to speak of: those named to be explained, the chosen one, or the best measured."""
    target, protocol = rows.iloc[0][["target", "protocol"]]
    explained = results.study.explain.models if results.study.explain else None
    measured, scores = models_of(results, rows), results.scores(target)
    values = scores[scores["protocol"] == protocol].set_index("model")["value"][measured]
    best = (results.metric_of(target).sign * values).fillna(-np.inf).idxmax()
    chosen = results.chosen(target)
    return [m for m in explained or [] if m in measured] or [chosen if chosen in measured else best]


def unproven(results: Results, rows: pd.DataFrame) -> list[str]:
    """The models of these rows that were tested against chance, and not shown to beat it."""
    tested = results.table("chance").merge(rows[["target", "protocol", "model"]].drop_duplicates())
    return models_of(results, tested[~beat_chance(tested)])


def negligible(results: Results, target: str) -> float:
    """A change of a prediction that is no more than this may be rounding."""
    return ROUNDING * np.ptp(results.study.targets[target].quantiles or [0, 1])


def with_verdicts(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of directions.csv, importance.csv or peaks.csv, with their verdicts.

    A change is `shown` if its interval leaves out 0, and what was shuffled `matters` if that lies
    above 0. An interval counts only beside its adjusted test.
    """
    test = rows.reindex(columns=["tested_on", "change", "ci_low", "ci_high", "p_adjusted"])
    low, high = (test[end].where(test["p_adjusted"].notna()) for end in ("ci_low", "ci_high"))
    found = test.assign(ci_low=low, ci_high=high, shown=(low > 0) | (high < 0), matters=low > 0)
    return rows.assign(**dict(found.items()))


def _with_names(rows: pd.DataFrame) -> pd.DataFrame:
    names = rows["feature"].groupby(rows["together"]).transform(lambda s: _set_name(s.unique()))
    return rows.assign(name=names.reindex(rows.index).astype(object).fillna(rows["feature"]))


def by_fold(rows: pd.DataFrame) -> pd.DataFrame:
    """One model's importance, the greatest first, with a column for each fold that has a score.

    Columns that were shuffled together make one row.
    """
    table = _with_names(rows)
    table = table.groupby(["name", "fold"], sort=False)["importance"].first().unstack(sort=False)
    table = table.dropna(axis=1, how="all").fillna(0)
    return table.iloc[np.argsort(-table.mean(axis=1).to_numpy(), kind="stable")]


def _set_name(columns: np.ndarray) -> str:
    more = [f"{len(columns) - 2} more"] if len(columns) > 3 else columns[2:]
    return " + ".join([*columns[:2], *more])


def ranking(rows: pd.DataFrame) -> pd.DataFrame:
    """One model's columns: those that were shown to matter first, and then by their importance."""
    folds = by_fold(rows)
    tests = with_verdicts(_with_names(rows)).drop_duplicates("name").set_index("name")
    table = tests.loc[folds.index].assign(
        importance=folds.mean(axis=1), least=folds.min(axis=1), greatest=folds.max(axis=1)
    )
    return table.sort_values("matters", ascending=False, kind="stable")


def notable_peaks(rows: pd.DataFrame) -> pd.DataFrame:
    """Of one model: those that were shown to matter first."""
    rows = with_verdicts(rows).sort_values("matters", ascending=False, kind="stable")
    return rows[rows["matters"] | (rows["shift"] >= NOTABLE * rows["shift"].max())]


def changes(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of directions.csv for the same target and protocol: shown ones first, by size.

    Of two classes, the positive one says it all.
    """
    target, protocol = rows.iloc[0][["target", "protocol"]]
    found, kind = results.table("directions", target), results.kind(target)
    found = found[found["protocol"] == protocol]
    if kind.positive is not None:
        found = found[found["class"] == kind.classes[kind.positive]]
    found = with_verdicts(found).assign(gap=found["shape"] == "gap", size=found["change"].abs())
    return found.sort_values(["shown", "size"], ascending=False, kind="stable")


def of_main_class(results: Results, effects: pd.DataFrame) -> pd.DataFrame:
    """Each feature's rows of the class that the report names for it."""
    if effects.empty:
        return effects
    found = changes(results, effects)
    found = found[~found["gap"] & found["model"].isin(effects["model"])]
    return effects.merge(found.drop_duplicates("feature")[["feature", "class"]])
