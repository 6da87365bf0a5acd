"""TabM (Gorishniy, Kotelnikov and Babenko, 2025), from its authors' package.

One network holds several MLPs that share most weights. Each trains on its own loss, and their
probabilities are averaged. The defaults are smaller than the paper's 32 members of width 512, to
suit a CPU. Embeddings are piecewise linear, over even bins of the scaled value; a table wider than
`WIDEST_EMBEDDED` gets none.
"""

import math
from collections.abc import Mapping
from typing import Any

import tabm
import torch
from rtdl_num_embeddings import PiecewiseLinearEmbeddings
from torch import Tensor, nn

from samefold.models.network import Network
from samefold.models.networks.dropout import Dropout
from samefold.models.networks.scalers import scaler
from samefold.models.spec import CLASS_WEIGHT, Choice, Model, Range, Size

MODEL = Model(
    name="TabM",
    family="network",
    defaults={
        "members": 8,
        "n_layers": 2,
        "hidden_dim": 128,
        "dropout": 0.1,
        "scaling": "quantile",
        "embedding_dim": 4,
        "bins": 16,
        "optimizer": "AdamW",
        "lr": 4e-3,
        "weight_decay": 3e-4,
        "grad_clip_norm": 1.0,
        "batch_size": 128,
        "class_weight": None,
        "max_epochs": 400,
    },
    space={
        "n_layers": Range(1, 3),
        "hidden_dim": Range(64, 384, step=32),
        "dropout": Range(0.0, 0.4),
        "scaling": Choice(("quantile", "robust")),
        "embedding_dim": Range(4, 12, step=4),
        "bins": Range(4, 48, log=True),
        "lr": Range(5e-4, 1e-2, log=True),
        "weight_decay": Range(1e-4, 1e-1, log=True),
        "class_weight": CLASS_WEIGHT,
    },
    fit_seconds=60,
    libraries=("tabm", "rtdl_num_embeddings"),
    # 256 is WIDEST_EMBEDDED, which this statement cannot name.
    footprint=lambda features, outputs, hidden_dim, n_layers, members, bins, **p: Size(
        weights=features * (hidden_dim + members) * (p["embedding_dim"] if features <= 256 else 1)
        + features * (bins + 2) * (p["embedding_dim"] if features <= 256 else 0)
        + hidden_dim * ((n_layers - 1) * hidden_dim + members * (3 * n_layers + outputs)),
        per_row=members * 3 * features * (p["embedding_dim"] if features <= 256 else 1)
        + members * 5 * n_layers * hidden_dim,
    ),
    starts=({"scaling": "robust"}, {"class_weight": "balanced", "dropout": 0.25}),
)

WIDEST_EMBEDDED = 256


class TabM(Network):
    def __init__(self, n_features: int, n_classes: int, params: Mapping[str, Any]) -> None:
        super().__init__()
        size = params["embedding_dim"] if n_features <= WIDEST_EMBEDDED else 0
        edges = [torch.linspace(-3, 3, params["bins"] + 1)] * n_features
        self.positions = params["members"]
        self.values_per_row = self.positions * max(n_features * max(1, size), params["hidden_dim"])
        self.scaler = scaler(params["scaling"], n_features)
        self.members = tabm.TabM.make(
            n_num_features=n_features,
            d_out=n_classes,
            num_embeddings=(
                PiecewiseLinearEmbeddings(edges, size, activation=False, version="B")
                if size
                else None
            ),
            arch_type="tabm",
            activation="ReLU",
            k=params["members"],
            n_blocks=params["n_layers"],
            d_block=params["hidden_dim"],
            dropout=params["dropout"],
        )
        for name, layer in list(self.members.named_modules()):
            if isinstance(layer, nn.Dropout):
                self.members.set_submodule(name, Dropout(layer.p))

    def adapt(self, X: Tensor) -> None:
        self.scaler.adapt(X)

    def outputs_and_targets(self, rows: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.members(self.scaler(rows))  # (rows, members, classes)
        return logits.flatten(0, 1), target.repeat_interleave(self.positions, dim=0)

    def forward(self, rows: Tensor) -> Tensor:
        """The log of the members' mean probability."""
        logits = self.members(self.scaler(rows))
        if logits.size(2) == 1:  # a lone output is a number, and has no softmax
            return logits.mean(dim=1)
        return logits.log_softmax(dim=2).logsumexp(dim=1) - math.log(self.positions)


build = TabM
