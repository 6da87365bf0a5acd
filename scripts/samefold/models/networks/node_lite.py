"""The mean of several linear softmax gates, each mixing its own learned logit vectors.

The name recalls NODE (Popov et al., 2020), but there are no splits and no oblivious trees: a
"tree" is one dense layer with a softmax over its "leaves". Dropout acts on the gates' logits.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samefold.models.network import Network
from samefold.models.networks.dropout import Dropout
from samefold.models.spec import NETWORK_DEFAULTS, NETWORK_SPACE, NETWORK_STARTS, Model, Size

MODEL = Model(
    name="NODE_Lite",
    family="network",
    defaults=NETWORK_DEFAULTS | {"lr": 1e-2},
    space=NETWORK_SPACE,
    footprint=lambda features, outputs, hidden_dim, n_layers, **_: Size(
        weights=max(1, hidden_dim // 16) * 2 ** (n_layers + 1) * (features + outputs),
        per_row=features + hidden_dim / 4 * 2 ** (n_layers + 1),
    ),
    starts=NETWORK_STARTS,
)


class NodeLite(Network):
    replayable = True

    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        n_trees, n_leaves = max(1, params["hidden_dim"] // 16), 2 ** (params["n_layers"] + 1)
        self.leaves = nn.Parameter(0.1 * torch.randn(n_trees, n_leaves, n_classes))
        self.gates = [nn.Linear(n_features, n_leaves) for _ in range(n_trees)]
        self.trees = nn.ModuleList(nn.Sequential(gate) for gate in self.gates)
        self.dropout = Dropout(params["dropout"])

    def forward(self, rows: Tensor) -> Tensor:
        n_trees, n_leaves, _ = self.leaves.shape
        weight = torch.cat([gate.weight for gate in self.gates])
        bias = torch.cat([gate.bias for gate in self.gates])
        logits = self.dropout(F.linear(rows, weight, bias))  # all trees in one product
        shares = logits.unflatten(1, (n_trees, n_leaves)).softmax(dim=2)
        return shares.flatten(1) @ self.leaves.flatten(0, 1) / n_trees


build = NodeLite
