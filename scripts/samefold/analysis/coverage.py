"""The record's part on one model's prediction sets or intervals, under one protocol."""

from dataclasses import dataclass

from samefold.analysis.by_kind import ANALYSES
from samefold.analysis.results import Results

MOSTLY = 0.5


@dataclass(frozen=True, kw_only=True)
class ClassCoverage:
    of_class: str
    value: float


@dataclass(frozen=True, kw_only=True)
class Coverage:
    value: float
    """The share of a group's rows whose truth was held, as a mean over groups."""
    ci_low: float
    ci_high: float
    by_groups: bool
    """If not, the test rows had no groups or were all of one, and each counted once."""
    falls_short: bool
    """Whether the whole interval lies below the level that was asked for."""
    size: float
    """The mean number of classes in a set, or the mean width of an interval."""

    every_class: float
    """The share of sets that hold every class, and so say nothing."""
    mostly_every_class: bool
    least_covered: ClassCoverage | None
    """None if no class was ever missed."""
    by_class: bool
    """Whether each class was calibrated by itself."""
    always_in_set: list[str]
    """The classes that could not be calibrated in some fold, and were in all of its sets."""

    widths_vary: bool
    """Whether, in some fold, an interval's width followed the prediction."""


def coverage_of(results: Results, target: str, protocol: str, model: str) -> Coverage:
    stored, place = results.study.targets[target], (target, protocol, model)
    row, parts = (
        results.table(name, target).loc[lambda t: t["protocol"].eq(protocol) & t["model"].eq(model)]
        for name in ("coverage", ANALYSES[stored.kind].table)
    )
    found, least = row.to_dict("records")[0], None
    if stored.classes and parts["group_coverage"].min() < 1:
        worst = parts.loc[parts["group_coverage"].idxmin()]
        least = ClassCoverage(of_class=worst["class"], value=worst["group_coverage"])
    rules = [u.rule for u in results.study.units if (u.target, u.protocol, u.model) == place]
    uncalibrated = {c for rule in rules for c in rule.get("uncalibrated", ())}
    splits = results.table("splits", target)
    tested = splits["group"][splits["protocol"].eq(protocol) & splits["role"].eq("test")]
    return Coverage(
        value=found["group_coverage"],
        ci_low=found["ci_low"],
        ci_high=found["ci_high"],
        by_groups=tested.nunique() > 1,
        falls_short=found["ci_high"] < results.study.deciding.coverage,
        size=found["set_size" if stored.classes else "width"],
        every_class=found["every_class"],
        mostly_every_class=found["every_class"] > MOSTLY,
        least_covered=least,
        by_class=any(rule.get("class_thresholds") for rule in rules),
        always_in_set=[name for c, name in enumerate(stored.classes) if c in uncalibrated],
        widths_vary=any(rule.get("scales") for rule in rules),
    )
