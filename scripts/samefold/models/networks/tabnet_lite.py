"""Dense steps, each looking at the features through a learned softmax mask.

Loosely after TabNet (Arik and Pfister, 2021), but the masks are never sparse and there is no
sparsity loss, so it selects no features. The first step's layer and its batch norm serve both
the unmasked and the masked input. It is not a transformer.
"""

from collections.abc import Mapping
from typing import Any

import torch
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
    name="TabNet_Lite",
    family="network",
    defaults=NETWORK_DEFAULTS | {"activation": "relu"},
    space=NETWORK_SPACE | {"activation": ACTIVATION},
    footprint=lambda features, outputs, hidden_dim, n_layers, **_: Size(
        weights=hidden_dim * (2 * n_layers * features + outputs),
        per_row=(n_layers + 1) * 5 * (features + hidden_dim),
    ),
    starts=NETWORK_STARTS,
)


class TabNetLite(Network):
    replayable = stackable = True

    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        width, steps = params["hidden_dim"], range(params["n_layers"])
        self.bn = nn.BatchNorm1d(n_features)
        self.transformers = nn.ModuleList(
            stage(Linear(n_features, width), width, params["activation"], params["dropout"])
            for _ in steps
        )
        self.attentions = nn.ModuleList(
            nn.Sequential(Linear(width, n_features), nn.BatchNorm1d(n_features)) for _ in steps
        )
        self.head = Linear(width, n_classes)

    def forward(self, rows: Tensor) -> Tensor:
        features = self.bn(rows)
        states = [self.transformers[0](features)]
        unspent = torch.ones_like(features)  # the share of each feature no mask has used yet
        for attend, transform in zip(self.attentions, self.transformers, strict=True):
            mask = unspent * self._softmax(attend(states[-1]))
            states.append(transform(mask * features))
            unspent = unspent - unspent * mask
        return self.head(torch.stack(states[1:]).sum(dim=0))

    def _softmax(self, logits: Tensor) -> Tensor:
        """Over each member's own features."""
        if self.present is None:
            return logits.softmax(dim=1)
        return (logits.unflatten(1, self.present.shape) + self.present.log()).softmax(2).flatten(1)


build = TabNetLite
