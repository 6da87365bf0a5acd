"""All that differs between predicting classes and predicting a number.

A model's *outputs* are a (rows, width) array: the probabilities of the classes, or the number in
the user's units. Members and models are averaged as outputs, and a rule decides from them.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from samefold.core.settings import Deciding, Target
from samefold.targets.evidence import Evidence
from samefold.targets.metrics.panel import METRICS, Metric, Predictions, Trait

if TYPE_CHECKING:  # planning a study does without pandas
    import pandas as pd

    from samefold.core.findings import Finding
    from samefold.data.table import Table


class Coding(Protocol):
    """The target as one member learns it, and the way back to outputs."""

    @property
    def criterion(self) -> str:
        """The name of a network's loss."""

    def for_network(self, y: np.ndarray) -> np.ndarray: ...

    def from_network(self, raw: np.ndarray) -> np.ndarray: ...

    def for_estimator(self, y: np.ndarray) -> np.ndarray: ...

    def from_estimator(self, estimator: Any, X: np.ndarray) -> np.ndarray: ...


class DecisionRule(Protocol):
    """What is fitted on a model's inner predictions."""

    def calibrated(self, outputs: np.ndarray) -> np.ndarray: ...

    def decide(self, calibrated: np.ndarray) -> np.ndarray:
        """A prediction for each row, in the form of `Task.y`."""

    def sets(self, calibrated: np.ndarray) -> np.ndarray:
        """What should hold the truth: a mask of classes, or the two ends of an interval."""


def restored(stored: dict[str, Any]) -> dict[str, Any]:
    """A rule's fields, with the tuples that JSON made lists of."""
    return {key: tuple(v) if isinstance(v, list) else v for key, v in stored.items()}


@dataclass(frozen=True, kw_only=True)
class TargetKind(ABC):
    key: ClassVar[str]
    """As a config names it."""
    default_metric: ClassVar[str]
    band: ClassVar[str]
    """What one of its `bands` is called."""
    keys: ClassVar[tuple[str, ...]]
    """Those of a target's config that only this kind takes."""
    builder: ClassVar[str]
    """The function of a conventional model's file that builds its estimator."""
    estimator_type: ClassVar[str]
    unused_settings: ClassVar[frozenset[str]] = frozenset()
    """Models' settings that mean nothing for this kind."""

    name: str
    classes: list[str] = field(default_factory=list)
    """As the user wrote them; in their order if they have one. A number has none."""
    positive: int | None = None
    """The positive class, if there are two classes."""

    # From a table

    @classmethod
    @abstractmethod
    def labels(cls, table: Table, target: Target) -> tuple[np.ndarray, list[Finding]]:
        """Each row's label, or None for a row that takes no part."""

    @classmethod
    @abstractmethod
    def of(cls, labels: np.ndarray, table: Table, target: Target) -> Self:
        """The kind of a target whose rows have these labels. Refuses one that cannot be learned."""

    @classmethod
    @abstractmethod
    def traits_of(cls, target: Target) -> set[Trait]:
        """What a config alone says about the metrics that apply."""

    @abstractmethod
    def encoded(self, labels: np.ndarray, where: str) -> np.ndarray:
        """Labels as `Task.y` holds them. `where` names their table, for an error."""

    @abstractmethod
    def spelled(self, y: np.ndarray) -> np.ndarray:
        """`y` as the user would write it."""

    @abstractmethod
    def strata(self, y: np.ndarray) -> np.ndarray:
        """What a split of these rows balances. No other row has a say in it."""

    @abstractmethod
    def bands(self, study_y: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
        """A mask of `y` for each class, or for each range of the study's values."""

    # Fitting

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def coding(self, y: np.ndarray) -> Coding:
        """For a member with these training rows."""

    @abstractmethod
    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        """The outputs of a perfect model."""

    @abstractmethod
    def relevance(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The share of each feature's variance that goes with the target."""

    @abstractmethod
    def fit_rule(
        self, evidence: Evidence, deciding: Deciding, metric: str, seed: int
    ) -> DecisionRule: ...

    @abstractmethod
    def rule(self, stored: dict[str, Any]) -> DecisionRule: ...

    # The predictions table

    @abstractmethod
    def output_columns(self, outputs: np.ndarray) -> dict[str, np.ndarray]: ...

    @abstractmethod
    def decision_columns(self, outputs: np.ndarray, rule: DecisionRule) -> dict[str, np.ndarray]:
        """`y_pred`, the outputs, and the prediction set or interval."""

    @abstractmethod
    def predictions(self, rows: pd.DataFrame) -> Predictions: ...

    @property
    @abstractmethod
    def traits(self) -> set[Trait]: ...

    @property
    def metrics(self) -> list[Metric]:
        """Those of the panel that apply."""
        return [metric for metric in METRICS.values() if metric.is_for(self.name, self.traits)]

    def score(self, rows: pd.DataFrame, metric: str) -> float:
        """Pooled over the folds of each repeat, and averaged over repeats."""
        repeats = (self.predictions(repeat) for _, repeat in rows.groupby("repeat"))
        return float(np.mean([METRICS[metric](repeat)[0] for repeat in repeats]))

    def described(self) -> dict[str, Any]:
        """As JSON holds it. `kinds.kind_of` reads that."""
        return {"kind": self.key} | {key: v for key, v in vars(self).items() if key != "name"}
