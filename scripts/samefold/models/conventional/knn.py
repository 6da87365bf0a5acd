"""Nearest neighbours in the preprocessed features."""

from typing import Any

from sklearn.neighbors import KNeighborsClassifier

from samefold.models.spec import Choice, Model, Range

MODEL = Model(
    name="knn",
    family="conventional",
    defaults={"n_neighbors": 5, "weights": "uniform", "p": 2},
    space={
        "n_neighbors": Range(1, 30, log=True),
        "weights": Choice(("uniform", "distance")),
        "p": Choice((1, 2)),
    },
    starts=({"n_neighbors": 10, "weights": "distance", "p": 1}, {"n_neighbors": 1}),
)


class Neighbours(KNeighborsClassifier):
    """Asks for no more neighbours than there are training rows."""

    def fit(self, X: Any, y: Any) -> Any:
        self.set_params(n_neighbors=min(self.n_neighbors, len(X)))
        return super().fit(X, y)


def build(params: dict[str, Any], seed: int, threads: int) -> Neighbours:
    return Neighbours(**params, metric="minkowski", n_jobs=threads)
