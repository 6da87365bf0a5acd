"""Telling, before any training, that a network is too large for the data's width."""

from collections.abc import Iterator, Mapping
from typing import Any

from samefold.errors import SamefoldError
from samefold.models.space import Choice, Range
from samefold.models.spec import Model

BYTES_PER_VALUE = 4


def check_memory(models: list[Model], features: int, rows: int, limit_mb: int) -> None:
    """Raise if a training step at the most demanding point of a model's space is over the limit."""
    if faults := [
        fault for model in models for fault in _too_large(model, features, rows, limit_mb)
    ]:
        raise SamefoldError("\n".join(faults))


def _too_large(model: Model, features: int, rows: int, limit_mb: int) -> Iterator[str]:
    if (footprint := model.footprint) is None:
        return

    def megabytes(params: Mapping[str, Any]) -> float:
        return footprint(params, features) * min(params["batch_size"], rows) * BYTES_PER_VALUE / 1e6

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
            drivers += [f"{name} {worst[name]}"] * (len(costs) > 1)
    if (needed := megabytes(worst)) > limit_mb:
        at = f" at {', '.join(drivers)}" if drivers else ""
        yield (
            f"models: {model.name} would need about {needed / 1000:,.0f} GB for {features:,} "
            f"features{at}, and memory_mb is {limit_mb}. Narrow search.{model.name}, raise "
            "memory_mb, use fewer features or wider bins, or leave the model out."
        )
