"""ResNet-18 (He et al., 2016) along the mass axis, as MaldiDeepKit documents it.

The documented network averages over that axis before its last layer, so it knows the shapes of
peaks but not their masses. In the workflow, the last layer has a weight for each place instead.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn

from samefold.core.errors import SamefoldError
from samefold.models.network import Network
from samefold.models.networks.dropout import Dropout
from samefold.models.spec import SPECTRAL_RECIPE, SPECTRAL_SPACE, Model, Range, Size

MODEL = Model(
    name="MaldiResNet",
    family="network",
    defaults=SPECTRAL_RECIPE
    | {"width": 8, "depth": 1, "kernel_size": 3, "pool": "flatten", "dropout": 0.4},
    space=SPECTRAL_SPACE
    | {
        "depth": Range(1, 2),
        "dropout": Range(0.1, 0.6),
    },
    fit_seconds=10,
    footprint=lambda bins, outputs, width, depth, kernel_size, pool, **_: Size(
        weights=width**2 * (2 * kernel_size + (3 * kernel_size + 1) * (4**depth - 4) / 6)
        + outputs * width * (bins / 8 if pool == "flatten" else 2 ** (depth - 1)),
        per_row=bins * width * (2 + depth),
    ),
)


class BasicBlock1D(nn.Module):
    """Two convolutions, added to the block's input. Maps (batch, channels, length) to the same."""

    def __init__(
        self, in_channels: int, out_channels: int, stride: int = 1, kernel_size: int = 3
    ) -> None:
        super().__init__()
        if kernel_size % 2 == 0:
            raise SamefoldError(f"kernel_size: a residual block needs it odd; got {kernel_size}.")
        self.conv1, self.bn1 = _normalised(in_channels, out_channels, kernel_size, stride)
        self.conv2, self.bn2 = _normalised(out_channels, out_channels, kernel_size)
        reshapes = stride != 1 or in_channels != out_channels
        self.shortcut = (
            _normalised(in_channels, out_channels, 1, stride) if reshapes else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.bn1(self.conv1(x)).relu_()
        return (self.bn2(self.conv2(hidden)) + self.shortcut(x)).relu_()


class SpectralResNet1D(Network):
    """Maps (batch, input_dim) bins to (batch, n_classes) logits.

    Each stage after the first halves the length. `pool` is "mean" over the mass axis, or "flatten"
    to keep every place.
    """

    def __init__(
        self,
        input_dim: int,
        n_classes: int = 2,
        stem_channels: int = 32,
        stage_channels: Sequence[int] = (64, 128, 256, 512),
        blocks_per_stage: Sequence[int] = (2, 2, 2, 2),
        stem_kernel_size: int = 7,
        stem_stride: int = 1,
        block_kernel_size: int = 7,
        use_stem_pool: bool = False,
        dropout: float = 0.2,
        *,
        pool: str = "mean",
    ) -> None:
        super().__init__()
        if pool not in ("mean", "flatten"):
            raise SamefoldError(f"pool: expected 'mean' or 'flatten'; got {pool!r}.")
        if len(stage_channels) != len(blocks_per_stage) or min(blocks_per_stage, default=1) < 1:
            raise SamefoldError(
                f"blocks_per_stage: expected 1 or more for each of {len(stage_channels)} "
                f"stage_channels; got {blocks_per_stage}."
            )
        self.stem = _normalised(1, stem_channels, stem_kernel_size, stem_stride).append(nn.ReLU())
        length = (input_dim - stem_kernel_size % 2) // stem_stride + 1
        self.values_per_row = length * max(stem_channels, *stage_channels[:1])
        if use_stem_pool:
            self.stem.append(nn.MaxPool1d(3, stride=2, padding=1))
            length = (length + 1) // 2
        self.stages, inputs = nn.Sequential(), stem_channels
        for width, blocks in zip(stage_channels, blocks_per_stage, strict=True):
            stride = 2 if self.stages else 1
            self.stages.append(
                nn.Sequential(
                    BasicBlock1D(inputs, width, stride, block_kernel_size),
                    *(BasicBlock1D(width, width, 1, block_kernel_size) for _ in range(blocks - 1)),
                )
            )
            inputs, length = width, (length - 1) // stride + 1
        self.averages = pool == "mean"
        self.dropout = Dropout(dropout)
        self.fc = nn.Linear(inputs if self.averages else inputs * length, n_classes)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.stages(self.stem(x[:, None]))  # (batch, channels, length)
        return self.fc(self.dropout(hidden.mean(dim=2) if self.averages else hidden.flatten(1)))


def _normalised(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv1d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(outputs))


def build(n_features: int, n_classes: int, params: Mapping[str, Any]) -> SpectralResNet1D:
    """One block a stage, each with twice the channels of the last, on an eighth of the bins."""
    return SpectralResNet1D(
        n_features,
        n_classes,
        stem_channels=params["width"],
        stage_channels=[params["width"] * 2**stage for stage in range(params["depth"])],
        blocks_per_stage=[1] * params["depth"],
        stem_stride=4,
        block_kernel_size=params["kernel_size"],
        use_stem_pool=True,
        dropout=params["dropout"],
        pool=params["pool"],
    )
