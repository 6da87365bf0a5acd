"""Convolutions of width 3 along a row's features, averaged over all positions.

The average discards which column a value came from. The network sees only patterns among
neighbouring columns, so its scores depend on the order of the columns.
"""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn
from torch.nn import functional as F

from samefold.models.network import Network
from samefold.models.networks.layers import stage
from samefold.models.spec import (
    ACTIVATION,
    NETWORK_DEFAULTS,
    NETWORK_SPACE,
    NETWORK_STARTS,
    Model,
    Size,
)

MODEL = Model(
    name="1D_CNN",
    family="network",
    defaults=NETWORK_DEFAULTS | {"hidden_dim": 64, "lr": 5e-3, "activation": "relu"},
    space=NETWORK_SPACE | {"activation": ACTIVATION},
    fit_seconds=400,
    footprint=lambda features, outputs, hidden_dim, n_layers, **_: Size(
        weights=hidden_dim * (3 + 3 * (n_layers - 1) * hidden_dim + 3 * n_layers + outputs),
        per_row=(5 * n_layers + 2) * hidden_dim * features,
    ),
    starts=NETWORK_STARTS,
)


class Convolution(nn.Conv1d):
    """From (rows × features, channels) to the same.

    With channels last, nothing is reordered around the convolution, and batch norm sees a matrix.
    """

    def __init__(self, inputs: int, outputs: int, n_features: int) -> None:
        super().__init__(inputs, outputs, kernel_size=3, padding=1)
        self.n_features = n_features

    def forward(self, maps: Tensor) -> Tensor:
        if self.in_channels == 1:  # too thin for a convolution's kernels
            windows = F.pad(maps.view(-1, self.n_features), (1, 1)).unfold(1, 3, 1)
            return F.linear(windows.flatten(0, 1), self.weight[:, 0], self.bias)
        images = maps.view(-1, 1, self.n_features, self.in_channels).permute(0, 3, 1, 2)
        images = F.conv2d(images, self.weight[:, :, None], self.bias, padding=(0, 1))
        return images.permute(0, 2, 3, 1).flatten(0, 2)


class CNN(Network):
    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        channels = params["hidden_dim"]
        self.positions, self.values_per_row = n_features, channels * n_features
        self.conv = nn.Sequential()
        for inputs in [1] + [channels] * (params["n_layers"] - 1):
            convolution = Convolution(inputs, channels, n_features)
            self.conv += stage(convolution, channels, params["activation"], params["dropout"])
        self.head = nn.Linear(channels, n_classes)

    def forward(self, rows: Tensor) -> Tensor:
        maps = self.conv(rows.reshape(-1, 1)).unflatten(0, rows.shape)  # (rows, features, channels)
        return self.head(maps.sum(dim=1) / self.positions)


build = CNN
