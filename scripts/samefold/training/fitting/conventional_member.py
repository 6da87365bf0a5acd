"""Fitting a scikit-learn estimator on one split."""

import io
import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from threadpoolctl import threadpool_limits

from samefold.core.errors import FitError, SamefoldError, suggestion
from samefold.core.trust import Trust, UntrustedError, is_trusted
from samefold.models.conventional.trees import Trees
from samefold.models.registry import configured, file_of
from samefold.models.spec import Model
from samefold.targets.kind import Coding, TargetKind
from samefold.training.fitting import older
from samefold.training.fitting.member import Member, Request
from samefold.training.fitting.parts import File


@dataclass(frozen=True, kw_only=True)
class ConventionalMember(Member):
    estimator: Any
    read_from: Any = None
    """Its data, if it came from a file."""

    def outputs(self, X: np.ndarray, device: str = "cpu") -> np.ndarray:
        return self.coding.from_estimator(self.estimator, X)

    def stored(self, model: Model) -> dict[str, Any]:
        if self.read_from or not is_pickled(model):
            return {"estimator": self.read_from or as_data(model, self.estimator)}
        _Pickler(file := io.BytesIO(), model).dump(self.estimator)
        return {"estimator": File("pickle", file.getvalue())}


def is_pickled(model: Model) -> bool:
    """Whether it is a user's own, which does not say what it has learned."""
    return not (model.saves or (model.module and hasattr(file_of(model), "stored")))


def require_trusted(model: Model, trust: Trust) -> None:
    if not is_trusted(name := model.import_path or model.name, trust):
        raise UntrustedError(
            f"{name} is a user's own class, saved as a pickle, which can run code."
        )


def as_data(model: Model, estimator: Any) -> Any:
    """`estimator` may be the fields of an old pickle."""
    if isinstance(estimator, Trees):
        return estimator
    if model.saves:
        learned = (name for name in model.saves if hasattr(estimator, name))
        return {name: np.asarray(getattr(estimator, name)) for name in learned}
    return file_of(model).stored(estimator)


def restored(
    model: Model, kind: TargetKind, stored: dict[str, Any], trust: Trust
) -> ConventionalMember:
    data, coding = stored["estimator"], stored["coding"]
    if isinstance(data, File) and data.suffix == "pickle" and is_pickled(model):
        require_trusted(model, trust)
        estimator = _Unpickler(io.BytesIO(data.content), model).load()
        return ConventionalMember(estimator=estimator, coding=coding)
    if isinstance(data, File):
        data = as_data(model, older.fields_of(data))
    return from_data(model, kind, data, coding, trust)


def from_data(
    model: Model, kind: TargetKind, data: Any, coding: Coding, trust: Trust
) -> ConventionalMember:
    def build(settings: dict[str, Any], seed: int = 0) -> Any:
        defaults = configured(model.name, {}, kind=type(kind)).defaults
        return getattr(file_of(model), kind.builder)({**defaults, **settings}, seed, 1)

    if isinstance(data, Trees):
        estimator = data
    elif model.saves:
        estimator = build({})
        vars(estimator).update({name: data[name] for name in model.saves if name in data})
    else:
        estimator = file_of(model).restored(data, build, trust)
    return ConventionalMember(estimator=estimator, read_from=data, coding=coding)


class _Pickler(pickle.Pickler):
    """Writes a class of the model's own file by its name alone, so that the file may move."""

    def __init__(self, file: io.BytesIO, model: Model) -> None:
        super().__init__(file, protocol=5)
        self.model = model

    def persistent_id(self, value: Any) -> str | None:
        is_of_file = isinstance(value, type) and value.__module__ == self.model.module
        return value.__name__ if is_of_file else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, model: Model) -> None:
        super().__init__(file)
        self.model = model

    def persistent_load(self, name: str) -> type:
        return getattr(file_of(self.model), name)


def fit_many(requests: Sequence[Request]) -> Iterator[ConventionalMember]:
    return map(_fit, requests)


def _fit(request: Request) -> ConventionalMember:
    model, params, data = request.model, request.params, request.data
    if model.takes_gpu:
        params = params | {"device": request.device}
    if model.import_path is None:
        estimator = getattr(file_of(model), request.kind.builder)(
            params, request.seed, request.threads
        )
    else:
        estimator = _custom(model, model.import_path, params, request)
    coding = request.kind.coding(data.y)
    try:
        with threadpool_limits(request.threads):
            estimator.fit(data.X, coding.for_estimator(data.y))
    except Exception as error:  # every library has its own classes for settings it refuses
        raise FitError(f"{model.name} could not be fitted with {params}: {error}") from error
    return ConventionalMember(estimator=estimator, coding=coding)


def _custom(model: Model, import_path: str, params: dict[str, Any], request: Request) -> Any:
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
        estimator = kind(**params)
    except TypeError as error:
        known = kind._get_param_names() if hasattr(kind, "_get_param_names") else list(params)
        hints = [suggestion(name, known) for name in params if name not in known]
        raise SamefoldError(f"{key}: {error}. {' '.join(hints)}") from None
    needed = request.kind.estimator_type
    tags = get_tags(estimator) if isinstance(estimator, BaseEstimator) else None
    if tags and tags.estimator_type not in (needed, None):
        raise SamefoldError(
            f"{key}.class: {import_path} is a {tags.estimator_type}, and the target "
            f"{request.kind.name} needs a {needed}."
        )
    settable = estimator.get_params() if hasattr(estimator, "get_params") else {}
    if "random_state" in settable and "random_state" not in params:
        estimator.set_params(random_state=request.seed)
    return estimator
