"""Scores on an estimator's validation rows, and the decision threshold that is fitted there."""

import numpy as np
from scipy.special import log_softmax, softmax

from samefold.core.errors import SamefoldError, suggestion
from samefold.targets.metrics.panel import validation_score

THRESHOLD_METRICS = ("balanced_accuracy", "f1", "youden")
MAX_CANDIDATES = 1000


def cross_entropy(logits: np.ndarray, y: np.ndarray) -> float:
    return float(-log_softmax(logits, axis=1)[np.arange(len(y)), y].mean())


def auroc(logits: np.ndarray, y: np.ndarray) -> float:
    """One against the rest, averaged over the classes present. NaN if there is only one."""
    if len(set(y)) < 2:
        return np.nan
    return validation_score("roc_auc", y, softmax(logits, axis=1))


def check_threshold_metric(metric: str) -> None:
    if metric not in THRESHOLD_METRICS:
        hint = suggestion(metric, THRESHOLD_METRICS)
        raise SamefoldError(f"threshold_metric: unknown value {metric!r}. {hint}")


def fit_threshold(proba: np.ndarray, y: np.ndarray, metric: str, least_auroc: float) -> float:
    """The probability of the second class from which to predict it.

    It stays 0.5 when the ranking is too poor for the best cut to be more than noise.
    """
    if len(set(y)) < 2 or validation_score("roc_auc", y, proba, positive=1) < least_auroc:
        return 0.5
    scores = proba[:, 1]
    candidates = np.unique(scores[(scores > 0) & (scores < 1)])
    if len(candidates) == 0:
        if metric == "youden":
            return 0.5
        candidates = np.arange(1, 100) / 100
    elif len(candidates) > MAX_CANDIDATES and metric != "youden":
        candidates = np.quantile(candidates, np.linspace(0, 1, MAX_CANDIDATES))
    positives, negatives = np.sort(scores[y == 1]), np.sort(scores[y == 0])
    hits = len(positives) - np.searchsorted(positives, candidates)
    alarms = len(negatives) - np.searchsorted(negatives, candidates)
    if metric == "f1":
        merit = hits / (len(positives) + hits + alarms)
    else:  # both rank as sensitivity + specificity, here in whole numbers so that ties are exact
        merit = hits * len(negatives) - alarms * len(positives)
    best = candidates[merit == merit.max()]
    return float(best[-1] if metric == "youden" else best[0])
