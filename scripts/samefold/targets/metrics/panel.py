"""The metric panel. A new metric is a function and an entry of `_PANEL`.

Every metric takes a weight per row for several draws at once, so one definition serves an
epoch's validation score and thousands of resamples. A class that the rows lack is no failure:
an average over classes leaves it out. A class that is there but never predicted has a precision
of 0. A metric is NaN where it is undefined.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from samefold.targets.metrics import calibration

CALIBRATION_BINS = 10

Trait = Literal["classes", "two classes", "ordered classes", "numbers"]


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """A model's outputs beside the truth."""

    y: np.ndarray
    """(rows,) class indices, or numbers."""
    proba: np.ndarray
    """(rows, classes) probabilities; or for a number, (rows, 1) predictions."""
    weights: np.ndarray
    """(draws, rows): how often each draw holds each row."""
    positive: int | None = None
    """The positive class of a two-class task."""
    folds: np.ndarray | None = None
    """(rows,) which fitted model predicted each row, if there were several."""
    validating: bool = False
    """For choosing among candidates, which all face the same rows. A class that these lack then
    counts as 0 in precision, recall and F1, as published, and fewer metrics are undefined."""
    decided: np.ndarray | None = None
    """(rows,) the predicted classes, where they need not be the most probable."""
    sortings: dict[tuple[int, int], tuple[np.ndarray, ...]] = field(default_factory=dict)
    """A cache that copies with other `weights` share, so that many draws need one sort."""

    @cached_property
    def predicted(self) -> np.ndarray:
        if self.decided is None and self.proba.shape[1] == 1:
            raise TypeError("A number has no predicted class. Its metrics use `errors`.")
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
    def errors(self) -> np.ndarray:
        """(rows,) a predicted number less the true one."""
        return self.proba[:, 0] - self.y

    @cached_property
    def size(self) -> np.ndarray:
        return self.weights.sum(axis=1)

    @cached_property
    def rankings(self) -> tuple[np.ndarray, np.ndarray]:
        """AUROC and average precision, each (draws, classes), of one class against the rest.

        Two fitted models score on different scales, so rows are ranked within their fold. The
        folds that have both the class and others are then averaged, weighted by their rows.
        """
        classes = range(self.proba.shape[1]) if self.positive is None else [self.positive]
        if self.folds is None:
            both = np.stack([_ranking(self, c, 0, np.arange(len(self.y))) for c in classes], -1)
            return both[0], both[1]
        sums = np.zeros((3, len(self.weights), len(classes)))
        for fold in np.unique(self.folds):
            rows = np.flatnonzero(self.folds == fold)
            both = np.stack([_ranking(self, c, fold, rows) for c in classes], -1)
            weight = np.isfinite(both[0]) * self.weights[:, rows].sum(axis=1, keepdims=True)
            sums += [*np.nan_to_num(both) * weight, weight]
        return _ratio(sums[0], sums[2]), _ratio(sums[1], sums[2])

    def predicted_as(self, others: np.ndarray) -> "Predictions":
        """Each row with another's prediction. It counts in the draws that hold both."""
        return replace(
            self,
            proba=self.proba[others],
            decided=None if self.decided is None else self.decided[others],
            weights=self.weights * self.weights[:, others],
            sortings={},
        )

    def totals(self, cell: np.ndarray, cells: int, values: np.ndarray | None = None) -> np.ndarray:
        """(draws, cells): the summed weight, times `values`, of the rows in each cell."""
        weights = self.weights if values is None else self.weights * values
        return np.stack([np.bincount(cell, draw, cells) for draw in weights])

    def mean(self, per_row: np.ndarray) -> np.ndarray:
        return self.weights @ per_row / self.size

    def macro(self, per_class: np.ndarray) -> np.ndarray:
        return _mean(np.where(self.validating | (self.support > 0), per_class, np.nan))

    def contrast(self, values: np.ndarray) -> np.ndarray:
        """For a metric of telling classes apart, which rows of one class cannot show."""
        return np.where(self.validating | ((self.support > 0).sum(axis=1) > 1), values, np.nan)

    def weighted(self, per_class: np.ndarray) -> np.ndarray:
        return (per_class * self.support).sum(axis=1) / self.size


