"""Compare neural networks and conventional models on the same folds.

Public names load on first use, so `import samefold` imports neither torch nor pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from samefold import deep
    from samefold.errors import SamefoldError
    from samefold.estimators.fitted import load_model
    from samefold.estimators.network import TabularNetClassifier
    from samefold.reading.reader import read_table

__version__ = "0.1.0"
__all__ = ["SamefoldError", "TabularNetClassifier", "deep", "load_model", "read_table"]

_HOMES = {
    "SamefoldError": "samefold.errors",
    "TabularNetClassifier": "samefold.estimators.network",
    "load_model": "samefold.estimators.fitted",
    "read_table": "samefold.reading.reader",
}


def __getattr__(name: str) -> Any:
    if name == "deep":
        return import_module("samefold.deep")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'samefold' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
