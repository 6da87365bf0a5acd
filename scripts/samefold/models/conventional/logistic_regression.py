"""Multinomial logistic regression with an L2 penalty; for a number, ridge regression."""

from typing import Any

from sklearn.linear_model import LogisticRegression, Ridge

from samefold.models.spec import CLASS_WEIGHT, Form, Model, Range

MODEL = Model(
    name="logistic_regression",
    family="conventional",
    saves=("coef_", "intercept_", "classes_"),
    defaults={"C": 1.0, "class_weight": None, "max_iter": 2000},
    space={"C": Range(1e-3, 1e3, log=True), "class_weight": CLASS_WEIGHT},
    starts=({"C": 0.1}, {"C": 10.0}, {"C": 0.3, "class_weight": "balanced"}),
    forms={
        "regression": Form(
            space={"C": Range(1e-4, 1e2, log=True)},
            starts=({"C": 0.01}, {"C": 0.1}, {"C": 0.001}),
            called="ridge regression",
        )
    },
)


def build(params: dict[str, Any], seed: int, threads: int) -> LogisticRegression:
    return LogisticRegression(**params, l1_ratio=0.0, solver="lbfgs", tol=1e-4)


def build_regressor(params: dict[str, Any], seed: int, threads: int) -> Ridge:
    return Ridge(alpha=1 / params["C"], solver="cholesky")
