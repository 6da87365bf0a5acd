"""One model fitted on one split, whatever its family."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from importlib import import_module
from itertools import groupby
from typing import Any

import numpy as np

from samefold.folds.preprocessing.matrices import Matrices
from samefold.models.spec import Model
from samefold.targets.kind import Coding, TargetKind

FAMILIES = {
    "network": "samefold.training.fitting.network_member",
    "conventional": "samefold.training.fitting.conventional_member",
}
"""The module with each family's `fit_many` and `restored`. Only the one in use is imported."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """One fit: a model with its settings, on one split."""

    model: Model
    params: dict[str, Any]
    data: Matrices
    kind: TargetKind
    seed: int
    device: str
    threads: int
    patience: int
    stopping_metric: str
    precision: str = "auto"
    report: Callable[[int, float], None] | None = None


@dataclass(frozen=True, kw_only=True)
class Member:
    coding: Coding
    history: list[dict[str, float]] = field(default_factory=list)
    best_epoch: int | None = None
    last_epoch: int = 0
    """The last that went into a network's weights: the best, unless they are an average."""
    diverged: bool = False
    precision: str | None = None

    def outputs(self, X: np.ndarray, device: str = "cpu") -> np.ndarray:
        """In float64. There is a column for every class, also those that training lacked."""
        raise NotImplementedError

    def stored(self, model: Model) -> dict[str, Any]:
        """As data, arrays and files, from which its family's `restored` makes it again."""
        raise NotImplementedError


def fit_many(requests: Iterable[Request]) -> Iterator[Member]:
    """The one way to fit: a member for each request, in their order.

    Neighbours that differ only in their rows and seeds train as one stack, if their network can.
    Any other member is fitted when it is asked for.
    """
    for _, alike in groupby(requests, lambda request: vars(request) | {"data": None, "seed": None}):
        together = list(alike)
        yield from import_module(FAMILIES[together[0].model.family]).fit_many(together)
