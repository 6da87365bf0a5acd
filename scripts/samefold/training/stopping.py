"""Early stopping."""

import math

from torch import nn


class BestEpoch:
    """Keeps the weights of the best epoch so far, and knows when to stop waiting for a better."""

    def __init__(self, network: nn.Module, patience: int) -> None:
        self.live = list(network.state_dict().values())
        self.kept = [tensor.clone() for tensor in self.live]
        self.patience = patience
        self.epoch: int | None = None
        self.score = -math.inf

    def update(self, epoch: int, score: float) -> None:
        """Record an epoch. Higher is better; a tie keeps the earlier epoch."""
        if self.epoch is None or score > self.score:
            self.epoch, self.score = epoch, score
            for kept, live in zip(self.kept, self.live, strict=True):
                kept.copy_(live)

    def out_of_patience(self, epoch: int) -> bool:
        return self.epoch is not None and epoch - self.epoch >= self.patience

    def restore(self) -> None:
        """Put the best epoch's weights back, or the initial ones if no epoch finished."""
        for kept, live in zip(self.kept, self.live, strict=True):
            live.copy_(kept)
