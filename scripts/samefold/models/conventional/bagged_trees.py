"""Decision trees on bootstrap samples, each split chosen among all of the tree's features."""

from typing import Any

from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from samefold.models.spec import CLASS_WEIGHT, Model, Range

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
)


def build(params: dict[str, Any], seed: int, threads: int) -> BaggingClassifier:
    of_tree = {key: params[key] for key in ("min_samples_leaf", "max_depth", "class_weight")}
    of_bag = {key: value for key, value in params.items() if key not in of_tree}
    tree = DecisionTreeClassifier(
        **of_tree, criterion="gini", max_features=None, min_samples_split=2
    )
    return BaggingClassifier(
        tree, **of_bag, bootstrap=True, bootstrap_features=False, random_state=seed, n_jobs=threads
    )
