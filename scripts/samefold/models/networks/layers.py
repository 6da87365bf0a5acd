"""Layers that several networks share.

Every network names and orders its parameters as the published implementation does, so a state
dict of either loads into the other.
"""

from functools import lru_cache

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
_WORDS = {torch.float32: np.int32, torch.bfloat16: np.int16}


class Dropout(nn.Dropout):
    """Dropout that, on a CPU, spends one random byte on a value where torch spends eight.

    The bytes come from a faster generator, started each time from torch's. A byte allows only
    rates of n/256, so each call rounds up or down at random, and the mean rate is exact.
    """

    def forward(self, values: Tensor) -> Tensor:
        if self.training and values.is_cpu and values.dtype in _WORDS and 0 < self.p < 0.99:
            return values * self.mask(values)
        return super().forward(values)

    def mask(self, like: Tensor) -> Tensor:
        start, size = torch.randint(2**62, (4,)).numpy(), like.numel()
        _BITS.state = {  # type: ignore[typeddict-item]
            "bit_generator": "SFC64",
            "state": {"state": start.view(np.uint64)},
            "has_uint32": 0,
            "uinteger": 0,
        }
        draws = _BITS.random_raw(size // 8 + 1).view(np.uint8)[:size]
        kept = draws >= int(256 * self.p + start.item(0) / 2**62)
        # As bit patterns, since torch converts bytes to floats one at a time.
        words = kept.view(np.uint8).astype(_WORDS[like.dtype])
        words *= _bits_of(1 / (1 - self.p), like.dtype)
        return torch.from_numpy(words.reshape(like.shape)).view(like.dtype)


@lru_cache
def _bits_of(value: float, dtype: torch.dtype) -> np.ndarray:
    return torch.tensor([value], dtype=dtype).view(torch.uint8).numpy().view(_WORDS[dtype])


def activation_layer(name: str) -> nn.Module:
    if name not in ACTIVATIONS:
        raise SamefoldError(f"activation: unknown value {name!r}. {suggestion(name, ACTIVATIONS)}")
    return ACTIVATIONS[name]()


def stage(layer: nn.Module, width: int, activation: str, dropout: float) -> nn.Sequential:
    """`layer`, then batch norm over its `width` outputs, the activation and dropout."""
    return nn.Sequential(
        layer, nn.BatchNorm1d(width), activation_layer(activation), Dropout(dropout)
    )
