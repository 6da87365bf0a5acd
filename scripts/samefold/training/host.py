"""Settings of the process that speed up a fit on a CPU, and are put back after it."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

# glibc's mallopt, and the limits that its own adaptive thresholds rise to.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_LARGEST_BLOCK, _USUAL_TRIM = 2**25, 2**26
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextmanager
def tuned_host() -> Iterator[None]:
    """Keep freed memory, and flush numbers under 1e-38 to zero.

    Otherwise every step hands its activations back to the system and faults them in again; and
    the weights and moments of an unused feature decay into a range where arithmetic is slow.
    """
    was_flushing = bool(torch.tensor(1e-30) * 1e-10 == 0)
    torch.set_flush_denormal(True)
    if _GLIBC:
        _GLIBC.mallopt(_MMAP_THRESHOLD, _LARGEST_BLOCK)
        _GLIBC.mallopt(_TRIM_THRESHOLD, 2**31 - 1)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)
        if _GLIBC:
            _GLIBC.mallopt(_TRIM_THRESHOLD, _USUAL_TRIM)


@contextmanager
def without_onednn() -> Iterator[None]:
    """In a small dense float32 network, oneDNN serves only GELU, and slower than torch would."""
    onednn: Any = torch.backends.mkldnn
    was_enabled, onednn.enabled = onednn.enabled, False
    try:
        yield
    finally:
        onednn.enabled = was_enabled
