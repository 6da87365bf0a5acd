"""The schedules of the learning rate, and what each means for stopping and pruning. No torch."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

FINAL_RATE = 1e-6


@dataclass(frozen=True, kw_only=True)
class Schedule:
    rate: Callable[[float, int, int, int], float]
    """After the warm-up, from the full rate, the epoch, the warm-up's epochs and all epochs."""
    fading: Callable[[int, int], float] | None = None
    """The share of dropout and weight decay that is kept, from the epoch and all epochs."""
    stops_early: bool = True
    """False if a fit must run all its epochs before the best is chosen."""
    starts_slowly: bool = True
    """True if the first epochs say little about how a fit will end."""


def _cosine(lr: float, epoch: int, warmup: int, epochs: int) -> float:
    progress = (epoch - warmup) / max(1, epochs - warmup)
    return FINAL_RATE + (lr - FINAL_RATE) * (1 + math.cos(math.pi * progress)) / 2


def _four_waves(lr: float, epoch: int, warmup: int, epochs: int) -> float:
    """Each is twice as long as the last."""
    return lr * math.sin(math.pi * math.log2(1 + 15 * (epoch + 0.5) / epochs)) ** 2


def _over_the_second_half(epoch: int, epochs: int) -> float:
    return (1 + math.cos(math.pi * max(0.0, 2 * (epoch + 0.5) / epochs - 1))) / 2


SCHEDULES = {
    "constant": Schedule(rate=lambda lr, *_: lr, starts_slowly=False),
    "cosine": Schedule(rate=_cosine),
    # RealMLP's. Each wave makes the score worse before it makes it better.
    "cycles": Schedule(rate=_four_waves, fading=_over_the_second_half, stops_early=False),
}


def schedule_of(params: Mapping[str, Any]) -> Schedule:
    """Of a network with these settings."""
    return SCHEDULES[params.get("schedule", "constant")]
