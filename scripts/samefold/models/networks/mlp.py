"""A multilayer perceptron with batch norm and dropout after every hidden layer."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from samefold.models.network import Network
from samefold.models.networks.layers import Linear, stage
from samefold.models.spec import (
    ACTIVATION,
    NETWORK_DEFAULTS,
    NETWORK_SPACE,
    NETWORK_STARTS,
    Model,
    Size,
)

MODEL = Model(
    name="MLP",
    family="network",
    defaults=NETWORK_DEFAULTS | {"activation": "relu"},
    space=NETWORK_SPACE | {"activation": ACTIVATION},
    footprint=lambda features, outputs, hidden_dim, n_layers, **_: Size(
        weights=hidden_dim * (features + (n_layers - 1) * hidden_dim + outputs),
        per_row=features + 5 * n_layers * hidden_dim,
    ),
    starts=NETWORK_STARTS,
)


class MLP(Network):
    replayable = stackable = True

    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        width = params["hidden_dim"]
        self.net = nn.Sequential()
        for inputs in [n_features] + [width] * (params["n_layers"] - 1):
            dense = Linear(inputs, width)
            self.net += stage(dense, width, params["activation"], params["dropout"])
        self.net.append(Linear(width, n_classes))

    def forward(self, rows: Tensor) -> Tensor:
        return self.net(rows)


build = MLP
