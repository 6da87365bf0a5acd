"""A support vector machine.

Its probabilities are a softmax of the decision values: they rank well but are not calibrated.
scikit-learn's own calibration would split the training rows without regard to their groups.
"""

from typing import Any

from sklearn.svm import SVC

from samefold.models.spec import CLASS_WEIGHT, Model, Range

MODEL = Model(
    name="svm",
    family="conventional",
    defaults={"C": 1.0, "gamma": "scale", "kernel": "rbf", "class_weight": None},
    space={
        "C": Range(1e-1, 1e3, log=True),
        "gamma": Range(1e-4, 1e1, log=True),
        "class_weight": CLASS_WEIGHT,
    },
    starts=({"C": 5.0}, {"C": 50.0}, {"C": 5.0, "class_weight": "balanced"}),
)


def build(params: dict[str, Any], seed: int, threads: int) -> SVC:
    return SVC(**params, tol=1e-3, decision_function_shape="ovr")
