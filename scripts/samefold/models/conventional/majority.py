"""The floor: the commonest training class, with the class shares as probabilities; or the mean."""

from typing import Any

from sklearn.dummy import DummyClassifier, DummyRegressor

from samefold.models.spec import Form, Model

MODEL = Model(
    name="majority",
    family="conventional",
    learns=False,
    forms={"regression": Form(called="mean baseline")},
)


def build(params: dict[str, Any], seed: int, threads: int) -> DummyClassifier:
    return DummyClassifier(strategy="prior")


def build_regressor(params: dict[str, Any], seed: int, threads: int) -> DummyRegressor:
    return DummyRegressor(strategy="mean")
