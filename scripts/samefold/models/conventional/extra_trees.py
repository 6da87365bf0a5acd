"""Extremely randomised trees: every tree sees all rows, and thresholds are drawn at random."""

from functools import partial
from typing import Any

from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from samefold.models.conventional.trees import of_forest
from samefold.models.spec import CLASS_WEIGHT, Choice, Form, Model, Range

MODEL = Model(
    name="extra_trees",
    family="conventional",
    defaults={
        "n_estimators": 300,
        "max_features": "sqrt",
        "min_samples_leaf": 1,
        "max_depth": None,
        "criterion": "gini",
        "class_weight": None,
    },
    space={
        "max_features": Range(0.03, 1.0, log=True),
        "min_samples_leaf": Range(1, 10, log=True),
        "criterion": Choice(("gini", "entropy")),
        "class_weight": CLASS_WEIGHT,
    },
    starts=(
        {"min_samples_leaf": 2, "max_features": 0.3},
        {"min_samples_leaf": 3, "criterion": "entropy"},
        {"class_weight": "balanced", "min_samples_leaf": 2},
    ),
    forms={
        "regression": Form(
            defaults={"max_features": 1.0},
            space={"min_samples_leaf": Range(1, 20, log=True)},
            starts=(
                {"min_samples_leaf": 2, "max_features": 0.3},
                {"min_samples_leaf": 5},
                {"min_samples_leaf": 10, "max_features": 0.5},
            ),
        )
    },
)


def _built(estimator: Any, params: dict[str, Any], seed: int, threads: int) -> Any:
    return estimator(
        **params, bootstrap=False, min_samples_split=2, random_state=seed, n_jobs=threads
    )


build = partial(_built, ExtraTreesClassifier)
build_regressor = partial(_built, ExtraTreesRegressor)
stored = of_forest
