"""A target's classes, and its rows of a predictions table as something to score."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from samefold.core.seeds import derive_seed
from samefold.metrics.panel import METRICS, Metric, Predictions
from samefold.metrics.resampling import resampled_weights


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
        return float(METRICS[metric](self.predictions(rows))[0])

    def resampled(self, rows: pd.DataFrame, draws: int, seed: int) -> Iterator[Predictions]:
        """One model's rows of one protocol, in chunks of draws. All models meet the same draws."""
        rng = np.random.default_rng(
            derive_seed(seed, "bootstrap", self.name, rows["protocol"].iloc[0])
        )
        predictions = self.predictions(rows)
        for weights in resampled_weights(clusters(rows), draws, rng):
            yield replace(predictions, weights=weights)


def with_groups(predictions: pd.DataFrame, splits: pd.DataFrame, target: str) -> pd.DataFrame:
    tested = splits[
        (splits["target"] == target) & (splits["role"] == "test") & (splits["inner"] == 0)
    ]
    keys = ["protocol", "fold", "row"]
    return predictions.merge(tested[[*keys, "group"]], on=keys, how="left", validate="m:1")


def clusters(rows: pd.DataFrame) -> np.ndarray:
    """A number per row, equal within a group. A row with no group is alone."""
    codes = pd.factorize(rows["group"])[0]
    return np.where(codes < 0, len(codes) + np.arange(len(codes)), codes)
