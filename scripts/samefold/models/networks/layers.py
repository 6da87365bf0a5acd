"""Layers that several networks share.

Every network names and orders its parameters as the published implementation does, so a state
dict of either loads into the other.
"""

import torch
from torch import Tensor, nn

from samefold.errors import SamefoldError, suggestion

ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "GELU": nn.GELU,
    "SELU": nn.SELU,
    "ELU": nn.ELU,
    "SiLU": nn.SiLU,
}


class Dropout(nn.Dropout):
    """Dropout that, on a CPU, cuts four draws from each random word where torch uses a word each.

    The rate is thereby rounded to a multiple of 1/65,536.
    """

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and values.is_cpu and 0 < self.p < 0.999):
            return super().forward(values)
        words = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        draws = words.view(torch.int16)[: values.numel()]
        kept = (draws >= round(self.p * 2**16) - 2**15).view(torch.uint8)
        return values * kept.to(values.dtype).mul_(1 / (1 - self.p)).view(values.shape)


def activation_layer(name: str) -> nn.Module:
    if name not in ACTIVATIONS:
        raise SamefoldError(f"activation: unknown value {name!r}. {suggestion(name, ACTIVATIONS)}")
    return ACTIVATIONS[name]()


def stage(layer: nn.Module, width: int, activation: str, dropout: float) -> nn.Sequential:
    """`layer`, then batch norm over its `width` outputs, the activation and dropout."""
    return nn.Sequential(
        layer, nn.BatchNorm1d(width), activation_layer(activation), Dropout(dropout)
    )
