"""Opening a model of format 1, which is one pickle. core/renamed.py finds its moved modules."""

import io
import pickle
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np

from samefold.folds.preprocessing.numeric import Filling, NumericColumns
from samefold.targets.classification import ClassCoding
from samefold.training.fitting.member import FAMILIES, Member


class _NumericColumn(NumericColumns):
    """Format 1 had an object for every column of numbers."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        old = SimpleNamespace(**state)
        fills = {key: np.array([value]) for key, value in old.fills.items()}
        super().__init__(
            names=[old.name],
            flagged=np.array([old.flagged]),
            filling=Filling(usual=np.array([old.fill]), by=old.fill_by, of_category=fills),
            log=old.rule.transform == "log1p",
            clip=old.rule.clip,
            quantiles=None if old.quantiles is None else old.quantiles[None],
            **{key: np.array([[state[key]]]) for key in ("low", "high", "centre", "spread")},
        )


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if name in ("FittedModel", "ConventionalMember", "NetworkMember"):
            return _Fields
        if (module, name) == ("samefold.preprocessing.numeric", "NumericColumn"):
            return _NumericColumn
        return super().find_class(module, name)


class _Fields(SimpleNamespace):
    pass


def parts(content: bytes) -> dict[str, Any]:
    """The fields of a `FittedModel` that the manifest does not give."""
    old = _Unpickler(io.BytesIO(content)).load()
    members = [(pre, _member(member, len(old.classes))) for pre, member in old.members]
    return {"whole": old.whole, "members": members, "evidence": old.evidence, "basis": old.basis}


def _member(old: _Fields, n_classes: int) -> Member:
    if hasattr(old, "classifier"):
        family, coding = import_module(FAMILIES["conventional"]), ClassCoding(old.seen, n_classes)
        return family.ConventionalMember(estimator=old.classifier, coding=coding)
    family = import_module(FAMILIES["network"])
    coding = ClassCoding(np.arange(n_classes), n_classes)
    return family.NetworkMember(network=old.network, built_from=(0, n_classes, {}), coding=coding)