Mask = Callable[[Predictions], np.ndarray]


def _ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom != 0)


def _mean(per_class: np.ndarray) -> np.ndarray:
    return _ratio(np.nansum(per_class, axis=1), np.isfinite(per_class).sum(axis=1))


def _precision(p: Predictions) -> np.ndarray:
    return _ratio(p.hits, p.calls, 0.0)


def _recall(p: Predictions) -> np.ndarray:
    return _ratio(p.hits, p.support, 0.0)


def _f1(p: Predictions) -> np.ndarray:
    return _ratio(2 * p.hits, p.support + p.calls, 0.0)


def _balanced_accuracy(p: Predictions) -> np.ndarray:
    return p.contrast(_mean(_ratio(p.hits, p.support)))


def _positives(p: Predictions) -> np.ndarray:
    return p.y == p.positive


def _called(p: Predictions) -> np.ndarray:
    return p.predicted == p.positive


def _rate(name: str, label: str, among: Mask, right: bool, lacking: str) -> "Metric":
    """The share of some rows that is predicted rightly, or wrongly. Always naming one class, or
    hardly ever, makes it perfect."""
    return Metric(
        name,
        label,
        lambda p: _ratio(
            p.weights @ (among(p) & ((p.predicted == p.y) == right)), p.weights @ among(p)
        ),
        sign=1 if right else -1,
        needs="two classes",
        tunable=False,
        among=among,
        undefined=f"Undefined: no test row is {lacking}.",
    )


def _specificity(p: Predictions) -> np.ndarray:
    others = p.size[:, None] - p.support
    per_class = _ratio(others - (p.calls - p.hits), others)
    return p.macro(per_class) if p.positive is None else per_class[:, p.positive]


def _mcc(p: Predictions) -> np.ndarray:
    covariance = p.hits.sum(axis=1) * p.size - (p.support * p.calls).sum(axis=1)
    true, predicted = (p.size**2 - (counts**2).sum(axis=1) for counts in (p.support, p.calls))
    return p.contrast(_ratio(covariance, np.sqrt(true * predicted), 0.0))


def _kappa(p: Predictions, power: int) -> np.ndarray:
    index = np.arange(p.proba.shape[1])
    distance = np.abs(index[:, None] - index)
    penalty = np.where(distance > 0, distance**power, 0)
    by_chance = ((p.support @ penalty) * p.calls).sum(axis=1) / p.size
    return p.contrast(1 - _ratio((p.confusion * penalty).sum(axis=(1, 2)), by_chance))


