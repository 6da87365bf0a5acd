"""The modules that version 1's pickles name, and where their classes are now.

Python asks this finder only about a module that it cannot find, so plain `pickle.load` opens
a model or a classifier of that version. tests/test_released.py opens one of every kind.
"""

from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

RENAMED = {
    "samefold.findings": "samefold.core.findings",
    "samefold.data.task": "samefold.targets.task",
    "samefold.decisions.evidence": "samefold.targets.evidence",
    "samefold.decisions.rule": "samefold.targets.decision",
    "samefold.estimators.maldi": "samefold.classifiers.maldi",
    "samefold.estimators.tabular": "samefold.classifiers.tabular",
    "samefold.preprocessing.spectra": "samefold.preprocessing.spectrum_scaler",
    "samefold.spectra.binned": "samefold.data.binned",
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
