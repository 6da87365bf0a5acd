"""A model's scores on its own training and validation rows."""

from collections.abc import Sequence

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.targets.evidence import Evidence
from samefold.targets.kind import DecisionRule
from samefold.targets.metrics.panel import validation_score


def scores(
    evidence: Evidence, rule: DecisionRule, metric: str, positive: int | None
) -> dict[str, float]:
    """On training rows, and the mean over inner splits, of evidence that is calibrated already."""

    def score(y: np.ndarray, proba: np.ndarray, rows: np.ndarray) -> float:
        return validation_score(metric, y[rows], proba[rows], positive, rule.decide(proba[rows]))

    trained = ~np.isnan(evidence.training_proba[:, 0])
    splits = (evidence.inner == inner for inner in np.unique(evidence.inner))
    held_out = np.array([score(evidence.y, evidence.proba, rows) for rows in splits])
    return {
        "training_score": score(evidence.training_y, evidence.training_proba, trained),
        "validation_score": mean_of_splits(held_out, metric),
    }


def mean_of_splits(each: Sequence[float] | np.ndarray, metric: str) -> float:
    """Over the splits that define the metric. Those depend on the rows, and not on the model."""
    if np.isnan(each).all():
        raise SamefoldError(
            f"tuning.metric: {metric} is undefined on these validation rows, whose target is "
            "too uniform. Raise tuning.validation_fraction, or tune on the default metric."
        )
    return float(np.nanmean(each))
