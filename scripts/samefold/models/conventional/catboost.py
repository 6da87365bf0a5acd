"""CatBoost's boosted oblivious trees, on the same encoded features as every other model."""

from functools import partial, partialmethod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from catboost import CatBoostClassifier, CatBoostRegressor

from samefold.models.conventional.boosters import of_catboost
from samefold.models.conventional.trees import Trees
from samefold.models.spec import CLASS_WEIGHT, Form, Model, Range

MODEL = Model(
    name="catboost",
    family="conventional",
    environment="catboost",
    extra="catboost",
    libraries=("catboost",),
    defaults={
        "iterations": 300,
        "learning_rate": 0.1,
        "depth": 6,
        "l2_leaf_reg": 3.0,
        "random_strength": 1.0,
        "class_weight": None,
    },
    space={
        "iterations": Range(100, 500, log=True),
        "learning_rate": Range(0.02, 0.3, log=True),
        "depth": Range(3, 8),
        "l2_leaf_reg": Range(0.3, 30.0, log=True),
        "random_strength": Range(0.1, 10.0, log=True),
        "class_weight": CLASS_WEIGHT,
    },
    starts=({"depth": 4}, {"depth": 7, "class_weight": "balanced"}),
    forms={"regression": Form()},
)


class Classifier(CatBoostClassifier):
    """CatBoost would predict on all the machine's cores, whatever it was fitted on."""

    predict_proba = partialmethod(CatBoostClassifier.predict_proba, thread_count=1)


class Regressor(CatBoostRegressor):
    predict = partialmethod(CatBoostRegressor.predict, thread_count=1)


def _built(estimator: Any, params: dict[str, Any], seed: int, threads: int) -> Any:
    params = dict(params)
    if params.pop("class_weight", None):
        params["auto_class_weights"] = "Balanced"
    return estimator(
        **params,
        boosting_type="Plain",
        grow_policy="SymmetricTree",
        border_count=254,
        random_seed=seed,
        thread_count=threads,
        verbose=False,
        allow_writing_files=False,
    )


build = partial(_built, Classifier)
build_regressor = partial(_built, Regressor)


def stored(estimator: Any) -> Trees:
    with TemporaryDirectory() as folder:  # CatBoost writes only to a file
        estimator.save_model(str(path := Path(folder, "model.cbm")))
        return of_catboost(path.read_bytes())
