"""Settings of the process that hold during a fit, and are put back after it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Take numbers under 1e-38 as zero.

    The weights and moments of an unused feature decay into that range, where arithmetic is slow.
    """
    was_flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


@contextmanager
def without_onednn() -> Iterator[None]:
    """In a small dense float32 network, oneDNN serves only GELU, and slower than torch would."""
    onednn: Any = torch.backends.mkldnn
    was_enabled, onednn.enabled = onednn.enabled, False
    try:
        yield
    finally:
        onednn.enabled = was_enabled


@contextmanager
def full_precision() -> Iterator[None]:
    """On a GPU, cuDNN would otherwise round float32 convolutions to ten bits."""
    cudnn: Any = torch.backends.cudnn.conv  # type: ignore[attr-defined]
    was, cudnn.fp32_precision = cudnn.fp32_precision, "ieee"
    try:
        yield
    finally:
        cudnn.fp32_precision = was
