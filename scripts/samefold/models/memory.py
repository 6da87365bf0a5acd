"""Telling, before any training, that a network is too large for the data's width."""

from collections.abc import Mapping
from typing import Any

from samefold.core.errors import SamefoldError
from samefold.models.space import Choice, Range
from samefold.models.spec import Model

BYTES_PER_VALUE = 4
COPIES = 6
"""Of the weights: themselves, the gradient in pieces and joined, two moments, the best epoch's."""


def check_memory(
    models: list[Model], features: int, rows: int, limit_mb: int, outputs: int = 2
) -> dict[str, float]:
    """The megabytes of each model's most demanding training step. Raises if over the limit."""
    worst = {model.name: _worst_step(model, features, outputs, rows) for model in models}
    faults = [
        f"models: {name} would need about {needed / 1000:,.1f} GB for {features:,} features{at}, "
        f"and memory_mb is {limit_mb}. Narrow search.{name}, raise memory_mb, use fewer features "
        "or wider bins, or leave the model out."
        for name, (needed, at) in worst.items()
        if needed > limit_mb
    ]
    if faults:
        raise SamefoldError("\n".join(faults))
    return {name: needed for name, (needed, _) in worst.items()}


def _worst_step(model: Model, features: int, outputs: int, rows: int) -> tuple[float, str]:
    """Megabytes, and the settings of the space that drive them."""

    def megabytes(params: Mapping[str, Any]) -> float:
        if model.footprint is None:
            return 0
        size, batch = model.footprint(features, outputs, **params), min(params["batch_size"], rows)
        averages = any(params.get(key) is not None for key in ("ema_decay", "swa_start_epoch"))
        copies = COPIES + averages + bool(params.get("use_sam"))
        return (copies * size.weights + batch * size.per_row) * BYTES_PER_VALUE / 1e6

    worst, drivers = dict(model.defaults), []
    for name, dimension in model.space.items():
        if isinstance(dimension, Range | Choice):
            ends = (
                dimension.values
                if isinstance(dimension, Choice)
                else (dimension.low, dimension.high)
            )
            costs = {megabytes(worst | {name: value}): value for value in ends}
            worst[name] = costs[max(costs)]
            if len(costs) > 1:
                drivers.append(f"{name} {worst[name]}")
    return megabytes(worst), f" at {', '.join(drivers)}" if drivers else ""
