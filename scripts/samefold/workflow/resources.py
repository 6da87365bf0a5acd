"""What a job asks a scheduler for."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import msgspec
from humanfriendly import InvalidSize, InvalidTimespan, parse_size, parse_timespan

from samefold.core.errors import SamefoldError
from samefold.core.storage import read_json
from samefold.models.spec import Model
from samefold.workflow.cost import (
    TIMINGS,
    Bundling,
    Effort,
    Timing,
    Workload,
    folds_of,
    generous_seconds,
)
from samefold.workflow.identity import digest
from samefold.workflow.plan import Plan

BASE_MB = {"network": 2000, "conventional": 1500}
COPIES = 6
"""How many times over a job may hold its input in memory."""
REFERENCE_MB = 0.8
"""The matrices of 1,000 rows of 100 features, which is what `Model.fit_seconds` refers to."""
START_MINUTES = 10
BUNDLE_MINUTES = 30
PROBE_SECONDS, EXPLAINING_SECONDS = 45.0, 120.0
MARGIN = 4
"""How many times its expected time a bundle may take."""
_UNITS = {
    "max_runtime": (parse_timespan, 60, "minutes, or a time such as 24h or 2d"),
    "max_mem_mb": (parse_size, 10**6, "megabytes, or a size such as 64GB"),
}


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
        numbers = {name: _limit(name, text) for name, text in values.items() if name in _UNITS}
        return cls(**values | numbers)  # type: ignore[arg-type]

    def mem_mb(self, model: Model, input_mb: float, step_mb: float) -> int:
        needed = BASE_MB[model.family] + COPIES * input_mb + 1.5 * step_mb
        return min(self.max_mem_mb, round(needed))

    def runtime(self, model: Model, input_mb: float, fits: float, gpu: bool) -> int:
        """Minutes. A search that overruns loses only the trial it was in."""
        seconds = generous_seconds(model, fits, max(1.0, input_mb / REFERENCE_MB), gpu)
        return min(self.max_runtime, round(START_MINUTES + seconds / 60))

    @property
    def bundle_seconds(self) -> float:
        return 60 * min(BUNDLE_MINUTES, self.max_runtime / 2)

    def of_bundle(
        self,
        units: Sequence[Sequence[dict[str, Any]]],
        seconds: float,
        more_time: int,
        more_memory: int,
    ) -> dict[str, Any]:
        """From the resources of each unit's jobs. They take turns, so only their times add up."""
        jobs = [job for unit in units for job in unit]
        asked = {name: max(job.get(name, one) for job in jobs) for name, one in jobs[0].items()}
        longest = max(sum(job["runtime"] for job in unit) for unit in units)
        minutes = max(more_time * longest, START_MINUTES + MARGIN * seconds / 60)
        return asked | {
            "runtime": min(self.max_runtime, round(minutes)),
            "mem_mb": min(self.max_mem_mb, more_memory * asked["mem_mb"]),
        }


