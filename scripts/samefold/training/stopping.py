"""Early stopping."""

import math

from torch import nn

from samefold.models.schedule import SCHEDULES
from samefold.targets.metrics.panel import METRICS
from samefold.training.recipe import Recipe

LEAST_DROP = 1e-6
"""How far the validation loss must fall to count as better."""


class BestEpoch:
    """Keeps the weights of the best epoch so far, and knows when to stop waiting for a better."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self.live = list(network.state_dict().values())
        self.kept = [tensor.clone() for tensor in self.live]
        self.patience = recipe.patience if SCHEDULES[recipe.schedule].stops_early else math.inf
        on_loss = recipe.stopping_metric == "val_loss"
        self.sign = -1 if on_loss else METRICS[recipe.stopping_metric].sign
        self.margin = LEAST_DROP if on_loss else 0.0
        self.last = recipe.last_epoch
        self.epoch: int | None = None
        self.score = -math.inf

    def update(self, epoch: int, score: float) -> None:
        """Record an epoch. A tie keeps the earlier epoch."""
        if (
            self.epoch is None
            or self.last is not None
            or self.sign * score > self.score + self.margin
        ):
            self.epoch, self.score = epoch, self.sign * score
            for kept, live in zip(self.kept, self.live, strict=True):
                kept.copy_(live)

    def out_of_patience(self, epoch: int) -> bool:
        if self.last is not None:
            return epoch >= self.last
        return self.epoch is not None and epoch - self.epoch >= self.patience

    def restore(self) -> None:
        """Put the best epoch's weights back, or the initial ones if no epoch finished."""
        for kept, live in zip(self.kept, self.live, strict=True):
            live.copy_(kept)
