"""Fitting a scikit-learn classifier on one split."""

import io
import pickle
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy.special import softmax
from threadpoolctl import threadpool_limits

from samefold.core.errors import DivergedError, FitError, SamefoldError, suggestion
from samefold.fitting.member import Member, Request
from samefold.fitting.parts import File
from samefold.models.registry import builder, file_of
from samefold.models.spec import Model


@dataclass(frozen=True, kw_only=True)
class ConventionalMember(Member):
    classifier: Any
    seen: np.ndarray
    """The task's classes that training had. The classifier knows them as 0, 1, 2..."""
    n_classes: int

    def predict_proba(self, X: np.ndarray, device: str = "cpu") -> np.ndarray:
        proba = np.zeros((len(X), self.n_classes))
        proba[:, self.seen] = self._own_probabilities(X)
        if not (np.isfinite(proba).all() and proba.any(axis=1).all()):
            raise DivergedError(f"{type(self.classifier).__name__} gave no valid probabilities.")
        return proba / proba.sum(axis=1, keepdims=True)

    def _own_probabilities(self, X: np.ndarray) -> np.ndarray:
        if hasattr(self.classifier, "predict_proba"):
            return self.classifier.predict_proba(X)
        if hasattr(self.classifier, "decision_function"):
            scores = self.classifier.decision_function(X)
            if scores.ndim == 1:
                scores = np.column_stack([np.zeros(len(X)), scores])
            return softmax(scores, axis=1)
        return np.eye(len(self.seen))[self.classifier.predict(X)]

    def stored(self, model: Model) -> dict[str, Any]:
        if model.saved_as == "pickle":
            _Pickler(file := io.BytesIO(), model).dump(self.classifier)
            content = file.getvalue()
        else:
            content = file_of(model).to_bytes(self.classifier)
        estimator = File(model.saved_as, content)
        return {"estimator": estimator, "seen": self.seen, "n_classes": self.n_classes}


def restored(model: Model, stored: dict[str, Any]) -> ConventionalMember:
    file = stored["estimator"]
    if file.suffix == "pickle":
        classifier = _Unpickler(io.BytesIO(file.content), model).load()
    else:
        classifier = file_of(model).from_bytes(file.content)
    seen, n_classes = stored["seen"], stored["n_classes"]
    return ConventionalMember(classifier=classifier, seen=seen, n_classes=n_classes)


class _Pickler(pickle.Pickler):
    """Writes a class of the model's own file by its name alone, so that the file may move."""

    def __init__(self, file: io.BytesIO, model: Model) -> None:
        super().__init__(file, protocol=5)
        self.model = model

    def persistent_id(self, value: Any) -> str | None:
        is_own = isinstance(value, type) and value.__module__ == self.model.module
        return value.__name__ if is_own else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, model: Model) -> None:
        super().__init__(file)
        self.model = model

    def persistent_load(self, name: str) -> type:
        return getattr(file_of(self.model), name)


def fit(request: Request) -> ConventionalMember:
    model, params, data = request.model, request.params, request.data
    if model.takes_gpu:
        params = params | {"device": request.device}
    if model.import_path is None:
        classifier = builder(model)(params, request.seed, request.threads)
    else:
        classifier = _custom(model, model.import_path, params, request.seed)
    seen, y = np.unique(data.y, return_inverse=True)
    try:
        with threadpool_limits(request.threads):
            classifier.fit(data.X, y)
    except Exception as error:  # every library has its own classes for settings it refuses
        raise FitError(f"{model.name} could not be fitted with {params}: {error}") from error
    return ConventionalMember(classifier=classifier, seen=seen, n_classes=request.n_classes)


def _custom(model: Model, import_path: str, params: dict[str, Any], seed: int) -> Any:
    key = f"custom_models.{model.name}"
    try:
        kind = resolve_name(import_path)
    except (ImportError, AttributeError, ValueError) as error:
        raise SamefoldError(
            f"{key}.class: {import_path} cannot be imported ({error}). Give the full path of an "
            "installed class, such as sklearn.naive_bayes.GaussianNB."
        ) from None
    if not (isinstance(kind, type) and hasattr(kind, "fit") and hasattr(kind, "predict")):
        raise SamefoldError(f"{key}.class: {import_path} is not a class with fit and predict.")
    try:
        classifier = kind(**params)
    except TypeError as error:
        known = kind._get_param_names() if hasattr(kind, "_get_param_names") else list(params)
        hints = [suggestion(name, known) for name in params if name not in known]
        raise SamefoldError(f"{key}: {error}. {' '.join(hints)}") from None
    own = classifier.get_params() if hasattr(classifier, "get_params") else {}
    if "random_state" in own and "random_state" not in params:
        classifier.set_params(random_state=seed)
    return classifier
