"""The device that a fit runs on: finding it, its memory, and the settings that hold meanwhile."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch

from samefold.core.errors import FitError, SamefoldError

_SIGNS = ("out of memory", "allocate memory", "_ALLOC_FAILED")
"""Only torch's own GPU allocator has an error class. CUDA, cuBLAS, cuDNN and the CPU's have not."""
LEAST_SHARE = 0.8
"""Of a GPU's memory. With less left to it, a fit that fails might pass on another day."""


def torch_device(name: str | torch.device) -> torch.device:
    """The named device. `auto` takes CUDA if there is one; `cuda` never falls back."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cuda" and not torch.cuda.is_available():
        raise SamefoldError(
            f"device: CUDA was asked for, but torch {torch.__version__} finds no GPU. "
            "It needs a CUDA build that suits the GPU and its driver; or set `device: cpu`."
        )
    return device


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
        if device.type == "cuda" and _share_left(device) < LEAST_SHARE:
            raise SamefoldError(
                "The GPU ran out of memory, and other processes hold much of it. Lower "
                "jobs_per_gpu or wait for them, and run the same command again."
            ) from None
        raise FitError(f"Out of memory. {remedy}") from None


def _share_left(device: torch.device) -> float:
    """What other processes leave."""
    try:
        free, total = torch.cuda.mem_get_info(device)
    except RuntimeError:  # there was no room even to start CUDA
        return 0.0
    return (free + torch.cuda.memory_reserved(device)) / total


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
def reproducibly(device: torch.device) -> Iterator[None]:
    """A GPU would otherwise sum in any order, and round float32 convolutions to ten bits.

    An operation without a deterministic kernel is an error, unless the caller has told torch to
    warn. That is no default, since attention then keeps a kernel that is not deterministic.
    """
    backends: Any = torch.backends
    with ExitStack() as undo:

        def change(owner: Any, name: str, unwanted: object, value: object) -> None:
            if getattr(owner, name) == unwanted:
                setattr(owner, name, value)
                undo.callback(setattr, owner, name, unwanted)

        for products in (backends.cudnn.conv, backends.cuda.matmul):
            change(products, "fp32_precision", "tf32", "ieee")
        if device.type == "cuda":
            change(backends.cudnn, "benchmark", True, False)
            if not torch.are_deterministic_algorithms_enabled():
                # Unlike `use_deterministic_algorithms`, this does not import the compiler.
                torch.set_deterministic_debug_mode("error")
                undo.callback(torch.set_deterministic_debug_mode, "default")
                change(torch.utils.deterministic, "fill_uninitialized_memory", True, False)
        yield
