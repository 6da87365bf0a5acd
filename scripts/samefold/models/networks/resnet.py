"""A dense residual network.

Each block adds one dense layer's output to its input. The tabular ResNet of Gorishniy et al.
(2021) has two dense layers a block and normalises before them; this is a smaller relative.
"""

from collections import OrderedDict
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
    name="ResNet",
    family="network",
    defaults=NETWORK_DEFAULTS | {"activation": "relu"},
    space=NETWORK_SPACE | {"activation": ACTIVATION},
    footprint=lambda features, outputs, hidden_dim, n_layers, **_: Size(
        weights=hidden_dim * (features + n_layers * hidden_dim + outputs),
        per_row=features + 5 * (n_layers + 1) * hidden_dim,
    ),
    starts=NETWORK_STARTS,
)


class ResNet(Network):
    replayable = stackable = True

    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        width, activation = params["hidden_dim"], params["activation"]
        self.stem = stage(Linear(n_features, width), width, activation, dropout=0.0)
        self.blocks = nn.ModuleList()
        for _ in range(params["n_layers"]):
            branch = stage(Linear(width, width), width, activation, params["dropout"])
            named = zip(("linear", "bn", "activation", "dropout"), branch, strict=True)
            self.blocks.append(nn.Sequential(OrderedDict(named)))
        self.head = Linear(width, n_classes)

    def forward(self, rows: Tensor) -> Tensor:
        hidden = self.stem(rows)
        for branch in self.blocks:
            hidden = hidden + branch(hidden)
        return self.head(hidden)


build = ResNet
