"""The metric panel.

Every metric takes a weight per row for several draws at once, so one definition serves an
epoch's validation score and thousands of bootstrap draws. Averages run over the task's fixed
list of classes. As in scikit-learn with `zero_division=0`, a class's precision, recall or F1
is 0 where it would be 0/0. A metric that has no such convention is NaN where it is undefined.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

CALIBRATION_BINS = 10

Trait = Literal["classes", "two classes", "ordered classes"]


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Predicted probabilities beside the truth."""

    y: np.ndarray
    """(rows,) class indices."""
    proba: np.ndarray
    """(rows, classes)."""
    weights: np.ndarray
    """(draws, rows): how often each draw holds each row."""
    positive: int | None = None
    """The positive class of a two-class task."""
    lenient: bool = False
    """Average over the classes where a metric is defined, instead of giving NaN."""
    decided: np.ndarray | None = None
    """(rows,) the predicted classes, where they need not be the most probable."""
    sortings: dict[int, tuple[np.ndarray, ...]] = field(default_factory=dict, repr=False)
    """A cache that copies with other `weights` share, so that many draws need one sort."""

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.proba.argmax(axis=1) if self.decided is None else self.decided

    @cached_property
    def confusion(self) -> np.ndarray:
        """(draws, true class, predicted class)."""
        k = self.proba.shape[1]
        return self.totals(self.y * k + self.predicted, k * k).reshape(-1, k, k)

    @cached_property
    def hits(self) -> np.ndarray:
        return np.einsum("dkk->dk", self.confusion)

    @cached_property
    def support(self) -> np.ndarray:
        return self.confusion.sum(axis=2)

    @cached_property
    def calls(self) -> np.ndarray:
        return self.confusion.sum(axis=1)

    @cached_property
    def size(self) -> np.ndarray:
        return self.weights.sum(axis=1)

    @cached_property
    def rankings(self) -> tuple[np.ndarray, np.ndarray]:
        """AUROC and average precision, each (draws, classes), of one class against the rest."""
        classes = range(self.proba.shape[1]) if self.positive is None else [self.positive]
        auroc, precision = zip(*(_ranking(self, c) for c in classes), strict=True)
        return np.stack(auroc, axis=1), np.stack(precision, axis=1)

    def totals(self, cell: np.ndarray, cells: int, values: np.ndarray | None = None) -> np.ndarray:
        """(draws, cells): the summed weight, times `values`, of the rows in each cell."""
        weights = self.weights if values is None else self.weights * values
        return np.stack([np.bincount(cell, draw, cells) for draw in weights])

    def mean(self, per_row: np.ndarray) -> np.ndarray:
        return self.weights @ per_row / self.size

    def macro(self, per_class: np.ndarray) -> np.ndarray:
        if self.lenient:
            return _ratio(np.nansum(per_class, axis=1), np.isfinite(per_class).sum(axis=1))
        return per_class.mean(axis=1)

    def weighted(self, per_class: np.ndarray) -> np.ndarray:
        return (per_class * self.support).sum(axis=1) / self.size


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom != 0)


def _precision(p: Predictions) -> np.ndarray:
    return _ratio(p.hits, p.calls, 0.0)


def _recall(p: Predictions) -> np.ndarray:
    return _ratio(p.hits, p.support, 0.0)


def _f1(p: Predictions) -> np.ndarray:
    return _ratio(2 * p.hits, p.support + p.calls, 0.0)


def _sensitivity(p: Predictions) -> np.ndarray:
    return _ratio(p.hits, p.support)[:, p.positive]


def _specificity(p: Predictions) -> np.ndarray:
    others = p.size[:, None] - p.support
    per_class = _ratio(others - (p.calls - p.hits), others)
    return p.macro(per_class) if p.positive is None else per_class[:, p.positive]


def _mcc(p: Predictions) -> np.ndarray:
    covariance = p.hits.sum(axis=1) * p.size - (p.support * p.calls).sum(axis=1)
    true, predicted = (p.size**2 - (counts**2).sum(axis=1) for counts in (p.support, p.calls))
    return _ratio(covariance, np.sqrt(true * predicted), 0.0)


def _kappa(p: Predictions, power: int) -> np.ndarray:
    index = np.arange(p.proba.shape[1])
    distance = np.abs(index[:, None] - index)
    penalty = np.where(distance > 0, distance**power, 0)
    by_chance = ((p.support @ penalty) * p.calls).sum(axis=1) / p.size
    return 1 - _ratio((p.confusion * penalty).sum(axis=(1, 2)), by_chance)


def _sorting(p: Predictions, c: int) -> tuple[np.ndarray, ...]:
    order = np.argsort(-p.proba[:, c], kind="stable")
    scores, members = -p.proba[order, c], p.y[order] == c
    # Both curves move only at the members' scores. Tied rows share one threshold.
    ahead, reached = (np.searchsorted(scores, scores[members], side) for side in ("left", "right"))
    members_before = np.concatenate([[0], members.cumsum()])
    return order, members.nonzero()[0], ahead, reached, members_before


