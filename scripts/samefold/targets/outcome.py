"""A target's classes, and its rows of a predictions table as something to score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from samefold.core.errors import quoted
from samefold.metrics.panel import METRICS, Metric, Predictions


@dataclass(frozen=True, kw_only=True)
class Outcome:
    name: str
    classes: list[str]
    """As the user wrote them; in their order if the target is ordinal."""
    ordinal: bool
    positive: int | None
    """The positive class, if there are two classes."""

    @property
    def metrics(self) -> list[Metric]:
        """Those of the panel that apply."""
        traits = {
            "classes": True,
            "two classes": self.positive is not None,
            "ordered classes": self.ordinal,
        }
        return [metric for metric in METRICS.values() if traits.get(metric.needs)]

    def relevance(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The share of each feature's variance that lies between classes. It ranks as ANOVA's F."""
        centred = X - X.mean(axis=0, dtype=float)
        between = sum(centred[y == c].sum(axis=0) ** 2 / (y == c).sum() for c in np.unique(y))
        return between / np.where(np.ptp(X, axis=0) > 0, (centred**2).sum(axis=0), np.inf)

    def truth(self, rows: pd.DataFrame) -> np.ndarray:
        return pd.Index(self.classes).get_indexer(rows["y_true"])

    def proba(self, rows: pd.DataFrame) -> np.ndarray:
        return rows[[f"p_{label}" for label in self.classes]].to_numpy(dtype=float)

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        return Predictions(
            y=self.truth(rows),
            proba=self.proba(rows),
            decided=pd.Index(self.classes).get_indexer(rows["y_pred"]),
            weights=np.ones((1, len(rows))),
            positive=self.positive,
            folds=rows["fold"].to_numpy(),
        )

    def score(self, rows: pd.DataFrame, metric: str) -> float:
        """Pooled over the folds of each repeat, and averaged over repeats."""
        repeats = (self.predictions(own) for _, own in rows.groupby("repeat"))
        return float(np.mean([METRICS[metric](own)[0] for own in repeats]))

    def why_undefined(self, rows: pd.DataFrame) -> str:
        """The reason to give for a metric that has no value on these rows."""
        present = set(rows["y_true"])
        if absent := [label for label in self.classes if label not in present]:
            return f"Undefined: no test row has class {quoted(absent)}."
        return "Undefined: no test fold has two classes."


def with_groups(predictions: pd.DataFrame, splits: pd.DataFrame, target: str) -> pd.DataFrame:
    """Predictions, with what splits.csv says of each row and of its fold.

    That is its `group`, whether its fold's model has `seen` that group, and the `training_rows`
    and `training_groups` that the fold had, those for validation included.
    """
    own, fold = splits[(splits["target"] == target) & (splits["inner"] == 0)], ["protocol", "fold"]
    tested, trained = own[own["role"] == "test"], own[own["role"] != "test"]
    groups = trained.assign(code=clusters(trained)).groupby(fold, as_index=False)["code"]
    sizes = groups.agg(training_rows="size", training_groups="nunique")
    met = pd.MultiIndex.from_frame(trained[[*fold, "group"]].dropna())
    seen = pd.MultiIndex.from_frame(tested[[*fold, "group"]]).isin(met)
    about = tested[[*fold, "row", "group"]].assign(seen=seen).merge(sizes, on=fold)
    return predictions.merge(about, on=[*fold, "row"], how="left", validate="m:1")


def clusters(rows: pd.DataFrame) -> np.ndarray:
    """A number per row from 0, equal within a group. A row with no group is alone."""
    codes = pd.factorize(rows["group"], sort=True)[0]
    return np.unique(np.where(codes < 0, -1 - rows["row"], codes), return_inverse=True)[1]
