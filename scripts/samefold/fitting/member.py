"""One model fitted on one split, whatever its family."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

from samefold.models.spec import Model
from samefold.preprocessing.matrices import Matrices

FAMILIES = {
    "network": "samefold.fitting.network_member",
    "conventional": "samefold.fitting.conventional_member",
}
"""The module with each family's `fit`. Only the one in use is imported, or depended on."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """What a fit needs besides the model's own settings."""

    n_classes: int
    positive: int | None
    seed: int
    device: str
    threads: int
    patience: int
    stopping_metric: str
    precision: str = "auto"
    report: Callable[[int, float], None] | None = None


@dataclass(frozen=True, kw_only=True)
class Member:
    history: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int | None = None
    diverged: bool = False
    precision: str | None = None

    def predict_proba(self, X: np.ndarray, device: str = "cpu") -> np.ndarray:
        """A float64 column for every class of the task, also those that training lacked."""
        raise NotImplementedError


def fit_member(model: Model, params: dict[str, Any], data: Matrices, context: Context) -> Member:
    return import_module(FAMILIES[model.family]).fit(model, params, data, context)
