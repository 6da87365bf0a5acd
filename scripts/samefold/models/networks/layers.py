"""Layers that several networks share.

Every network names and orders its parameters as the published implementation does, so a state
dict of either loads into the other.
"""

import numpy as np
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


_BITS = np.random.SFC64(0)


class Dropout(nn.Dropout):
    """Dropout that, on a CPU, spends one random byte on a value where torch spends eight.

    The bytes come from a faster generator, started each time from torch's. A byte allows only
    rates of n/256, so each call rounds up or down at random, and the mean rate is exact.
    """

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and values.is_cpu and 0 < self.p < 0.99):
            return super().forward(values)
        start = torch.randint(2**62, (4,)).numpy()
        _BITS.state = {  # type: ignore[typeddict-item]
            "bit_generator": "SFC64",
            "state": {"state": start.view(np.uint64)},
            "has_uint32": 0,
            "uinteger": 0,
        }
        draws = _BITS.random_raw(values.numel() // 8 + 1).view(np.uint8)[: values.numel()]
        kept = (draws >= int(256 * self.p + start.item(0) / 2**62)).view(np.uint8)
        mask = torch.from_numpy(kept.reshape(values.shape)).to(values.dtype)
        return values * mask.mul_(1 / (1 - self.p))


def activation_layer(name: str) -> nn.Module:
    if name not in ACTIVATIONS:
        raise SamefoldError(f"activation: unknown value {name!r}. {suggestion(name, ACTIVATIONS)}")
    return ACTIVATIONS[name]()


def stage(layer: nn.Module, width: int, activation: str, dropout: float) -> nn.Sequential:
    """`layer`, then batch norm over its `width` outputs, the activation and dropout."""
    return nn.Sequential(
        layer, nn.BatchNorm1d(width), activation_layer(activation), Dropout(dropout)
    )
