"""The metric panel. A new metric is a function and an entry of `_PANEL`.

Every metric takes a weight per row for several draws at once, so one definition serves an
epoch's validation score and thousands of resamples. A class that the rows lack is no failure:
an average over classes leaves it out. A class that is there but never predicted has a precision
of 0. A metric is NaN where it is undefined.
"""

from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Literal

import numpy as np

from samefold.targets.metrics.calibration import (
    CALIBRATION_BINS as CALIBRATION_BINS,
    calibration_error,
    calibration_intercept,
    calibration_slope,
    confidence_bins as confidence_bins,
)
from samefold.targets.metrics.predictions import Predictions, class_mean, ratio
from samefold.targets.metrics.ranking import average_precision, roc_auc

Trait = Literal["classes", "two classes", "ordered classes", "numbers"]
Mask = Callable[[Predictions], np.ndarray]


def _precision(p: Predictions) -> np.ndarray:
    return ratio(p.hits, p.calls, 0.0)


def _recall(p: Predictions) -> np.ndarray:
    return ratio(p.hits, p.support, 0.0)


def _f1(p: Predictions) -> np.ndarray:
    return ratio(2 * p.hits, p.support + p.calls, 0.0)


def _balanced_accuracy(p: Predictions) -> np.ndarray:
    return p.contrast(class_mean(ratio(p.hits, p.support)))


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
        lambda p: ratio(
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
    per_class = ratio(others - (p.calls - p.hits), others)
    return p.macro(per_class) if p.positive is None else per_class[:, p.positive]


def _mcc(p: Predictions) -> np.ndarray:
    covariance = p.hits.sum(axis=1) * p.size - (p.support * p.calls).sum(axis=1)
    true, predicted = (p.size**2 - (counts**2).sum(axis=1) for counts in (p.support, p.calls))
    return p.contrast(ratio(covariance, np.sqrt(true * predicted), 0.0))


def _kappa(p: Predictions, power: int) -> np.ndarray:
    index = np.arange(p.proba.shape[1])
    distance = np.abs(index[:, None] - index)
    penalty = np.where(distance > 0, distance**power, 0)
    by_chance = ((p.support @ penalty) * p.calls).sum(axis=1) / p.size
    return p.contrast(1 - ratio((p.confusion * penalty).sum(axis=(1, 2)), by_chance))


def _log_loss(p: Predictions) -> np.ndarray:
    tiny = np.finfo(float).eps
    return p.mean(-np.log(p.proba[np.arange(len(p.y)), p.y].clip(tiny, 1 - tiny)))


def _brier(p: Predictions) -> np.ndarray:
    k = p.proba.shape[1]
    squared = ((p.proba - np.eye(k)[p.y]) ** 2).sum(axis=1)
    return p.mean(squared / 2 if k == 2 else squared)


def _scaled_brier(p: Predictions) -> np.ndarray:
    """1 is perfect, and 0 is what giving every row the classes' shares would score."""
    squared = ((p.proba - np.eye(p.proba.shape[1])[p.y]) ** 2).sum(axis=1)
    shares = p.support / p.size[:, None]
    return 1 - ratio(p.mean(squared), 1 - (shares**2).sum(axis=1))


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
    return 1 - ratio(p.mean(p.errors**2), _moments(p, p.y, p.y)[0])


def _ranks(p: Predictions, values: np.ndarray) -> np.ndarray:
    """(draws, rows). Equal values share the middle of their run."""
    distinct, member = np.unique(values, return_inverse=True)
    counts = p.totals(member, len(distinct))
    return (counts.cumsum(axis=1) - counts / 2)[:, member]


def _spearman(p: Predictions) -> np.ndarray:
    true, predicted, both = _moments(p, _ranks(p, p.y), _ranks(p, p.proba[:, 0]))
    return ratio(both, np.sqrt(true * predicted), 0.0 if p.validating else np.nan)


def _concordance(p: Predictions) -> np.ndarray:
    true, predicted, both = _moments(p, p.y, p.proba[:, 0])
    return ratio(2 * both, true + predicted + p.mean(p.errors) ** 2)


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
    targets: tuple[str, ...] = ()
    """A user's own metric names those that it is for, instead."""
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

    @property
    def is_own(self) -> bool:
        return bool(self.targets)

    def is_for(self, target: str, traits: set[Trait]) -> bool:
        return target in self.targets if self.is_own else self.needs in traits


class Panel(dict[str, Metric]):
    """The metrics that can be computed. Looking one up also finds a user's own that is only
    `described`, as in a process that reads results and runs no code of theirs."""

    described: dict[str, Metric]

    def __init__(self, metrics: Iterable[Metric]) -> None:
        super().__init__({metric.name: metric for metric in metrics})
        self.described = {}

    def __missing__(self, name: str) -> Metric:
        return self.described[name]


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
    Metric("roc_auc", "AUROC", roc_auc, of_decisions=False),
    Metric("average_precision", "average precision", average_precision, of_decisions=False),
    Metric("log_loss", "log loss", _log_loss, sign=-1, bounds=(0, np.inf), of_decisions=False),
    Metric("brier", "Brier score", _brier, sign=-1, bounds=(0, 2), of_decisions=False),
    Metric(
        "scaled_brier",
        "scaled Brier score",
        _scaled_brier,
        bounds=(-np.inf, 1),
        of_decisions=False,
        tunable=False,
    ),
    Metric(
        "calibration_error", "calibration error", calibration_error, sign=-1, of_decisions=False
    ),
    _of_calibration(
        "calibration_slope",
        "calibration slope",
        calibration_slope,
        undefined="Undefined: the probabilities do not vary, or do not overlap between classes.",
    ),
    _of_calibration("calibration_intercept", "calibration intercept", calibration_intercept),
    _of_errors("rmse", "RMSE", lambda p: np.sqrt(p.mean(p.errors**2))),
    _of_errors("mae", "MAE", lambda p: p.mean(np.abs(p.errors))),
    Metric("r2", "R²", _r2, bounds=(-np.inf, 1), needs="numbers"),
    Metric("spearman", "Spearman correlation", _spearman, bounds=(-1, 1), needs="numbers"),
    Metric("ccc", "concordance", _concordance, bounds=(-1, 1), needs="numbers"),
)
METRICS = Panel(_PANEL)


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
