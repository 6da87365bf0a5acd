"""Averages of the weights over training."""

import warnings
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from samefold.training.recipe import Recipe


class Average:
    """An exponential average over steps if the recipe has one, else a mean of the late epochs."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self.network, self.decay, self.start = network, recipe.ema_decay, recipe.swa_start_epoch
        self.mean: list[Tensor] = []
        self.count = 0
        self.wanted = self.decay is not None or self.start is not None

    def after_step(self) -> None:
        if self.decay is not None:
            # Corrected for bias, or a short fit would end as mostly its first step's weights.
            self._blend((1 - self.decay) / (1 - self.decay ** (self.count + 1)))

    def after_epoch(self, epoch: int) -> None:
        if self.decay is None and self.start is not None and epoch >= self.start:
            self._blend(1 / (self.count + 1))

    @torch.no_grad()
    def apply(self, batches: Iterable[Tensor]) -> str | None:
        """Put the average into the network and return its name; None if there is no average."""
        if not self.count:
            if self.start is not None:
                message = f"SWA never started: training ended before epoch {self.start}."
                warnings.warn(message, stacklevel=2)
            return None
        for parameter, mean in zip(self.network.parameters(), self.mean, strict=True):
            parameter.copy_(mean)
        update_bn(batches, self.network)
        return "swa" if self.decay is None else "ema"

    @torch.no_grad()
    def _blend(self, share: float) -> None:
        self.mean = self.mean or [parameter.clone() for parameter in self.network.parameters()]
        for mean, parameter in zip(self.mean, self.network.parameters(), strict=True):
            mean.lerp_(parameter, share)
        self.count += 1
