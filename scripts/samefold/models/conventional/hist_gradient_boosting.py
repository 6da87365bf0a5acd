"""scikit-learn's gradient-boosted trees."""

from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from samefold.models.conventional.trees import Nodes, Trees
from samefold.models.spec import CLASS_WEIGHT, Form, Model, Range

MODEL = Model(
    name="hist_gradient_boosting",
    family="conventional",
    defaults={
        "max_iter": 100,
        "learning_rate": 0.1,
        "max_leaf_nodes": 31,
        "min_samples_leaf": 20,
        "max_features": 1.0,
        "l2_regularization": 1e-3,
        "class_weight": None,
    },
    space={
        "max_iter": Range(50, 300, log=True),
        "learning_rate": Range(0.02, 0.3, log=True),
        "max_leaf_nodes": Range(4, 64, log=True),
        "min_samples_leaf": Range(2, 40, log=True),
        "max_features": Range(0.3, 1.0),
        "l2_regularization": Range(1e-3, 10.0, log=True),
        "class_weight": CLASS_WEIGHT,
    },
    starts=({"max_leaf_nodes": 12, "min_samples_leaf": 8, "max_features": 0.3},),
    forms={"regression": Form()},
)


def _built(estimator: Any, params: dict[str, Any], seed: int, threads: int) -> Any:
    # Its own early stopping would split the training rows without regard to their groups.
    return estimator(
        **params, max_depth=None, max_bins=255, early_stopping=False, random_state=seed
    )


build = partial(_built, HistGradientBoostingClassifier)
build_regressor = partial(_built, HistGradientBoostingRegressor)


def stored(booster: Any) -> Trees:
    def tree(nodes: np.ndarray) -> Nodes:
        left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int))
        feature, threshold = nodes["feature_idx"], nodes["num_threshold"]
        return Nodes(left, nodes["right"], feature, threshold, nodes["value"][:, None])

    trees = (tree(one.nodes) for of_round in booster._predictors for one in of_round)
    link = "softmax" if hasattr(booster, "classes_") else "sum"
    return Trees.of(trees, link, booster._baseline_prediction)
