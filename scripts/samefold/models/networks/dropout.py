"""Dropout that, on a CPU, spends one random byte on a value where torch spends eight."""

from functools import lru_cache
from math import prod

import numpy as np
import torch
from torch import Tensor, nn

_BITS = np.random.SFC64(0)
_WORDS = {torch.float32: np.int32, torch.bfloat16: np.int16}


class Dropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        if self.training and values.is_cpu and values.dtype in _WORDS and 0 < self.p < 0.99:
            return values * torch.ops.samefold.dropout_mask(values.shape, self.p, values.dtype)
        return super().forward(values)


def _mask(shape: list[int], rate: float, dtype: torch.dtype) -> Tensor:
    """The bytes come from a faster generator, started each time from torch's.

    A byte allows only rates of n/256, so each call rounds at random, and the mean rate is exact.
    """
    start, size = torch.randint(2**62, (4,)).numpy(), prod(shape)
    _BITS.state = {
        "bit_generator": "SFC64",
        "state": {"state": start.view(np.uint64)},
        "has_uint32": 0,
        "uinteger": 0,
    }
    draws = _BITS.random_raw(size // 8 + 1).view(np.uint8)[:size]
    kept = draws >= int(256 * rate + start.item(0) / 2**62)
    # As bit patterns, since torch converts bytes to floats one at a time.
    words = kept.view(np.uint8).astype(_WORDS[dtype])
    words *= _bits_of(1 / (1 - rate), dtype)
    return torch.from_numpy(words.reshape(shape)).view(dtype)


@lru_cache
def _bits_of(value: float, dtype: torch.dtype) -> np.ndarray:
    return torch.tensor([value], dtype=dtype).view(torch.uint8).numpy().view(_WORDS[dtype])


# As one of torch's operations, so that a replayed step draws a new mask.
_LIBRARY = torch.library.Library("samefold", "FRAGMENT")
_LIBRARY.define("dropout_mask(int[] shape, float rate, ScalarType dtype) -> Tensor")
_LIBRARY.impl("dropout_mask", _mask, "CompositeExplicitAutograd")
