"""Running out of memory, and whose fault that is."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from samefold.core.errors import FitError, SamefoldError

_SIGNS = ("out of memory", "allocate memory", "_ALLOC_FAILED")
"""Only torch's own GPU allocator has an error class. CUDA, cuBLAS, cuDNN and the CPU's have not."""
LEAST_SHARE = 0.8
"""Of a GPU's memory. With less left to it, a fit that fails might pass on another day."""


@contextmanager
def memory_guarded(device: torch.device, remedy: str) -> Iterator[None]:
    """Settings that are too large fail their trial, which is stored. A crowded GPU fails the job,
    so that the same trial is tried again.
    """
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        is_typed = isinstance(error, torch.OutOfMemoryError | MemoryError)
        if not (is_typed or any(sign in str(error) for sign in _SIGNS)):
            raise
        if device.type == "cuda" and _own_share(device) < LEAST_SHARE:
            raise SamefoldError(
                "The GPU ran out of memory, and other processes hold much of it. Lower "
                "jobs_per_gpu or wait for them, and run the same command again."
            ) from None
        raise FitError(f"Out of memory. {remedy}") from None


def _own_share(device: torch.device) -> float:
    """What other processes leave."""
    try:
        free, total = torch.cuda.mem_get_info(device)
    except RuntimeError:  # there was no room even to start CUDA
        return 0.0
    return (free + torch.cuda.memory_reserved(device)) / total
