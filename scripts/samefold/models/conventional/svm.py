"""A support vector machine.

Its probabilities are a softmax of the decision values: they rank well but are not calibrated.
scikit-learn's own calibration would split the training rows without regard to their groups.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.svm import SVC, SVR

from samefold.core.trust import Trust
from samefold.models.spec import CLASS_WEIGHT, Form, Model, Range

MODEL = Model(
    name="svm",
    family="conventional",
    keeps_rows=True,
    defaults={"C": 1.0, "gamma": "scale", "kernel": "rbf", "class_weight": None},
    space={
        "C": Range(1e-1, 1e3, log=True),
        "gamma": Range(1e-4, 1e1, log=True),
        "class_weight": CLASS_WEIGHT,
    },
    starts=({"C": 5.0}, {"C": 50.0}, {"C": 5.0, "class_weight": "balanced"}),
    forms={
        "regression": Form(
            space={"C": Range(0.05, 30.0, log=True), "gamma": Range(1e-4, 1.0, log=True)},
            starts=({"C": 0.3}, {"C": 5.0}),
        )
    },
)


def build(params: dict[str, Any], seed: int, threads: int) -> SVC:
    return SVC(**params, tol=1e-3, decision_function_shape="ovr")


def build_regressor(params: dict[str, Any], seed: int, threads: int) -> SVR:
    return SVR(**params, tol=1e-3, epsilon=0.1)  # in standard deviations of the target


def stored(fitted: Any) -> dict[str, Any]:
    return {
        "settings": {"kernel": fitted.kernel, "gamma": float(fitted._gamma)},
        "vectors": fitted.support_vectors_,
        "per_class": fitted._n_support,
        "weights": fitted._dual_coef_,
        "intercepts": fitted._intercept_,
    }


def restored(stored: dict[str, Any], build: Callable[..., Any], trust: Trust) -> Any:
    """They take the places of those of a fit to a row for each class. libsvm checks no shape."""
    svm, (count, features) = build(stored["settings"]), stored["vectors"].shape
    per_class, (classes,) = stored["per_class"].astype(np.int32), stored["per_class"].shape
    shapes = stored["weights"].shape, stored["intercepts"].shape
    counted = per_class.min() >= 0 and per_class.sum() == count
    if (
        shapes != ((classes - 1, count), (classes * (classes - 1) // 2,))
        or not (counted if isinstance(svm, SVC) else classes == 2)
        or features * classes > 10**7 + 2 * stored["vectors"].size
        or svm.kernel == "precomputed"
    ):
        raise ValueError("its support vectors and their weights do not match")
    svm.fit(np.eye(classes, features), np.arange(classes))
    svm.support_, svm._n_support = np.arange(count, dtype=np.int32), per_class
    svm.support_vectors_, svm._dual_coef_, svm._intercept_ = (
        np.ascontiguousarray(stored[name], float) for name in ("vectors", "weights", "intercepts")
    )
    return svm
