"""The floor: the commonest training class, with the class shares as probabilities; or the mean."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from samefold.models.conventional.trees import Nodes, Trees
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


def stored(floor: Any) -> Trees:
    """As a tree that is one leaf."""
    values = floor.class_prior_ if hasattr(floor, "class_prior_") else floor.constant_
    none = np.array([-1])
    return Trees.of([Nodes(none, none, none, none, np.reshape(values, (1, -1)))], "mean")