@dataclass(frozen=True)
class Needs:
    """Where a model's jobs run, and what they ask for. Snakemake calls these for each job."""

    plan: Plan
    site: Site

    def environment(self, wildcards: Any) -> str:
        return f"../envs/{self.plan.environment(wildcards.model)}.yaml"

    def gpus(self, wildcards: Any) -> int:
        return int(self.plan.uses_gpu(wildcards.model))

    def of_model(self, runtime: Any) -> dict[str, Any]:
        """A rule's resources, besides its GPU."""
        site, gpus = self.site, self.gpus
        return {
            "mem_mb": self._memory,
            "runtime": runtime,
            "gpu_model": lambda w: site.gpu_type if gpus(w) else None,
            "slurm_partition": lambda w: (gpus(w) and site.gpu_partition) or site.slurm_partition,
        }

    def fit_minutes(self, wildcards: Any, input: Any) -> int:
        """It may have to fit again the members that its search left."""
        return self._minutes(1 + self._effort(wildcards).fitting, wildcards, input)

    def search_minutes(self, wildcards: Any, input: Any) -> int:
        effort = self._effort(wildcards)
        trials = effort.trials + (0 if wildcards.get("fold") else effort.fitting)
        return self._minutes(trials, wildcards, input)

    def expected_seconds(self, rule: str, wildcards: Any, input: Any) -> float:
        """By the stage `check` if that has timed the model as it now is, or else by the prior."""
        if rule not in ("tune_model", "train_model", "fit_final_model"):
            return PROBE_SECONDS if rule == "probe_model" else EXPLAINING_SECONDS
        name, effort = wildcards.model, self._effort(wildcards)
        timing = self._timings.get(self._timed_as[name]) or Timing.prior(
            self.plan.study.models[name].model,
            self.plan.study.validation.inner_folds,
            _megabytes(input) / REFERENCE_MB,
            self.plan.uses_gpu(name),
        )
        search, whole = timing.search(effort), timing.unit(effort)
        return {"tune_model": search, "train_model": whole - search}.get(rule, whole)

    def bundling(self, wildcards: Any) -> Bundling:
        """What the stage `check` counts a cluster's jobs from."""
        plan, chosen = self.plan, lambda: "any"
        asked = [plan.shuffled(chosen), plan.explained(chosen) if plan.explanations else {}]
        runs = [(p, m) for question in asked for p, models in question.items() for m in models]
        jobs = Counter(run for run in runs if run[1] not in plan.checks)
        later = [EXPLAINING_SECONDS * count for count in jobs.values()] * len(plan.study.targets)
        return Bundling(self.site.bundle_seconds, plan.checks, later, self._timed_as)

    @cached_property
    def _timed_as(self) -> dict[str, str]:
        """A digest of what decides how long each model's trials take, besides their rows."""
        plan, study = self.plan, self.plan.study
        shared = [study.threads, study.validation, study.preprocess, study.source, study.spectra]
        return {
            name: digest(repr([name, study.models[name].search, plan.uses_gpu(name), shared]))
            for name in plan.trained
        }

    @cached_property
    def _timings(self) -> dict[str, Timing]:
        file = self.plan.folder.work(TIMINGS)
        stored = read_json(file)["timings"] if file.is_file() else {}
        return msgspec.convert(stored, dict[str, Timing])

    def longest_first(self, wildcards: Any) -> int:
        """But one fold of every model before all others: that times it, and shows any fault."""
        _, target, protocol = self.plan.probed[0]
        leads = [*map(wildcards.get, ("target", "protocol", "fold"))] == [target, protocol, "0"]
        return self._lengths[wildcards.model] + (max(self._lengths.values()) if leads else 0)

    def before_any_search(self, wildcards: Any) -> int:
        """A unit's final fit is short, and frees the disk of the members that its search left."""
        return 1 + 2 * max(self._lengths.values())

    @cached_property
    def _lengths(self) -> dict[str, int]:
        plan, models = self.plan, self.plan.study.models
        return {m: round(generous_seconds(models[m].model, plan.fits(m), 1)) for m in plan.trained}

    @cached_property
    def _workload(self) -> Workload:
        return Workload.of(self.plan)

    def _effort(self, wildcards: Any) -> Effort:
        return self._workload.effort(folds_of(self.plan.folder), **wildcards)

    def _memory(self, wildcards: Any, input: Any) -> int:
        checked = self.plan.folder.work("models_checked.json")
        step_mb = read_json(checked)["step_mb"].get(wildcards.model, 0) if checked.exists() else 0
        model = self.plan.study.models[wildcards.model].model
        return self.site.mem_mb(model, _megabytes(input), step_mb)

    def _minutes(self, trials: float, wildcards: Any, input: Any) -> int:
        model, gpu = self.plan.study.models[wildcards.model].model, bool(self.gpus(wildcards))
        fits = trials * self.plan.study.validation.inner_folds
        return self.site.runtime(model, _megabytes(input), fits, gpu)


def _limit(name: str, value: str) -> int:
    """A bare number is in Snakemake's unit. Others are read as it reads `runtime` and `mem`."""
    parse, unit, examples = _UNITS[name]
    try:
        return int(value) if value.isdecimal() else int(parse(value) / unit)
    except (InvalidTimespan, InvalidSize):
        raise SamefoldError(f"{name}: expected {examples}; got {value!r}.") from None


def _megabytes(input: Any) -> float:
    """0 until the fold is preprocessed, which is before its jobs are submitted."""
    path = Path(input.get("matrices") or input.get("table") or input.folds[0])
    return path.stat().st_size / 1e6 if path.exists() else 0
