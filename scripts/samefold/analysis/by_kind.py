"""What analysis does in one way for classes and in another for a number. Training needs none of it.

The `rows` of a method are one model's rows of a predictions table.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from samefold.core.errors import quoted
from samefold.targets.kind import TargetKind
from samefold.targets.metrics.panel import per_class

if TYPE_CHECKING:  # planning a study does without pandas
    import pandas as pd


@dataclass(frozen=True)
class Analysis(ABC):
    kind: TargetKind

    also_shown: ClassVar[tuple[str, ...]]
    """The metrics that a leaderboard has beside the primary one."""
    table: ClassVar[str]
    figures: ClassVar[tuple[str, ...]]
    """Those that only this kind has. The first shows where a model errs."""

    @abstractmethod
    def summary(self, y: np.ndarray) -> dict[str, Any]:
        """For provenance.json."""

    @abstractmethod
    def covered(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """For each row, whether its set or interval holds the truth (`coverage`), and its size."""

    @abstractmethod
    def row_scores(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """Scores whose mean is defined for any group of rows, however small."""

    @abstractmethod
    def breakdown(self, rows: pd.DataFrame, groups: np.ndarray) -> dict[str, Any]:
        """The columns of `table`."""

    @abstractmethod
    def why_undefined(self, rows: pd.DataFrame) -> str:
        """The note for a metric that has no value on these rows."""


class OfClasses(Analysis):
    also_shown = ("macro_f1", "balanced_accuracy", "mcc", "roc_auc")
    table = "per_class"
    figures = ("confusion", "roc", "precision_recall", "calibration", "decision_curve")

    def summary(self, y: np.ndarray) -> dict[str, Any]:
        classes, positive = self.kind.classes, self.kind.positive
        return {
            "positive": None if positive is None else classes[positive],
            "class_rows": np.bincount(y, minlength=len(classes)).tolist(),
        }

    def covered(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        sets = rows[[f"in_set_{label}" for label in self.kind.classes]].to_numpy()
        holds = sets[np.arange(len(sets)), self.kind.predictions(rows).y]
        return {"coverage": holds, "set_size": sets.sum(axis=1)}

    def row_scores(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        tested = self.kind.predictions(rows)
        of_truth = tested.proba[np.arange(len(rows)), tested.y].clip(np.finfo(float).eps)
        return {"accuracy": tested.predicted == tested.y, "log_loss": -np.log(of_truth)}

    def breakdown(self, rows: pd.DataFrame, groups: np.ndarray) -> dict[str, Any]:
        sizes = self.kind.predictions(rows.drop_duplicates("row")).support[0].astype(int)
        return {"class": self.kind.classes, "rows": sizes} | per_class(self.kind.predictions(rows))

    def why_undefined(self, rows: pd.DataFrame) -> str:
        present = set(rows["y_true"])
        if absent := [label for label in self.kind.classes if label not in present]:
            return f"Undefined: no test row has class {quoted(absent)}."
        return "Undefined: no test fold has two classes."


class OfNumbers(Analysis):
    also_shown = ("rmse", "r2", "mae", "spearman", "ccc")
    table = "within_between"
    figures = ("predicted_vs_observed", "residuals", "bland_altman")

    def summary(self, y: np.ndarray) -> dict[str, Any]:
        return {"quantiles": np.quantile(y, [0, 0.5, 1]).tolist()}

    def covered(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        y, low, high = rows[["y_true", "y_low", "y_high"]].to_numpy(dtype=float).T
        return {"coverage": (low <= y) & (y <= high), "width": high - low}

    def row_scores(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        errors = self.kind.predictions(rows).errors
        return {"mae": np.abs(errors), "mean_error": errors}

    def breakdown(self, rows: pd.DataFrame, groups: np.ndarray) -> dict[str, Any]:
        """R² of the groups' means, and of the rows about those means.

        Weighted by the two shares of the target's variance, they add up to the pooled R².
        """
        tested, sizes = self.kind.predictions(rows), np.bincount(groups)
        truth, errors = tested.y - tested.y.mean(), tested.errors
        means = [(np.bincount(groups, v) / sizes)[groups] for v in (truth, errors)]
        parts = {"between": means, "within": [truth - means[0], errors - means[1]]}
        total, columns = (truth**2).sum(), {}
        for name, (spread, missed) in parts.items():
            varies = (variance := (spread**2).sum()) > 1e-12 * total
            columns[f"share_{name}"] = [variance / total if total else np.nan]
            columns[f"r2_{name}"] = [1 - (missed**2).sum() / variance if varies else np.nan]
        return columns if rows["group"].notna().any() else {name: [] for name in columns}

    def why_undefined(self, rows: pd.DataFrame) -> str:
        return "Undefined: the observed or the predicted values do not vary."


ANALYSES: dict[str, type[Analysis]] = {"classification": OfClasses, "regression": OfNumbers}


def analysed(kind: TargetKind) -> Analysis:
    return ANALYSES[kind.key](kind)
