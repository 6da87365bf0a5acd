"""A dense network for binned spectra with a gated first layer, as MaldiDeepKit documents it."""

from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn

from samefold.models.network import Network
from samefold.models.networks.layers import stage
from samefold.models.spec import SPECTRAL_RECIPE, SPECTRAL_SPACE, Model, Range, Size

MODEL = Model(
    name="MaldiMLP",
    family="network",
    defaults=SPECTRAL_RECIPE
    | {
        "hidden_dim": 128,
        "head_dim": 128,
        "use_attention": True,
        "dropout_high": 0.3,
        "dropout_low": 0.2,
        "lr": 4e-3,
    },
    space=SPECTRAL_SPACE
    | {
        "hidden_dim": Range(64, 256, step=64),
        "dropout_high": Range(0.1, 0.5),
    },
    fit_seconds=10,
    footprint=lambda bins, outputs, hidden_dim, head_dim, use_attention, **_: Size(
        weights=hidden_dim * (bins + use_attention * hidden_dim + head_dim) + head_dim * outputs,
        per_row=bins + 7 * hidden_dim + 5 * head_dim,
    ),
)


class SpectralAttentionMLP(Network):
    """Maps (batch, input_dim) bins to (batch, n_classes) logits.

    The bins are projected to `hidden_dim` values, and each is multiplied by a gate between 0 and 1.
    `dropout_high` follows the projection and the head's first layer; `dropout_low` the others.
    """

    replayable = True

    def __init__(
        self,
        input_dim: int,
        n_classes: int = 2,
        hidden_dim: int = 512,
        head_dims: Sequence[int] = (256, 128),
        use_attention: bool = True,
        dropout_high: float = 0.3,
        dropout_low: float = 0.2,
    ) -> None:
        super().__init__()
        self.proj = stage(nn.Linear(input_dim, hidden_dim), hidden_dim, "relu", dropout_high)
        self.attn = (
            nn.Sequential(nn.Linear(hidden_dim, hidden_dim), nn.Sigmoid())
            if use_attention
            else None
        )
        self.last_attention: Tensor | None = None
        self.head, inputs, rate = nn.Sequential(), hidden_dim, dropout_high
        for width in head_dims:
            self.head += stage(nn.Linear(inputs, width), width, "relu", rate)
            inputs, rate = width, dropout_low
        self.head.append(nn.Linear(inputs, n_classes))

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.proj(x)
        if self.attn is None:
            return self.head(hidden)
        gates = self.attn(hidden)
        self.last_attention = gates.detach()
        return self.head(hidden * gates)


def build(n_features: int, n_classes: int, params: Mapping[str, Any]) -> SpectralAttentionMLP:
    names = "hidden_dim", "use_attention", "dropout_high", "dropout_low"
    settings = {name: params[name] for name in names}
    return SpectralAttentionMLP(n_features, n_classes, head_dims=[params["head_dim"]], **settings)
