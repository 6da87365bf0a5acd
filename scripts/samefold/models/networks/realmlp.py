"""RealMLP (Holzmüller, Grinsztajn and Steinwart, 2024), written from the paper.

It departs in three ways: every column is taken as a number, since categories arrive encoded; the
schedules move once an epoch, not once a step; and a table wider than `WIDEST_EMBEDDED` gets no
embeddings, which would there cost more than the rest of the network.
"""

import math
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from samefold.models.network import Network, ParameterGroup
from samefold.models.networks.dropout import Dropout
from samefold.models.networks.layers import activation_layer, products
from samefold.models.networks.scalers import scaler
from samefold.models.spec import Choice, Form, Model, Range, Size

MODEL = Model(
    name="RealMLP",
    family="network",
    defaults={
        "n_layers": 3,
        "hidden_dim": 256,
        "dropout": 0.15,
        "activation": "SELU",
        "scaling": "robust",
        "embedding_dim": 4,
        "frequency_scale": 0.1,
        "optimizer": "AdamW",
        "beta2": 0.95,
        "lr": 0.04,
        "weight_decay": 0.02,
        "label_smoothing": 0.1,
        "batch_size": 256,
        "class_weight": None,
        "schedule": "cycles",
        "max_epochs": 256,
    },
    space={
        "dropout": Range(0.0, 0.4),
        "activation": Choice(("SELU", "SiLU", "relu")),
        "scaling": Choice(("robust", "quantile")),
        "frequency_scale": Range(0.05, 0.5, log=True),
        "lr": Range(0.02, 0.3, log=True),
        "weight_decay": Range(1e-3, 0.05, log=True),
        "label_smoothing": Range(0.0, 0.1),
    },
    fit_seconds=40,
    # 256 is WIDEST_EMBEDDED, which this statement cannot name.
    footprint=lambda features, outputs, hidden_dim, n_layers, embedding_dim, **_: Size(
        weights=features * hidden_dim * (embedding_dim if features <= 256 else 1)
        + features * (17 * (embedding_dim + 1) if features <= 256 else 0)
        + hidden_dim * ((n_layers - 1) * hidden_dim + outputs),
        per_row=features * (48 if features <= 256 else 4) + 5 * n_layers * hidden_dim,
    ),
    starts=({"scaling": "quantile", "dropout": 0.3}, {"lr": 0.1, "activation": "SiLU"}),
    forms={
        "regression": Form(
            defaults={"activation": "SiLU", "lr": 0.2},
            starts=({"scaling": "quantile", "dropout": 0.3}, {"lr": 0.05}),
        )
    },
)

FREQUENCIES = 16
WIDEST_EMBEDDED = 256
ADAPTING_ROWS = 4096


class PeriodicEmbedding(nn.Module):
    """Each feature beside a few learned mixes of its cosines."""

    def __init__(self, n_features: int, extra: int, scale: float) -> None:
        super().__init__()
        self.frequency = nn.Parameter(scale * torch.randn(n_features, FREQUENCIES, 1))
        self.phase = nn.Parameter(torch.empty_like(self.frequency).uniform_(-math.pi, math.pi))
        bound = FREQUENCIES**-0.5
        self.mix = nn.Parameter(torch.empty(n_features, extra, FREQUENCIES).uniform_(-bound, bound))
        self.offset = nn.Parameter(torch.empty(n_features, extra, 1).uniform_(-bound, bound))

    def forward(self, rows: Tensor) -> Tensor:
        values = rows.T.contiguous()[:, None]  # (features, 1, rows)
        waves = torch.addcmul(self.phase, 2 * math.pi * self.frequency, values).cos()
        return torch.cat([values, self.offset + self.mix @ waves], dim=1).flatten(0, 1).T


class Dense(nn.Module):
    """A linear layer in the neural tangent parametrisation, then a learned share of activation."""

    def __init__(self, inputs: int, outputs: int, params: Mapping[str, Any] | None) -> None:
        """Without `params` it is the output layer."""
        super().__init__()
        self.weight = nn.Parameter(torch.randn(outputs, inputs))
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.share = nn.Parameter(torch.ones(outputs)) if params else None
        if params:
            self.activation = activation_layer(params["activation"])
            self.dropout = Dropout(params["dropout"])

    def adapt(self, X: Tensor) -> None:
        """Give each unit variance 1, and put its zero at a random mix of five rows."""
        outputs = F.linear(X, self.weight) / X.size(1) ** 0.5
        spread = outputs.std(dim=0)
        spread = torch.where(spread > 1e-6, spread, 1)
        self.weight.div_(spread[:, None])
        chosen = outputs.gather(0, torch.randint(len(X), (5, len(spread)), device=X.device))
        shares = F.normalize(torch.empty_like(chosen).exponential_(), p=1, dim=0)
        self.bias.copy_(-(shares * chosen).sum(dim=0) / spread)

    def forward(self, X: Tensor) -> Tensor:
        gain = self.weight.size(1) ** -0.5
        if X.size(1) == self.weight.size(1):
            linear = torch.addmm(self.bias, X, self.weight.T, alpha=gain)
        else:
            linear = self.bias.add(products(X, self.weight), alpha=gain)
        if self.share is None:
            return linear
        return self.dropout(linear.lerp(self.activation(linear), self.share.to(linear.dtype)))


class RealMLP(Network):
    stackable = True

    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        extra = max(0, params["embedding_dim"] - 1) if n_features <= WIDEST_EMBEDDED else 0
        self.values_per_row = n_features * (FREQUENCIES if extra else 1)
        self.scaler = scaler(params["scaling"], n_features)
        self.embedding = (
            PeriodicEmbedding(n_features, extra, params["frequency_scale"])
            if extra
            else nn.Identity()
        )
        widths = [n_features * (1 + extra)] + [params["hidden_dim"]] * params["n_layers"]
        self.scale = nn.Parameter(torch.ones(widths[0]))
        self.dense = [Dense(inputs, params["hidden_dim"], params) for inputs in widths[:-1]]
        self.dense.append(Dense(widths[-1], n_classes, None))
        self.layers = nn.Sequential(*self.dense)

    @torch.no_grad()
    def adapt(self, X: Tensor) -> None:
        self.scaler.adapt(X)
        hidden = self.embedding(self.scaler(X[:: math.ceil(len(X) / ADAPTING_ROWS)]))
        for layer in self.dense:
            layer.adapt(hidden)
            hidden = layer(hidden)

    def parameter_groups(self) -> list[ParameterGroup]:
        shares = [layer.share for layer in self.dense if layer.share is not None]
        return [
            ParameterGroup([layer.weight for layer in self.dense]),
            ParameterGroup([layer.bias for layer in self.dense], rate=0.1, decay=0.0),
            ParameterGroup([*self.embedding.parameters(), *shares], rate=0.1),
            ParameterGroup([self.scale], rate=6.0),
        ]

    def forward(self, rows: Tensor) -> Tensor:
        scale: Tensor = self.scale
        if self.present is not None:  # the first layer counts a member's padding among its inputs
            shares = self.present.mean(dim=1, keepdim=True)
            scale = (scale.view(len(shares), -1) * shares.rsqrt()).flatten()
        return self.layers(self.embedding(self.scaler(rows)) * scale)


build = RealMLP
