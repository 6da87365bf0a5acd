"""The floor: always the commonest training class, with the class shares as probabilities."""

from typing import Any

from sklearn.dummy import DummyClassifier

from samefold.models.spec import Model

MODEL = Model(
    name="majority",
    family="conventional",
    learns=False,
)


def build(params: dict[str, Any], seed: int, threads: int) -> DummyClassifier:
    return DummyClassifier(strategy="prior")
