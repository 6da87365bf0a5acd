"""A network from its saved weights, and from settings that may be anything in a damaged file."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

LARGEST_SETTING = 10**6
_MAKERS = {"empty", "zeros", "ones", "full", "rand", "randn", "arange", "linspace", "eye"}


def rebuilt(build: Callable[[], torch.nn.Module], weights: Mapping[str, np.ndarray]) -> Any:
    """Building stops as soon as it has asked for far more than the weights can fill."""
    with torch.random.fork_rng(devices=[]), _Within(weights):
        network = build()
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return network.eval()


def capped(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A network may raise 2 to a setting before it asks for a tensor."""
    return {n: min(v, LARGEST_SETTING) if type(v) is int else v for n, v in settings.items()}


class _Within(TorchFunctionMode):
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.tensors = 10 * len(weights) + 100
        self.numbers = 10 * sum(array.size for array in weights.values()) + 10**7

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__ in _MAKERS:
            shape = args[0] if args and isinstance(args[0], tuple | list) else args
            self.numbers -= math.prod(abs(n) or 1 for n in shape if isinstance(n, int))
            self.tensors -= 1
            if min(self.numbers, self.tensors) < 0:
                raise ValueError("its settings describe a larger network than its weights")
        return func(*args, **kwargs or {})