def _sorting(p: Predictions, c: int, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    order = rows[np.argsort(-p.proba[rows, c], kind="stable")]
    scores, members = -p.proba[order, c], p.y[order] == c
    # Both curves move only at the members' scores. Tied rows share one threshold.
    ahead, reached = (np.searchsorted(scores, scores[members], side) for side in ("left", "right"))
    members_before = np.concatenate([[0], members.cumsum()])
    return order, members.nonzero()[0], ahead, reached, members_before


def _ranking(p: Predictions, c: int, fold: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if (c, fold) not in p.sortings:
        p.sortings[c, fold] = _sorting(p, c, rows)
    order, members, ahead, reached, members_before = p.sortings[c, fold]
    weights = p.weights.take(order, axis=1)
    own = weights.take(members, axis=1)
    counted = np.pad(weights.cumsum(axis=1), ((0, 0), (1, 0)))
    found = np.pad(own.cumsum(axis=1), ((0, 0), (1, 0)))
    found_ahead, found_reached = (found.take(members_before[at], axis=1) for at in (ahead, reached))
    all_ahead, all_reached = (counted.take(at, axis=1) for at in (ahead, reached))
    outranked_by = (all_ahead - found_ahead + all_reached - found_reached) / 2
    positives, negatives = found[:, -1], counted[:, -1] - found[:, -1]
    auroc = 1 - _ratio((own * outranked_by).sum(axis=1), positives * negatives)
    precision = _ratio(found_reached, all_reached, 0.0)
    return auroc, _ratio((own * precision).sum(axis=1), positives)


def _log_loss(p: Predictions) -> np.ndarray:
    tiny = np.finfo(float).eps
    return p.mean(-np.log(p.proba[np.arange(len(p.y)), p.y].clip(tiny, 1 - tiny)))


def _brier(p: Predictions) -> np.ndarray:
    k = p.proba.shape[1]
    squared = ((p.proba - np.eye(k)[p.y]) ** 2).sum(axis=1)
    return p.mean(squared / 2 if k == 2 else squared)


def confidence_bins(p: Predictions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's bin, its highest probability, and whether that was for its class."""
    confidence = p.proba.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return bins, confidence, p.proba.argmax(axis=1) == p.y


def _calibration_error(p: Predictions) -> np.ndarray:
    bins, confidence, right = confidence_bins(p)
    return np.abs(p.totals(bins, CALIBRATION_BINS, right - confidence)).sum(axis=1) / p.size


def _calibration_slope(p: Predictions) -> np.ndarray:
    """Models that each give one probability to all rows differ only by their training rows."""
    proba = p.proba[:, p.positive]
    folds = np.zeros(len(proba)) if p.folds is None else p.folds
    if all(np.ptp(proba[folds == fold]) < 1e-9 for fold in np.unique(folds)):
        return np.full(len(p.weights), np.nan)
    return calibration.slope(_positives(p), proba, p.weights)


def _calibration_intercept(p: Predictions) -> np.ndarray:
    return calibration.intercept(_positives(p), p.proba[:, p.positive], p.weights)


def _centred(p: Predictions, values: np.ndarray) -> np.ndarray:
    """(draws, rows). Values that are all equal in a draw come out as exactly 0."""
    values = np.broadcast_to(values, p.weights.shape)
    values = values - np.take_along_axis(values, p.weights.argmax(axis=1)[:, None], axis=1)
    return values - ((p.weights * values).sum(axis=1) / p.size)[:, None]


def _moments(p: Predictions, a: np.ndarray, b: np.ndarray) -> list[np.ndarray]:
    """The two variances and the covariance."""
    a, b = _centred(p, a), _centred(p, b)
    return [(p.weights * product).sum(axis=1) / p.size for product in (a * a, b * b, a * b)]


def _r2(p: Predictions) -> np.ndarray:
    return 1 - _ratio(p.mean(p.errors**2), _moments(p, p.y, p.y)[0])


def _ranks(p: Predictions, values: np.ndarray) -> np.ndarray:
    """(draws, rows). Equal values share the middle of their run."""
    distinct, member = np.unique(values, return_inverse=True)
    counts = p.totals(member, len(distinct))
    return (counts.cumsum(axis=1) - counts / 2)[:, member]


def _spearman(p: Predictions) -> np.ndarray:
    true, predicted, both = _moments(p, _ranks(p, p.y), _ranks(p, p.proba[:, 0]))
    return _ratio(both, np.sqrt(true * predicted), 0.0 if p.validating else np.nan)


def _concordance(p: Predictions) -> np.ndarray:
    true, predicted, both = _moments(p, p.y, p.proba[:, 0])
    return _ratio(2 * both, true + predicted + p.mean(p.errors) ** 2)


@dataclass(frozen=True)
class Metric:
    """All that the workflow knows about a metric."""

    name: str
    label: str
    """Its name in running text."""
    function: Callable[[Predictions], np.ndarray]
    """One value per draw."""
    _: KW_ONLY
    sign: Literal[1, -1, 0] = 1
    """Its direction: `sign * value` is higher for the better model. 0 if too much is as bad as too
    little, so that nothing can be ranked by it."""
    bounds: tuple[float, float] = (0, 1)
    """Its least and greatest value, which no interval passes."""
    needs: Trait = "classes"
    """What a target must be for the metric to apply."""
    of_decisions: bool = True
    """Whether it looks at the decided class, and so at a decision rule."""
    in_units: bool = False
    """Whether it is in the target's own unit, and so may be of any size."""
    tunable: bool = True
    """False if a useless model can be perfect by it."""
    among: Mask | None = None
    """The rows that it is a share of, given two classes. Its interval depends on their count."""
    undefined: str = ""
    """Why it can lack a value, if the target's kind would not say."""

    def __call__(self, predictions: Predictions) -> np.ndarray:
        return self.function(predictions)

    @property
    def lower_is_better(self) -> bool:
        return self.sign < 0


_of_errors = partial(Metric, sign=-1, bounds=(0, np.inf), needs="numbers", in_units=True)
_of_calibration = partial(
    Metric, sign=0, bounds=(-np.inf, np.inf), needs="two classes", of_decisions=False, tunable=False
)
_PANEL = (
    Metric("accuracy", "accuracy", lambda p: p.hits.sum(axis=1) / p.size),
    Metric("balanced_accuracy", "balanced accuracy", _balanced_accuracy),
    Metric("macro_f1", "macro F1", lambda p: p.macro(_f1(p))),
    Metric("weighted_f1", "weighted F1", lambda p: p.weighted(_f1(p))),
    Metric("macro_precision", "macro precision", lambda p: p.macro(_precision(p))),
    Metric("weighted_precision", "weighted precision", lambda p: p.weighted(_precision(p))),
    Metric("macro_recall", "macro recall", lambda p: p.macro(_recall(p))),
    Metric("weighted_recall", "weighted recall", lambda p: p.weighted(_recall(p))),
    _rate("sensitivity", "sensitivity", _positives, True, "positive"),
    Metric("specificity", "specificity", _specificity, among=lambda p: ~_positives(p)),
    _rate("ppv", "positive predictive value", _called, True, "predicted positive"),
    _rate("npv", "negative predictive value", lambda p: ~_called(p), True, "predicted negative"),
    _rate("very_major_error", "very major error rate", _positives, False, "positive"),
    _rate("major_error", "major error rate", lambda p: ~_positives(p), False, "negative"),
    Metric("mcc", "MCC", _mcc, bounds=(-1, 1)),
    Metric("kappa", "kappa", lambda p: _kappa(p, 0), bounds=(-1, 1)),
    Metric(
        "quadratic_kappa",
        "quadratic kappa",
        lambda p: _kappa(p, 2),
        bounds=(-1, 1),
        needs="ordered classes",
    ),
    Metric("roc_auc", "AUROC", lambda p: _mean(p.rankings[0]), of_decisions=False),
    Metric(
        "average_precision",
        "average precision",
        lambda p: _mean(p.rankings[1]),
        of_decisions=False,
    ),
    Metric("log_loss", "log loss", _log_loss, sign=-1, bounds=(0, np.inf), of_decisions=False),
    Metric("brier", "Brier score", _brier, sign=-1, bounds=(0, 2), of_decisions=False),
    Metric(
        "calibration_error", "calibration error", _calibration_error, sign=-1, of_decisions=False
    ),
    _of_calibration(
        "calibration_slope",
        "calibration slope",
        _calibration_slope,
        undefined="Undefined: the probabilities do not vary, or do not overlap between classes.",
    ),
    _of_calibration("calibration_intercept", "calibration intercept", _calibration_intercept),
    _of_errors("rmse", "RMSE", lambda p: np.sqrt(p.mean(p.errors**2))),
    _of_errors("mae", "MAE", lambda p: p.mean(np.abs(p.errors))),
    Metric("r2", "R²", _r2, bounds=(-np.inf, 1), needs="numbers"),
    Metric("spearman", "Spearman correlation", _spearman, bounds=(-1, 1), needs="numbers"),
    Metric("ccc", "concordance", _concordance, bounds=(-1, 1), needs="numbers"),
)
METRICS: dict[str, Metric] = {metric.name: metric for metric in _PANEL}


def per_class(p: Predictions) -> dict[str, np.ndarray]:
    """Of the first draw."""
    scores = {"precision": _precision(p), "recall": _recall(p), "f1": _f1(p)}
    scores = {name: np.where(p.support > 0, values, np.nan) for name, values in scores.items()}
    return {name: values[0] for name, values in scores.items()}


def validation_score(
    metric: str,
    y: np.ndarray,
    proba: np.ndarray,
    positive: int | None = None,
    decided: np.ndarray | None = None,
) -> float:
    """A metric for choosing among epochs or trials."""
    weights = np.ones((1, len(y)))
    predictions = Predictions(
        y=y, proba=proba, weights=weights, positive=positive, validating=True, decided=decided
    )
    return float(METRICS[metric](predictions)[0])
