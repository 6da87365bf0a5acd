"""Convolutions of width 3 along a row's features, averaged over all positions.

The average discards which column a value came from. The network sees only patterns among
neighbouring columns, so its scores depend on the order of the columns.
"""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from samefold.models.networks.layers import stage
from samefold.models.spec import ACTIVATION, NETWORK_DEFAULTS, NETWORK_SPACE, Model

MODEL = Model(
    name="1D_CNN",
    family="network",
    defaults=NETWORK_DEFAULTS | {"hidden_dim": 64, "lr": 5e-3, "activation": "relu"},
    space=NETWORK_SPACE | {"activation": ACTIVATION},
    fit_seconds=400,
    footprint=lambda p, features: (5 * p["n_layers"] + 2) * p["hidden_dim"] * features,
)


class CNN(nn.Module):
    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        channels = params["hidden_dim"]
        self.values_per_row = channels * n_features
        self.conv = nn.Sequential()
        for inputs in [1] + [channels] * (params["n_layers"] - 1):
            convolution = nn.Conv1d(inputs, channels, kernel_size=3, padding=1)
            self.conv += stage(convolution, channels, params["activation"], params["dropout"])
        self.head = nn.Linear(channels, n_classes)

    def forward(self, rows: Tensor) -> Tensor:
        maps = self.conv(rows[:, None, :])  # (rows, channels, features)
        return self.head(maps.mean(dim=2))


build = CNN
