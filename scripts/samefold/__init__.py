"""Compare neural networks and conventional models on the same folds.

Public names load on first use, so `import samefold` imports neither torch nor pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from samefold import deep as deep
    from samefold.errors import SamefoldError as SamefoldError
    from samefold.estimators.fitted import load_model as load_model
    from samefold.estimators.maldi import MaldiTransformerClassifier as MaldiTransformerClassifier
    from samefold.estimators.tabular import TabularNetClassifier as TabularNetClassifier
    from samefold.models.networks.spectral_transformer import (
        MultiHeadSelfAttention as MultiHeadSelfAttention,
        SpectralTransformer1D as SpectralTransformer1D,
        TransformerBlock as TransformerBlock,
    )
    from samefold.reading.reader import read_table as read_table
    from samefold.spectra.prepare import prepare_spectrum as prepare_spectrum
    from samefold.spectra.reader import read_spectrum as read_spectrum
    from samefold.training.augment import SpectrumAugment as SpectrumAugment

__version__ = "0.1.0"

_HOMES = {
    "MaldiTransformerClassifier": "estimators.maldi",
    "MultiHeadSelfAttention": "models.networks.spectral_transformer",
    "SamefoldError": "errors",
    "SpectralTransformer1D": "models.networks.spectral_transformer",
    "SpectrumAugment": "training.augment",
    "TabularNetClassifier": "estimators.tabular",
    "TransformerBlock": "models.networks.spectral_transformer",
    "load_model": "estimators.fitted",
    "prepare_spectrum": "spectra.prepare",
    "read_spectrum": "spectra.reader",
    "read_table": "reading.reader",
}
__all__ = ["deep", *_HOMES]


def __getattr__(name: str) -> Any:
    if name == "deep":
        return import_module("samefold.deep")
    if name in _HOMES:
        return getattr(import_module(f"samefold.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'samefold' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
