"""A target of classes. `y` holds their numbers, and the outputs are their probabilities."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from samefold.core.errors import DivergedError, SamefoldError, quoted
from samefold.core.settings import Deciding, Target
from samefold.data.labels import label_key
from samefold.targets import labelling
from samefold.targets.decision import Rule, fit_rule
from samefold.targets.evidence import Evidence
from samefold.targets.kind import DecisionRule, TargetKind, restored
from samefold.targets.metrics.panel import Predictions, Trait

if TYPE_CHECKING:
    import pandas as pd

    from samefold.core.findings import Finding
    from samefold.data.table import Table


@dataclass(frozen=True)
class ClassCoding:
    """An estimator knows only the classes that training had, as 0, 1, 2..."""

    seen: np.ndarray
    n_classes: int
    criterion: ClassVar[str] = "cross_entropy"

    def for_network(self, y: np.ndarray) -> np.ndarray:
        return y

    def from_network(self, raw: np.ndarray) -> np.ndarray:
        return raw / raw.sum(axis=1, keepdims=True)

    def for_estimator(self, y: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.seen, y)

    def from_estimator(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        proba = np.zeros((len(X), self.n_classes))
        proba[:, self.seen] = self._probabilities(estimator, X)
        if not (np.isfinite(proba).all() and proba.any(axis=1).all()):
            raise DivergedError(f"{type(estimator).__name__} gave no valid probabilities.")
        return proba / proba.sum(axis=1, keepdims=True)

    def _probabilities(self, estimator: Any, X: np.ndarray) -> np.ndarray:
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(X)
        if not hasattr(estimator, "decision_function"):
            return np.eye(len(self.seen))[estimator.predict(X)]
        scores = estimator.decision_function(X)
        if scores.ndim == 1:
            scores = np.column_stack([np.zeros(len(X)), scores])
        powers = np.exp(scores - scores.max(axis=1, keepdims=True))
        return powers / powers.sum(axis=1, keepdims=True)


@dataclass(frozen=True, kw_only=True)
class Classes(TargetKind):
    key = "classification"
    default_metric = "macro_f1"
    band = "class"
    builder = "build"
    estimator_type = "classifier"
    keys = ("cut", "ordinal", "merge", "drop_classes", "mixed", "positive")

    ordinal: bool = False

    @classmethod
    def labels(cls, table: Table, target: Target) -> tuple[np.ndarray, list[Finding]]:
        return labelling.class_labels(table, target)

    @classmethod
    def of(cls, labels: np.ndarray, table: Table, target: Target) -> Self:
        classes = labelling.classes_of(labels, table, target)
        positive, ordinal = (
            labelling.positive_of(classes, target),
            bool(target.ordinal or target.cut),
        )
        return cls(name=target.name, classes=classes, positive=positive, ordinal=ordinal)

    @classmethod
    def traits_of(cls, target: Target) -> set[Trait]:
        return {"classes", "ordered classes"} if target.ordinal or target.cut else {"classes"}

    def encoded(self, labels: np.ndarray, where: str) -> np.ndarray:
        index = {label_key(label): c for c, label in enumerate(self.classes)}
        numbers = {label: index.get(label_key(label)) for label in set(labels) - {None}}
        if unknown := sorted(label for label, number in numbers.items() if number is None):
            raise SamefoldError(
                f"{where} has the classes {quoted(unknown)}, which the study's own table lacks. "
                "Correct them, or remove those rows."
            )
        return np.array([numbers.get(label, -1) for label in labels])

    def spelled(self, y: np.ndarray) -> np.ndarray:
        return np.array(self.classes, dtype=object)[y]

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y

    def bands(self, study_y: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
        return {label: y == c for c, label in enumerate(self.classes)}

    @property
    def width(self) -> int:
        return len(self.classes)

    def coding(self, y: np.ndarray) -> ClassCoding:
        return ClassCoding(np.unique(y), self.width)

    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        return np.eye(self.width)[y]

    def relevance(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """It ranks as ANOVA's F."""
        centred = X - X.mean(axis=0, dtype=float)
        between = sum(centred[y == c].sum(axis=0) ** 2 / (y == c).sum() for c in np.unique(y))
        return between / np.where(np.ptp(X, axis=0) > 0, (centred**2).sum(axis=0), np.inf)

    def fit_rule(self, evidence: Evidence, deciding: Deciding, metric: str, seed: int) -> Rule:
        return fit_rule(evidence, deciding, metric, self.positive, seed)

    def rule(self, stored: dict[str, Any]) -> Rule:
        return Rule(**restored(stored))

    def output_columns(self, outputs: np.ndarray) -> dict[str, np.ndarray]:
        return {f"p_{label}": outputs[:, c].round(6) for c, label in enumerate(self.classes)}

    def decision_columns(self, outputs: np.ndarray, rule: DecisionRule) -> dict[str, np.ndarray]:
        sets = rule.sets(outputs)
        return {
            "y_pred": self.spelled(rule.decide(outputs)),
            **{f"p_{label}": outputs[:, c] for c, label in enumerate(self.classes)},
            **{f"in_set_{label}": sets[:, c].astype(int) for c, label in enumerate(self.classes)},
        }

    def predictions(self, rows: pd.DataFrame) -> Predictions:
        numbers = {label: c for c, label in enumerate(self.classes)}
        y, decided = ([numbers[c] for c in rows[name].tolist()] for name in ("y_true", "y_pred"))
        return Predictions(
            y=np.array(y, dtype=int),
            proba=rows[[f"p_{label}" for label in self.classes]].to_numpy(dtype=float),
            decided=np.array(decided, dtype=int),
            weights=np.ones((1, len(rows))),
            positive=self.positive,
            folds=rows["fold"].to_numpy(),
        )

    @property
    def traits(self) -> set[Trait]:
        has: dict[Trait, bool] = {
            "classes": True,
            "two classes": self.positive is not None,
            "ordered classes": self.ordinal,
        }
        return {trait for trait in has if has[trait]}
