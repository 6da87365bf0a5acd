"""What the stage `check` says: where each model ran, and how long the whole study will take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from samefold.core.printing import aligned, duration
from samefold.workflow.cost import SERIAL, Folds, Timing, Workload, wall_seconds

BUSY = 1.3


@dataclass(frozen=True)
class Probed:
    model: str
    device: str
    where: str
    timing: Timing
    slowdown: float = 1
    """How many times longer things took by the wall clock."""


def estimate(
    probes: Sequence[Probed],
    folds: Folds,
    workload: Workload,
    at_once: Mapping[str, int],
    figures: int,
    uncounted: Sequence[str],
) -> str:
    """`at_once` are the jobs that each device takes."""
    lines = [["model", "ran with", "folds", "a fold", "in all"]]
    units: list[float] = []
    on_gpu: list[float] = []
    for probe in probes:
        each = [probe.timing.unit(effort) for _, effort in workload.units(probe.model, folds)]
        times = _time(fmean(each)), _time(sum(each))
        lines.append([probe.model, probe.where, str(len(each)), *times])
        units += each
        on_gpu += each if probe.device == "cuda" else []
    small = workload.small_jobs(folds, figures)
    lines.append(["all else", "", "", "", _time(small + SERIAL)])

    fitting = max(wall_seconds(units, at_once["cpu"]), wall_seconds(on_gpu, at_once["cuda"]))
    slowdown = fmean(probe.slowdown for probe in probes)
    wall = slowdown * (fitting + small / at_once["cpu"] + SERIAL)
    total = sum(units) + small + SERIAL
    said = f"The study's jobs take roughly {_time(total)} if they ran one at a time."
    if at_once["cpu"] > 1 or slowdown > BUSY:
        busy = ", and the machine as busy as it is now" if slowdown > BUSY else ""
        said += f"\nWith {min(at_once['cpu'], len(units))} at a time{busy}, expect {_time(wall)}."
    if uncounted:
        said += f"\nNot counted: {', '.join(uncounted)}."
    return f"Every model ran.\n{aligned(lines)}\n{said}\n"


def _time(seconds: float) -> str:
    """`duration` would call 2.4 minutes 2."""
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if 2 <= seconds / size < 10:
            return f"{seconds / size:.1f} {unit}"
    return duration(seconds)
