"""The pickles of formats 1 and 2, opened without running anything that they name.

No estimator is made from one. Each of its objects becomes a bag of fields, from which the model's
file takes the same arrays that it saves today.
"""

import io
from pathlib import PurePosixPath
from typing import Any

from samefold.core.unpickling import unpickled
from samefold.models.conventional.boosters import of_catboost, of_lightgbm, of_xgboost
from samefold.training.fitting.parts import File

_BOOSTERS = {"txt": of_lightgbm, "ubj": of_xgboost, "cbm": of_catboost}
_WRITTEN = {
    "sklearn": """dummy linear_model._logistic linear_model._ridge svm._classes tree._classes
        tree._tree ensemble._bagging ensemble._forest ensemble._hist_gradient_boosting.binning
        ensemble._hist_gradient_boosting.gradient_boosting _loss._loss _loss.link _loss.loss
        ensemble._hist_gradient_boosting.predictor neighbors._kd_tree metrics._dist_metrics
        preprocessing._label preprocessing._data impute._base""",
    "numpy.random": "_pcg64 _pickle bit_generator",
    "samefold.models": "conventional conventional.knn conventional.tabicl conventional.xgboost",
    "catboost": "core",
    "lightgbm": "basic sklearn",
    "xgboost": "core sklearn",
    "tabicl": "_sklearn.preprocessing",
}
_MODULES = {f"{top}.{name}" for top, names in _WRITTEN.items() for name in names.split()}
"""Whose classes the built-in models were made of. None of them is imported."""


class Fields:
    def __init__(self, *arguments: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})


def stand_in(module: str, name: str) -> Any:
    if (module, name) == ("pathlib", "PosixPath"):
        return PurePosixPath
    of_tabicl = (module, name) in [("random", "Random"), ("torch.torch_version", "TorchVersion")]
    return Fields if module in _MODULES or of_tabicl else None


def fields_of(file: File) -> Any:
    """Of format 2. A booster was in its library's format, and comes back as its trees."""
    if file.suffix in _BOOSTERS:
        return _BOOSTERS[file.suffix](file.content)
    return unpickled(io.BytesIO(file.content), stand_in)


def trees_if_boosted(name: str, old: Any) -> Any:
    """Format 1 had that same format inside the pickle."""
    match name:
        case "lightgbm":
            return of_lightgbm(old._Booster._handle.encode())
        case "xgboost":
            return of_xgboost(bytes(old._Booster.handle))
        case "catboost":
            return of_catboost(getattr(old, "__model"))
    return old
