"""Extremely randomised trees: every tree sees all rows, and thresholds are drawn at random."""

from typing import Any

from sklearn.ensemble import ExtraTreesClassifier

from samefold.models.spec import CLASS_WEIGHT, Choice, Model, Range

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
)


def build(params: dict[str, Any], seed: int, threads: int) -> ExtraTreesClassifier:
    return ExtraTreesClassifier(
        **params, bootstrap=False, min_samples_split=2, random_state=seed, n_jobs=threads
    )
