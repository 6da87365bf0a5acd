"""Opening a model of format 1, which is one pickle. core/renamed.py finds its moved modules."""

import io
import pickle
from types import SimpleNamespace
from typing import Any

import numpy as np

from samefold.preprocessing.numeric import Filling, NumericColumns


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
        if (module, name) == ("samefold.preprocessing.numeric", "NumericColumn"):
            return _NumericColumn
        return super().find_class(module, name)


def unpickled(content: bytes) -> Any:
    return _Unpickler(io.BytesIO(content)).load()
