"""XGBoost's gradient-boosted trees."""

from typing import Any

from sklearn.utils.class_weight import compute_sample_weight
from xgboost import XGBClassifier, XGBRegressor

from samefold.models.conventional.boosters import of_xgboost
from samefold.models.conventional.trees import Trees
from samefold.models.spec import CLASS_WEIGHT, Form, Model, Range

MODEL = Model(
    name="xgboost",
    family="conventional",
    environment="boosting",
    extra="xgboost",
    libraries=("xgboost",),
    defaults={
        "n_estimators": 100,
        "learning_rate": 0.3,
        "max_depth": 6,
        "min_child_weight": 1.0,
        "subsample": 1.0,
        "colsample_bytree": 1.0,
        "reg_lambda": 1.0,
        "class_weight": None,
    },
    space={
        "n_estimators": Range(50, 400, log=True),
        "learning_rate": Range(0.02, 0.3, log=True),
        "max_depth": Range(2, 10),
        "min_child_weight": Range(0.1, 10.0, log=True),
        "subsample": Range(0.6, 1.0),
        "colsample_bytree": Range(0.3, 1.0),
        "reg_lambda": Range(1e-3, 10.0, log=True),
        "class_weight": CLASS_WEIGHT,
    },
    starts=({"learning_rate": 0.08, "subsample": 0.8, "colsample_bytree": 0.4},),
    forms={"regression": Form()},
)


class BalancedXGBClassifier(XGBClassifier):
    """XGBoost has no class weights for more than two classes, so weigh the rows."""

    def fit(self, X: Any, y: Any, **options: Any) -> Any:
        return super().fit(X, y, sample_weight=compute_sample_weight("balanced", y), **options)


def build(params: dict[str, Any], seed: int, threads: int) -> XGBClassifier:
    params = dict(params)
    classifier = BalancedXGBClassifier if params.pop("class_weight") else XGBClassifier
    return _built(classifier, params, seed, threads)


def build_regressor(params: dict[str, Any], seed: int, threads: int) -> XGBRegressor:
    return _built(XGBRegressor, params, seed, threads)


def _built(estimator: Any, params: dict[str, Any], seed: int, threads: int) -> Any:
    return estimator(
        **params,
        booster="gbtree",
        tree_method="hist",
        grow_policy="depthwise",
        max_bin=256,
        gamma=0.0,
        reg_alpha=0.0,
        random_state=seed,
        n_jobs=threads,
    )


def stored(estimator: Any) -> Trees:
    return of_xgboost(bytes(estimator.get_booster().save_raw("ubj")))
