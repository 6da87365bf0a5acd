"""Dropout that, on a CPU, spends one random byte on a value where torch spends eight."""

from functools import lru_cache
from math import prod

import numpy as np
import torch
from torch import Generator, Tensor, nn

from samefold.models.network import GENERATORS

_BITS = np.random.SFC64(0)
_WORDS = {torch.float32: np.int32, torch.bfloat16: np.int16}


class Dropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        if self.training and values.is_cpu and values.dtype in _WORDS and 0 < self.p < 0.99:
            return values * torch.ops.samefold.dropout_mask(values.shape, self.p, values.dtype)
        return super().forward(values)


def _mask(shape: list[int], rate: float, dtype: torch.dtype) -> Tensor:
    """Each member of a stack gets the mask that it would get alone."""
    generators = GENERATORS.get()
    kept = np.empty((shape[0], len(generators), prod(shape[1:]) // len(generators)), bool)
    for member, generator in enumerate(generators):
        _draw(kept[:, member], rate, generator)
    # As bit patterns, since torch converts bytes to floats one at a time.
    words = kept.view(np.uint8).astype(_WORDS[dtype])
    words *= _bits_of(1 / (1 - rate), dtype)
    return torch.from_numpy(words.reshape(shape)).view(dtype)


def _draw(kept: np.ndarray, rate: float, generator: Generator | None) -> None:
    """The bytes come from a faster generator, started each time from torch's.

    A byte allows only rates of n/256, so each call rounds at random, and the mean rate is exact.
    """
    start = torch.randint(2**62, (4,), generator=generator).numpy()
    _BITS.state = {
        "bit_generator": "SFC64",
        "state": {"state": start.view(np.uint64)},
        "has_uint32": 0,
        "uinteger": 0,
    }
    draws = _BITS.random_raw(kept.size // 8 + 1).view(np.uint8)[: kept.size]
    np.greater_equal(draws.reshape(kept.shape), int(256 * rate + start.item(0) / 2**62), out=kept)


@lru_cache
def _bits_of(value: float, dtype: torch.dtype) -> np.ndarray:
    return torch.tensor([value], dtype=dtype).view(torch.uint8).numpy().view(_WORDS[dtype])


# As one of torch's operations, so that a replayed step draws a new mask.
_LIBRARY = torch.library.Library("samefold", "FRAGMENT")
_LIBRARY.define("dropout_mask(int[] shape, float rate, ScalarType dtype) -> Tensor")
_LIBRARY.impl("dropout_mask", _mask, "CompositeExplicitAutograd")
