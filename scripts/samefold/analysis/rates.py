"""The record's part on a target of two classes: rates, thresholds and calibration."""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.thresholds import DEFAULT, REQUIRED
from samefold.analysis.verdicts import Score, of_row, score_of
from samefold.targets.labelling import RESISTANT
from samefold.targets.thresholds import positives_needed


@dataclass(frozen=True, kw_only=True)
class Requirement:
    """The sensitivity that a threshold was set for."""

    sensitivity: float
    met: bool | None
    """By the test rows. None if they have no positive one."""
    clearly: bool | None
    """Whether the whole interval agrees. None if there is none."""
    promised: bool
    """Whether the threshold was set on enough positive rows to expect it."""
    positives: int
    positives_needed: int


@dataclass(frozen=True, kw_only=True)
class Rates:
    """One model's, at one kind of threshold."""

    rule: str
    scores: dict[str, Score]
    true_positives: float
    false_negatives: float
    false_positives: float
    true_negatives: float
    threshold_low: float
    threshold_high: float
    was_chosen: bool
    """If not, the threshold is a half."""
    requirement: Requirement | None


@dataclass(frozen=True, kw_only=True)
class TwoClasses:
    model: str
    """The one to speak of: the best, if it learns."""
    is_resistance: bool
    """Whether the positive class is the resistant one, as the error rates take it to be."""
    resistant_but_negative: list[str]
    metric_depends_on_threshold: bool
    calibration: dict[str, str | None]
    """For the slope and the intercept: `below` or `above` the ideal, or None if it may be ideal."""


def rates_of(rows: pd.DataFrame) -> Rates | None:
    """From one model's rows of thresholds.csv, for one protocol and rule."""
    if not (records := rows.to_dict("records")):
        return None
    first, scores = records[0], {row["metric"]: score_of(row) for row in records}
    is_half = first["rule"] == DEFAULT and first["threshold_low"] == first["threshold_high"] == 0.5
    requirement = None
    if first["rule"] == REQUIRED:
        reached, required = scores["sensitivity"], first["required"]
        agrees = reached.ci_low >= required or reached.ci_high < required
        requirement = Requirement(
            sensitivity=required,
            met=None if pd.isna(reached.value) else reached.value >= required,
            clearly=None if pd.isna(reached.ci_low) else agrees,
            promised=bool(first["promised"]),
            positives=int(first["positives"]),
            positives_needed=positives_needed(required),
        )
    return of_row(Rates, first, scores=scores, was_chosen=not is_half, requirement=requirement)


def two_classes(
    results: Results, target: str, model: str, rates: Rates, scores: dict[str, Score]
) -> TwoClasses:
    stored, metric = results.study.targets[target], results.metric_of(target)
    resistant = [name for name in stored.classes if RESISTANT.fullmatch(name.casefold())]
    asked = results.study.deciding.very_major_error and stored.settings.positive is not None
    is_resistance = bool(asked or stored.positive in resistant)
    is_moved = metric.of_decisions and metric.name != "specificity"
    return TwoClasses(
        model=model,
        is_resistance=is_resistance,
        resistant_but_negative=[] if is_resistance else resistant,
        metric_depends_on_threshold=bool(rates.requirement and is_moved),
        calibration={
            name: _side(scores[name], ideal)
            for name, ideal in (("calibration_slope", 1), ("calibration_intercept", 0))
        },
    )


def _side(score: Score, ideal: float) -> str | None:
    if score.ci_high < ideal:
        return "below"
    return "above" if score.ci_low > ideal else None
