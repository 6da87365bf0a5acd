"""Decision trees on bootstrap samples, each split chosen among all of the tree's features."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from samefold.models.conventional.trees import Nodes, Trees, nodes_of
from samefold.models.spec import CLASS_WEIGHT, Form, Model, Range

MODEL = Model(
    name="bagged_trees",
    family="conventional",
    defaults={
        "n_estimators": 100,
        "max_samples": 1.0,
        "max_features": 1.0,
        "min_samples_leaf": 1,
        "max_depth": None,
        "class_weight": None,
    },
    space={
        "max_samples": Range(0.4, 1.0),
        "max_features": Range(0.4, 1.0),
        "min_samples_leaf": Range(1, 10, log=True),
        "class_weight": CLASS_WEIGHT,
    },
    starts=({"max_features": 0.6}, {"min_samples_leaf": 3, "class_weight": "balanced"}),
    forms={"regression": Form()},
)


def _built(bag: Any, tree: Any, params: dict[str, Any], seed: int, threads: int) -> Any:
    of_bag = {key: params[key] for key in ("n_estimators", "max_samples", "max_features")}
    of_tree = {key: value for key, value in params.items() if key not in of_bag}
    one = tree(**of_tree, max_features=None, min_samples_split=2)
    return bag(
        one, **of_bag, bootstrap=True, bootstrap_features=False, random_state=seed, n_jobs=threads
    )


build = partial(_built, BaggingClassifier, partial(DecisionTreeClassifier, criterion="gini"))
build_regressor = partial(_built, BaggingRegressor, DecisionTreeRegressor)


def stored(bag: Any) -> Trees:
    def in_full(tree: Any, features: np.ndarray) -> Nodes:
        """A tree knows only the features, and the classes, of its own sample."""
        nodes = nodes_of(tree)
        values = np.zeros((len(nodes.values), len(getattr(bag, "classes_", [0]))))
        values[:, np.array(getattr(tree, "classes_", [0]), int)] = nodes.values
        return nodes._replace(feature=features[np.maximum(nodes.feature, 0)], values=values)

    return Trees.of(map(in_full, bag.estimators_, bag.estimators_features_), "mean")
