"""LightGBM's gradient-boosted trees."""

from functools import partial
from typing import Any

from lightgbm import LGBMClassifier, LGBMRegressor

from samefold.models.conventional.boosters import of_lightgbm
from samefold.models.conventional.trees import Trees
from samefold.models.spec import CLASS_WEIGHT, Choice, Form, Model, Range

MODEL = Model(
    name="lightgbm",
    family="conventional",
    environment="boosting",
    libraries=("lightgbm",),
    defaults={
        "n_estimators": 150,
        "learning_rate": 0.08,
        "num_leaves": 16,
        "min_child_samples": 4,
        "subsample": 1.0,
        "colsample_bytree": 0.4,
        "reg_lambda": 1.0,
        "extra_trees": True,
        "max_bin": 255,
        "class_weight": None,
    },
    space={
        "n_estimators": Range(50, 400, log=True),
        "learning_rate": Range(0.02, 0.3, log=True),
        "num_leaves": Range(4, 64, log=True),
        "min_child_samples": Range(2, 40, log=True),
        "subsample": Range(0.6, 1.0),
        "colsample_bytree": Range(0.3, 1.0),
        "reg_lambda": Range(1e-3, 10.0, log=True),
        "extra_trees": Choice((True, False)),
        "class_weight": CLASS_WEIGHT,
    },
    starts=(
        {"extra_trees": False, "num_leaves": 31, "min_child_samples": 20, "colsample_bytree": 0.8},
        {"extra_trees": False, "num_leaves": 12, "n_estimators": 100, "subsample": 0.8},
        {"class_weight": "balanced"},
    ),
    forms={"regression": Form()},
)


def _built(estimator: Any, params: dict[str, Any], seed: int, threads: int) -> Any:
    return estimator(
        **params,
        boosting_type="gbdt",
        max_depth=-1,
        min_child_weight=1e-3,
        reg_alpha=0.0,
        subsample_freq=1,  # without it, subsample has no effect
        deterministic=True,
        force_col_wise=True,  # else it times two layouts and keeps the faster
        verbose=-1,
        random_state=seed,
        n_jobs=threads,
    )


build = partial(_built, LGBMClassifier)
build_regressor = partial(_built, LGBMRegressor)


def stored(estimator: Any) -> Trees:
    return of_lightgbm(estimator.booster_.model_to_string().encode())
