"""Nearest neighbours in the preprocessed features."""

from collections.abc import Callable
from typing import Any

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from samefold.core.trust import Trust
from samefold.models.spec import Choice, Form, Model, Range

MODEL = Model(
    name="knn",
    family="conventional",
    keeps_rows=True,
    defaults={"n_neighbors": 5, "weights": "uniform", "p": 2},
    space={
        "n_neighbors": Range(1, 30, log=True),
        "weights": Choice(("uniform", "distance")),
        "p": Choice((1, 2)),
    },
    starts=({"n_neighbors": 10, "weights": "distance", "p": 1}, {"n_neighbors": 1}),
    forms={"regression": Form()},
)


class Few:
    """Asks for no more neighbours than there are training rows."""

    def fit(self: Any, X: Any, y: Any) -> Any:
        self.set_params(n_neighbors=min(self.n_neighbors, len(X)))
        return super().fit(X, y)  # type: ignore[misc]


class Neighbours(Few, KNeighborsClassifier):
    pass


class NeighboursMean(Few, KNeighborsRegressor):
    pass


def build(params: dict[str, Any], seed: int, threads: int) -> Neighbours:
    return Neighbours(**params, metric="minkowski", n_jobs=threads)


def build_regressor(params: dict[str, Any], seed: int, threads: int) -> NeighboursMean:
    return NeighboursMean(**params, metric="minkowski", n_jobs=threads)


def stored(fitted: Any) -> dict[str, Any]:
    settings = {name: getattr(fitted, name) for name in MODEL.defaults}
    return {"settings": settings, "X": fitted._fit_X, "y": fitted._y}


def restored(stored: dict[str, Any], build: Callable[..., Any], trust: Trust) -> Any:
    return build(stored["settings"]).fit(stored["X"], stored["y"])
