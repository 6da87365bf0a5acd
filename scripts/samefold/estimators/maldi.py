"""The four networks for spectra as scikit-learn classifiers, with MaldiDeepKit's parameters.

Each network's parameters are a class of their own, which puts them first among the arguments.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, cast

import numpy as np
import torch
from torch import nn

from samefold.estimators.network import raw_outputs
from samefold.estimators.spectral import BaseSpectralClassifier
from samefold.models.networks.spectral_cnn import SpectralCNN1D
from samefold.models.networks.spectral_mlp import SpectralAttentionMLP
from samefold.models.networks.spectral_resnet import SpectralResNet1D
from samefold.models.networks.spectral_transformer import SpectralTransformer1D

KERNEL_DA = 21
"""What the default kernel spans: seven bins of 3 Da."""


@dataclass(eq=False, repr=False)
class _Architecture:
    input_dim: int | None = None
    n_classes: int = 2


def _built(network: Any, architecture: type[_Architecture], of: Any) -> nn.Module:
    given = {field.name: getattr(of, field.name) for field in fields(architecture)}
    return network(**given | {"input_dim": of.input_dim_, "n_classes": of.n_classes_})


def _odd_kernel(bin_width: float) -> int:
    return max(3, round(KERNEL_DA / bin_width) | 1)


@dataclass(eq=False, repr=False)
class _Transformer(_Architecture):
    patch_size: int = 4
    embed_dim: int = 64
    depth: int = 6
    num_heads: int = 4
    mlp_ratio: int = 4
    dropout: float = 0.1
    attention_dropout: float = 0.0
    drop_path_rate: float = 0.1
    layerscale_init: float | None = 1e-4
    pool: str = "mean"
    head_dim: int = 128


@dataclass(eq=False, repr=False)
class MaldiTransformerClassifier(BaseSpectralClassifier, _Transformer):
    """A 1-D vision transformer for binned MALDI-TOF spectra.

    `patch_size` to `head_dim` are those of `SpectralTransformer1D`, and the other parameters those
    of `BaseSpectralClassifier`. The defaults do not rescale: for spectra that sum to 1, set
    `standardize`.

    Examples
    --------
    >>> X, y = np.random.default_rng(0).random((40, 100)), np.arange(40) % 2
    >>> small = MaldiTransformerClassifier(patch_size=25, depth=1, epochs=2, standardize=True)
    >>> small.fit(X, y, groups=np.arange(40) // 4).predict_proba(X).shape
    (40, 2)
    """

    learning_rate: float = 3e-4
    weight_decay: float = 0.05
    _: KW_ONLY
    grad_clip_norm: float | None = 1.0
    warmup_epochs: int = 5

    def _build_model(self) -> nn.Module:
        return _built(SpectralTransformer1D, _Transformer, self)


@dataclass(eq=False, repr=False)
class _MLP(_Architecture):
    hidden_dim: int = 512
    head_dims: Sequence[int] = (256, 128)
    use_attention: bool = True
    dropout_high: float = 0.3
    dropout_low: float = 0.2


@dataclass(eq=False, repr=False)
class MaldiMLPClassifier(BaseSpectralClassifier, _MLP):
    """A dense network with a gate on its first layer, for binned MALDI-TOF spectra.

    `hidden_dim` to `dropout_low` are those of `SpectralAttentionMLP`, and the other parameters
    those of `BaseSpectralClassifier`.

    Examples
    --------
    >>> X, y = np.random.default_rng(0).random((40, 100)), np.arange(40) % 2
    >>> MaldiMLPClassifier(hidden_dim=16, epochs=2).fit(X, y).get_attention_weights(X[:3]).shape
    (3, 16)
    """

    def get_attention_weights(self, X: Any) -> np.ndarray:
        """(spectra, hidden_dim) gates. They belong to the first layer's units, not to masses."""
        if not self.use_attention:
            raise RuntimeError("With use_attention=False there are no attention weights.")
        return self._gates(self._new_rows(X))

    @property
    def attention_weights_(self) -> np.ndarray | None:
        """Those of the spectra last predicted; after `fit`, of the validation rows."""
        gates = cast(SpectralAttentionMLP, self.network_).last_attention
        return None if gates is None else gates.numpy()

    def _logits(self, X: np.ndarray, network: nn.Module | None = None) -> np.ndarray:
        if network is None and self.network_.attn is not None:  # a copy of it does the predicting
            self.network_.last_attention = torch.from_numpy(self._gates(X))
        return super()._logits(X, network)

    def _gates(self, X: np.ndarray) -> np.ndarray:
        gate = nn.Sequential(*map(self.network_.get_submodule, ("proj", "attn")))
        return raw_outputs(gate, self.scaling_, X, self.device)

    def _build_model(self) -> nn.Module:
        return _built(SpectralAttentionMLP, _MLP, self)


@dataclass(eq=False, repr=False)
class _CNN(_Architecture):
    channels: Sequence[int] = (32, 64, 128, 128)
    kernel_size: int | Sequence[int] = 7
    pool_size: int | Sequence[int] = 2
    head_dim: int = 128
    dropout: float = 0.3


@dataclass(eq=False, repr=False)
class MaldiCNNClassifier(BaseSpectralClassifier, _CNN):
    """A convolutional network for binned MALDI-TOF spectra.

    `channels` to `dropout` are those of `SpectralCNN1D`, and the other parameters those of
    `BaseSpectralClassifier`.

    Examples
    --------
    >>> MaldiCNNClassifier.from_spectrum(bin_width=1, input_dim=18000).kernel_size
    21
    """

    @staticmethod
    def _for_bin_width(bin_width: float) -> dict[str, Any]:
        return {"kernel_size": _odd_kernel(bin_width)}

    def _build_model(self) -> nn.Module:
        return _built(SpectralCNN1D, _CNN, self)


@dataclass(eq=False, repr=False)
class _ResNet(_Architecture):
    stem_channels: int = 32
    stage_channels: Sequence[int] = (64, 128, 256, 512)
    blocks_per_stage: Sequence[int] = (2, 2, 2, 2)
    stem_kernel_size: int = 7
    stem_stride: int = 1
    block_kernel_size: int = 7
    use_stem_pool: bool = False
    dropout: float = 0.2


@dataclass(eq=False, repr=False)
class MaldiResNetClassifier(BaseSpectralClassifier, _ResNet):
    """A residual convolutional network for binned MALDI-TOF spectra.

    `stem_channels` to `dropout` are those of `SpectralResNet1D`, and the other parameters those of
    `BaseSpectralClassifier`. At the default size it needs a GPU.
    """

    weight_decay: float = 1e-4
    _: KW_ONLY
    grad_clip_norm: float | None = 1.0
    warmup_epochs: int = 5
    input_transform: str | None = "log1p"

    @staticmethod
    def _for_bin_width(bin_width: float) -> dict[str, Any]:
        return {"stem_kernel_size": _odd_kernel(bin_width)}

    def _build_model(self) -> nn.Module:
        return _built(SpectralResNet1D, _ResNet, self)
