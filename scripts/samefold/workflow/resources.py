"""What a job asks a scheduler for."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from samefold.models.spec import Model

BASE_MB = {"network": 2000, "conventional": 1500}
COPIES = 6
"""How many times over a job may hold its input in memory."""
GPU_SPEED_UP = 5
REFERENCE_MB = 0.8
"""The matrices of 1,000 rows of 100 features, which is what `Model.fit_seconds` refers to."""
START_MINUTES = 10


@dataclass(frozen=True, kw_only=True)
class Site:
    """A cluster's settings, from the `default-resources` of its profile."""

    slurm_partition: str | None = None
    gpu_partition: str | None = None
    gpu_type: str | None = None
    max_runtime: int = 1440
    max_mem_mb: int = 64_000

    @classmethod
    def from_resources(cls, given: Mapping[str, Any]) -> Self:
        values = {f.name: str(given[f.name]).strip("'\"") for f in fields(cls) if f.name in given}
        numbers = {name: int(value) for name, value in values.items() if name.startswith("max_")}
        return cls(**values | numbers)  # type: ignore[arg-type]

    def mem_mb(self, model: Model, input_mb: float, step_mb: float, attempt: int) -> int:
        """Like `runtime`, it doubles with each retry."""
        needed = BASE_MB[model.family] + COPIES * input_mb + 1.5 * step_mb
        return min(self.max_mem_mb, round(needed * 2 ** (attempt - 1)))

    def runtime(self, model: Model, input_mb: float, fits: int, gpu: bool, attempt: int) -> int:
        """Minutes. A search that overruns loses only the trial it was in."""
        seconds = fits * model.fit_seconds * max(1.0, input_mb / REFERENCE_MB)
        minutes = START_MINUTES + seconds / 60 / (GPU_SPEED_UP if gpu else 1)
        return min(self.max_runtime, round(minutes * 2 ** (attempt - 1)))
