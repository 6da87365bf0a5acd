"""A support vector machine.

Its probabilities are a softmax of the decision values: they rank well but are not calibrated.
scikit-learn's own calibration would split the training rows without regard to their groups.
"""

from typing import Any

from sklearn.svm import SVC, SVR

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
