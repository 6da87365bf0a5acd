"""From the probes of a study's models to the time that the whole study will take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import mean
from typing import Any

from samefold.core.phrases import aligned, duration

# What no probe can time, in units of `Cost.reference`, so that it holds on a faster machine too.
# They were measured on the jobs of the default study.
HANDING_OVER = 9
"""Snakemake's part in each job."""
SAVING = 7
"""A fold's decision rule, its record and its model's file."""
SMALL_JOB = 25
"""Preprocessing a fold, or weighing its ensemble."""
SCORING = 13
"""One model, on one target under one protocol."""
FIGURE, PANEL = 40, 8
"""A figure, and each model in it."""
THE_REST = 900
"""Planning, imports, reading, the audit and the report, little of which runs side by side."""
BUSY = 1.3


@dataclass(frozen=True, kw_only=True)
class Workload:
    """What a study asks for, besides its numbers of folds."""

    runs: dict[str, list[tuple[str, float]]]
    """For each model, the protocols it runs under, each with the share of rows it trains on."""
    preprocessed: list[str]
    """A protocol's name for itself, and for each of its variants."""
    final_models: list[str]
    targets: int
    figures: int
    uncounted: list[str]


def estimate(
    probes: Sequence[Mapping[str, Any]],
    folds: Mapping[str, int],
    workload: Workload,
    at_once: Mapping[str, int],
) -> str:
    """`folds` are each protocol's over all targets, and `at_once` the jobs that a device takes."""
    reference = mean(probe["reference"] for probe in probes)
    lines = [["model", "ran with", "folds", "a fold", "in all"]]
    on_device, searches = dict.fromkeys(at_once, 0.0), 0
    for probe in probes:
        runs = [(folds[protocol], share) for protocol, share in workload.runs[probe["model"]]]
        runs.append((workload.targets * (probe["model"] in workload.final_models), 1))
        starts = 2 * probe["start"] + reference * (2 * HANDING_OVER + SAVING)
        seconds = sum(count * (share * probe["fold"] + starts) for count, share in runs)
        times = map(_time, (probe["fold"] + starts, seconds))
        searches += (own := sum(count for count, _ in runs))
        lines.append([probe["model"], probe["where"], str(own), *times])
        on_device[probe["device"]] += seconds
    ensembles = [protocol for protocol, _ in workload.runs.get("ensemble", [])]
    small = sum(folds[protocol] for protocol in [*workload.preprocessed, *ensembles])
    scores = workload.targets * sum(map(len, workload.runs.values()))
    figures = workload.figures * (FIGURE + PANEL * len(workload.runs))
    others = reference * (small * SMALL_JOB + scores * SCORING + figures)
    rest = reference * THE_REST
    lines.append(["all else", "", "", "", _time(others + rest)])

    fitting = sum(on_device.values())
    longest = max(probe["fold"] for probe in probes)
    shared = max(longest, fitting / at_once["cpu"], on_device["cuda"] / at_once["cuda"])
    slowdown = mean(probe["slowdown"] for probe in probes)
    wall = slowdown * (shared + others / at_once["cpu"] + rest)
    said = (
        f"The study's jobs take roughly {_time(fitting + others + rest)} if they ran one at a time."
    )
    if at_once["cpu"] > 1 or slowdown > BUSY:
        busy = ", and the machine as busy as it is now" * (slowdown > BUSY)
        said += f"\nWith {min(at_once['cpu'], searches)} at a time{busy}, expect {_time(wall)}."
    if workload.uncounted:
        said += f"\nNot counted: {', '.join(workload.uncounted)}."
    return f"Every model ran.\n{aligned(lines)}\n{said}\n"


def _time(seconds: float) -> str:
    """`duration` would call 2.4 minutes 2."""
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60)):
        if 2 <= seconds / size < 10:
            return f"{seconds / size:.1f} {unit}"
    return duration(seconds)
