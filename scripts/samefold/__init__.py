"""Compare neural networks and conventional models on the same folds.

Public names load on first use, so `import samefold` imports neither torch nor pandas.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from samefold.core.renamed import OldNames

if TYPE_CHECKING:
    from samefold import deep as deep
    from samefold.analysis.outside import compare as compare
    from samefold.core.errors import SamefoldError as SamefoldError
    from samefold.data.spectra.prepare import prepare_spectrum as prepare_spectrum
    from samefold.data.spectra.spectrum_file import read_spectrum as read_spectrum
    from samefold.data.tables.table_file import read_table as read_table
    from samefold.estimators.maldi import (
        MaldiCNNClassifier as MaldiCNNClassifier,
        MaldiMLPClassifier as MaldiMLPClassifier,
        MaldiResNetClassifier as MaldiResNetClassifier,
        MaldiTransformerClassifier as MaldiTransformerClassifier,
    )
    from samefold.estimators.regressor import TabularNetRegressor as TabularNetRegressor
    from samefold.estimators.spectral import BaseSpectralClassifier as BaseSpectralClassifier
    from samefold.estimators.tabular import TabularNetClassifier as TabularNetClassifier
    from samefold.models.networks.spectral_cnn import SpectralCNN1D as SpectralCNN1D
    from samefold.models.networks.spectral_mlp import SpectralAttentionMLP as SpectralAttentionMLP
    from samefold.models.networks.spectral_resnet import (
        BasicBlock1D as BasicBlock1D,
        SpectralResNet1D as SpectralResNet1D,
    )
    from samefold.models.networks.spectral_transformer import (
        MultiHeadSelfAttention as MultiHeadSelfAttention,
        SpectralTransformer1D as SpectralTransformer1D,
        TransformerBlock as TransformerBlock,
    )
    from samefold.training.augment import SpectrumAugment as SpectrumAugment
    from samefold.training.fitting.fitted import load_model as load_model

__version__ = "0.2.0"

sys.meta_path.append(OldNames())

_HOMES = {
    "BaseSpectralClassifier": "estimators.spectral",
    "BasicBlock1D": "models.networks.spectral_resnet",
    "MaldiCNNClassifier": "estimators.maldi",
    "MaldiMLPClassifier": "estimators.maldi",
    "MaldiResNetClassifier": "estimators.maldi",
    "MaldiTransformerClassifier": "estimators.maldi",
    "MultiHeadSelfAttention": "models.networks.spectral_transformer",
    "SamefoldError": "core.errors",
    "SpectralAttentionMLP": "models.networks.spectral_mlp",
    "SpectralCNN1D": "models.networks.spectral_cnn",
    "SpectralResNet1D": "models.networks.spectral_resnet",
    "SpectralTransformer1D": "models.networks.spectral_transformer",
    "SpectrumAugment": "training.augment",
    "TabularNetClassifier": "estimators.tabular",
    "TabularNetRegressor": "estimators.regressor",
    "TransformerBlock": "models.networks.spectral_transformer",
    "compare": "analysis.outside",
    "load_model": "training.fitting.fitted",
    "prepare_spectrum": "data.spectra.prepare",
    "read_spectrum": "data.spectra.spectrum_file",
    "read_table": "data.tables.table_file",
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
