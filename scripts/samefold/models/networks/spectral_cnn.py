"""Convolutions along the mass axis and a dense head, as MaldiDeepKit documents them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from samefold.core.errors import SamefoldError
from samefold.models.network import Network
from samefold.models.networks.dropout import Dropout
from samefold.models.spec import SPECTRAL_RECIPE, SPECTRAL_SPACE, Choice, Model, Range, Size

# Two narrow blocks. The head has a weight for each place, so it is the head that knows the masses.
MODEL = Model(
    name="MaldiCNN",
    family="network",
    defaults=SPECTRAL_RECIPE
    | {"width": 4, "depth": 1, "kernel_size": 5, "pool_size": 4, "head_dim": 128, "dropout": 0.2},
    space=SPECTRAL_SPACE
    | {
        "depth": Range(1, 2),
        "pool_size": Choice((2, 4)),
        "dropout": Range(0.05, 0.4),
    },
    fit_seconds=10,
    footprint=lambda bins, outputs, width, depth, pool_size, head_dim, **_: Size(
        weights=head_dim * (width * 2 ** (depth - 1) * -(-bins // pool_size**depth) + outputs),
        per_row=5 * bins * width * sum((2 / pool_size) ** block for block in range(depth)),
    ),
)


class SpectralCNN1D(Network):
    """Maps (batch, input_dim) bins to (batch, n_classes) logits.

    There is a block of convolution, batch norm, ReLU, max pooling and dropout for each of
    `channels`. `kernel_size` and `pool_size` are one number for all blocks, or one for each.
    """

    def __init__(
        self,
        input_dim: int,
        n_classes: int = 2,
        channels: Sequence[int] = (32, 64, 128, 128),
        kernel_size: int | Sequence[int] = 7,
        pool_size: int | Sequence[int] = 2,
        head_dim: int = 128,
        dropout: float = 0.3,
        *,
        pool_remainder: bool = False,
    ) -> None:
        """With `pool_remainder`, the last bins are kept even if they do not fill a window."""
        super().__init__()
        kernels = _for_each_block("kernel_size", kernel_size, len(channels))
        pools = _for_each_block("pool_size", pool_size, len(channels))
        self.backbone, inputs, length = nn.Sequential(), 1, input_dim
        for width, kernel, pool in zip(channels, kernels, pools, strict=True):
            self.backbone.append(
                nn.Sequential(
                    nn.Conv1d(inputs, width, kernel, padding=kernel // 2),
                    nn.BatchNorm1d(width),
                    # Pooling first gives the same numbers, and leaves ReLU fewer to do.
                    nn.MaxPool1d(pool, ceil_mode=pool_remainder),
                    nn.ReLU(),
                    Dropout(dropout),
                )
            )
            length += 1 - kernel % 2
            self.values_per_row = max(self.values_per_row, width * length)
            inputs, length = width, (length + pool_remainder * (pool - 1)) // pool
            if length < 1:
                raise SamefoldError(
                    f"pool_size: pooling by {pools} leaves nothing of {input_dim} feature(s). "
                    "Use fewer blocks or smaller pools."
                )
        self.head = nn.Sequential(
            nn.Linear(inputs * length, head_dim),
            nn.LayerNorm(head_dim),
            nn.ReLU(),
            Dropout(dropout),
            nn.Linear(head_dim, n_classes),
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.backbone(x[:, None]).flatten(1))


def _for_each_block(name: str, given: int | Sequence[int], blocks: int) -> list[int]:
    sizes = np.ravel(given).tolist() * (1 if np.ndim(given) else blocks)
    if len(sizes) != blocks or min(sizes, default=1) < 1:
        raise SamefoldError(
            f"{name}: expected 1 or more, once or for each of {blocks} channels; got {given}."
        )
    return sizes


def build(n_features: int, n_classes: int, params: Mapping[str, Any]) -> SpectralCNN1D:
    """Each block has twice the channels of the last."""
    channels = [params["width"] * 2**block for block in range(params["depth"])]
    settings = {name: params[name] for name in ("kernel_size", "pool_size", "head_dim", "dropout")}
    return SpectralCNN1D(n_features, n_classes, channels, **settings, pool_remainder=True)
