"""The tables of what drives a model, summed up alike for the figures and the report."""

import numpy as np
import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.verdicts import beat_chance

TOP = 5
"""Stability is the number of folds in which a column is among this many."""
NOTABLE = 0.15
"""An effect or a peak under this share of the largest is not put into words."""
ROUNDING = 1e-6
"""Of the outputs' range. A network's predictions differ by less from one batch to another."""
OTHERS = "All other columns"


def models_of(results: Results, rows: pd.DataFrame) -> list[str]:
    return [model for model in results.models if model in set(rows["model"])]


def subjects(results: Results, rows: pd.DataFrame) -> list[str]:
    """The models to speak of: those that were explained, or else the best of those measured."""
    target, protocol = rows.iloc[0][["target", "protocol"]]
    explained = results.study.explain.models if results.study.explain else None
    measured, scores = models_of(results, rows), results.scores(target)
    values = scores[scores["protocol"] == protocol].set_index("model")["value"][measured]
    best = (results.metric_of(target).sign * values).fillna(-np.inf).idxmax()
    return [model for model in explained or [] if model in measured] or [best]


def unproven(results: Results, rows: pd.DataFrame) -> list[str]:
    """The models of these rows that were tested against chance, and not shown to beat it."""
    tested = results.table("chance").merge(rows[["target", "protocol", "model"]].drop_duplicates())
    return models_of(results, tested[~beat_chance(tested)])


def negligible(results: Results, target: str) -> float:
    """A change of a prediction that is no more than this may be rounding."""
    return ROUNDING * np.ptp(results.study.targets[target].quantiles or [0, 1])


def by_fold(rows: pd.DataFrame) -> pd.DataFrame:
    """One model's importance, the greatest first, with a column for each fold that has a score.

    Columns that were shuffled together make one row.
    """
    names = rows["feature"].groupby(rows["together"]).transform(lambda s: _set_name(s.unique()))
    table = rows.assign(name=names.reindex(rows.index).astype(object).fillna(rows["feature"]))
    table = table.groupby(["name", "fold"], sort=False)["importance"].first().unstack(sort=False)
    table = table.dropna(axis=1, how="all").fillna(0)
    return table.iloc[np.argsort(-table.mean(axis=1).to_numpy(), kind="stable")]


def _set_name(columns: np.ndarray) -> str:
    more = [f"{len(columns) - 2} more"] if len(columns) > 3 else columns[2:]
    return " + ".join([*columns[:2], *more])


def ranking(folds: pd.DataFrame) -> pd.DataFrame:
    """From `by_fold`. A tie takes its worst rank, so that columns of no use never lead."""
    ranks = folds.rank(ascending=False, method="max")
    return pd.DataFrame(
        {
            "importance": folds.mean(axis=1),
            "least": folds.min(axis=1),
            "greatest": folds.max(axis=1),
            "leading": ((ranks <= top_of(folds)) & (folds > 0)).sum(axis=1),
        }
    )


def top_of(folds: pd.DataFrame) -> int:
    return max(1, min(TOP, len(folds) // 2))


def agreement(folds: pd.DataFrame) -> float:
    """The mean of Spearman's correlation between two folds' rankings. NaN if there are not two."""
    pairs = folds.corr("spearman").to_numpy()[np.triu_indices(folds.shape[1], 1)]
    return pd.Series(pairs, dtype=float).mean()


def notable_peaks(rows: pd.DataFrame) -> pd.DataFrame:
    """Of one model."""
    return rows[rows["shift"] >= NOTABLE * rows["shift"].max()]


def changes(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of directions.csv for the same target and protocol: clear ones first, by size.

    Of two classes, the positive one says it all.
    """
    target, protocol = rows.iloc[0][["target", "protocol"]]
    found, kind = results.table("directions", target), results.kind(target)
    found = found[found["protocol"] == protocol]
    if kind.positive is not None:
        found = found[found["class"] == kind.classes[kind.positive]]
    clear = (found["ci_low"] > 0) | (found["ci_high"] < 0)
    found = found.assign(gap=found["shape"] == "gap", size=found["change"].abs(), clear=clear)
    return found.sort_values(["clear", "size"], ascending=False, kind="stable")


def of_main_class(results: Results, effects: pd.DataFrame) -> pd.DataFrame:
    """Each feature's rows of the class that the report names for it."""
    if effects.empty:
        return effects
    found = changes(results, effects)
    found = found[~found["gap"] & found["model"].isin(effects["model"])]
    return effects.merge(found.drop_duplicates("feature")[["feature", "class"]])