def _ranking(p: Predictions, c: int) -> tuple[np.ndarray, np.ndarray]:
    if c not in p.sortings:
        p.sortings[c] = _sorting(p, c)
    order, members, ahead, reached, members_before = p.sortings[c]
    weights = p.weights.take(order, axis=1)
    own = weights.take(members, axis=1)
    counted = np.pad(weights.cumsum(axis=1), ((0, 0), (1, 0)))
    found = np.pad(own.cumsum(axis=1), ((0, 0), (1, 0)))
    found_ahead, found_reached = (found.take(members_before[at], axis=1) for at in (ahead, reached))
    all_ahead, all_reached = (counted.take(at, axis=1) for at in (ahead, reached))
    outranked_by = (all_ahead - found_ahead + all_reached - found_reached) / 2
    positives = found[:, -1]
    auroc = 1 - _ratio((own * outranked_by).sum(axis=1), positives * (p.size - positives))
    precision = _ratio(found_reached, all_reached, 0.0)
    return auroc, _ratio((own * precision).sum(axis=1), positives)


def _log_loss(p: Predictions) -> np.ndarray:
    tiny = np.finfo(float).eps
    return p.mean(-np.log(p.proba[np.arange(len(p.y)), p.y].clip(tiny, 1 - tiny)))


def _brier(p: Predictions) -> np.ndarray:
    k = p.proba.shape[1]
    squared = ((p.proba - np.eye(k)[p.y]) ** 2).sum(axis=1)
    return p.mean(squared / 2 if k == 2 else squared)


def _calibration_error(p: Predictions) -> np.ndarray:
    confidence = p.proba.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    gaps = p.totals(bins, CALIBRATION_BINS, (p.proba.argmax(axis=1) == p.y) - confidence)
    return np.abs(gaps).sum(axis=1) / p.size


@dataclass(frozen=True)
class Metric:
    """All that the workflow knows about a metric."""

    name: str
    label: str
    """Its name in running text."""
    function: Callable[[Predictions], np.ndarray]
    """One value per draw."""
    _: KW_ONLY
    sign: Literal[1, -1] = 1
    """Its direction: `sign * value` is higher for the better model."""
    needs: Trait = "classes"
    """What a target must be for the metric to apply."""
    of_decisions: bool = True
    """Whether it looks at the decided class, and so at a decision rule."""
    tunable: bool = True
    """False if a useless model can be perfect by it."""

    def __call__(self, predictions: Predictions) -> np.ndarray:
        return self.function(predictions)

    @property
    def lower_is_better(self) -> bool:
        return self.sign < 0


_PANEL = (
    Metric("accuracy", "accuracy", lambda p: p.hits.sum(axis=1) / p.size),
    Metric("balanced_accuracy", "balanced accuracy", lambda p: p.macro(_ratio(p.hits, p.support))),
    Metric("macro_f1", "macro F1", lambda p: p.macro(_f1(p))),
    Metric("weighted_f1", "weighted F1", lambda p: p.weighted(_f1(p))),
    Metric("macro_precision", "macro precision", lambda p: p.macro(_precision(p))),
    Metric("weighted_precision", "weighted precision", lambda p: p.weighted(_precision(p))),
    Metric("macro_recall", "macro recall", lambda p: p.macro(_recall(p))),
    Metric("weighted_recall", "weighted recall", lambda p: p.weighted(_recall(p))),
    Metric("sensitivity", "sensitivity", _sensitivity, needs="two classes", tunable=False),
    Metric("specificity", "specificity", _specificity),
    Metric("mcc", "MCC", _mcc),
    Metric("kappa", "kappa", lambda p: _kappa(p, 0)),
    Metric("quadratic_kappa", "quadratic kappa", lambda p: _kappa(p, 2), needs="ordered classes"),
    Metric("roc_auc", "AUROC", lambda p: p.macro(p.rankings[0]), of_decisions=False),
    Metric(
        "average_precision",
        "average precision",
        lambda p: p.macro(p.rankings[1]),
        of_decisions=False,
    ),
    Metric("log_loss", "log loss", _log_loss, sign=-1, of_decisions=False),
    Metric("brier", "Brier score", _brier, sign=-1, of_decisions=False),
    Metric(
        "calibration_error", "calibration error", _calibration_error, sign=-1, of_decisions=False
    ),
)
METRICS: dict[str, Metric] = {metric.name: metric for metric in _PANEL}


def per_class(p: Predictions) -> dict[str, np.ndarray]:
    """Of the first draw."""
    scores = {"precision": _precision(p), "recall": _ratio(p.hits, p.support), "f1": _f1(p)}
    return {"rows": p.support[0].astype(int)} | {name: values[0] for name, values in scores.items()}


def validation_score(
    metric: str,
    y: np.ndarray,
    proba: np.ndarray,
    positive: int | None = None,
    decided: np.ndarray | None = None,
) -> float:
    """A metric for choosing among epochs or trials.

    Validation rows may lack a class. All candidates face the same rows, so a metric that would
    then be undefined is averaged over the classes that are there.
    """
    weights = np.ones((1, len(y)))
    predictions = Predictions(
        y=y, proba=proba, weights=weights, positive=positive, lenient=True, decided=decided
    )
    return float(METRICS[metric](predictions)[0])
