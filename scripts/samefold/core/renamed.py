"""The modules that the pickles of released versions name, and where their classes are now.

Python asks this finder only about a module that it cannot find, so plain `pickle.load` opens
a model or an estimator of those versions. tests/test_released.py opens one of every kind.
"""

from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

RENAMED = {
    f"samefold.{old}": f"samefold.{new}"
    for old, new in {
        "classifiers.maldi": "estimators.maldi",
        "classifiers.regressor": "estimators.regressor",
        "classifiers.tabular": "estimators.tabular",
        "data.task": "targets.task",
        "decisions.evidence": "targets.evidence",
        "decisions.rule": "targets.decision",
        "findings": "core.findings",
        "preprocessing.alignment": "folds.preprocessing.alignment",
        "preprocessing.categorical": "folds.preprocessing.categorical",
        "preprocessing.matrices": "folds.preprocessing.matrices",
        "preprocessing.numeric": "folds.preprocessing.numeric",
        "preprocessing.preprocessor": "folds.preprocessing.preprocessor",
        "preprocessing.spectra": "folds.preprocessing.spectrum_scaler",
        "preprocessing.spectrum_scaler": "folds.preprocessing.spectrum_scaler",
        "settings": "core.settings",
        "spectra.binned": "data.binned",
        "targets.classes": "targets.classification",
        "targets.numbers": "targets.regression",
    }.items()
}


class OldNames:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if any(f"{old}.".startswith(f"{name}.") for old in RENAMED):
            return ModuleSpec(name, self, is_package=name not in RENAMED)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if new := RENAMED.get(module.__name__):
            vars(module)["__getattr__"] = partial(getattr, import_module(new))
