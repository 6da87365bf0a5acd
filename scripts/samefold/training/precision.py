"""When a training step multiplies in 16 bits. Weights, losses and predictions stay float32."""

import warnings

import torch

from samefold.models.network import Network
from samefold.training.recipe import Recipe

LEAST_PRODUCT = 2**23
"""Multiplications in a step's largest product, under which converting costs what 16 bits save."""


def reduced_type(network: Network, recipe: Recipe, device: torch.device) -> torch.dtype | None:
    """None for float32 throughout."""
    on_gpu = device.type == "cuda"
    if recipe.precision in ("float32", "bfloat16"):
        return torch.bfloat16 if recipe.precision == "bfloat16" else None
    if recipe.use_amp and on_gpu and recipe.use_sam:
        message = "use_sam trains in full precision on a GPU; use_amp is ignored."
        warnings.warn(message, stacklevel=2)
        return None
    if recipe.use_amp and on_gpu and not has_bfloat16(device):
        return torch.float16
    wanted = recipe.use_amp or (
        recipe.precision == "auto" and _largest_product(network, recipe) >= LEAST_PRODUCT
    )
    return torch.bfloat16 if wanted and has_bfloat16(device) else None


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def _largest_product(network: Network, recipe: Recipe) -> int:
    rows = recipe.batch_size * network.positions
    return rows * max(parameter.numel() for parameter in network.parameters())
