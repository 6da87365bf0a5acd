"""From a model's probabilities to calibrated ones, a predicted class and a set of classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from samefold.core.settings import Deciding
from samefold.targets.evidence import Evidence, conformal_limit, votes_of
from samefold.targets.metrics.panel import METRICS, Predictions
from samefold.targets.metrics.resampling import resampled_weights
from samefold.targets.thresholds import reaches, required_threshold, youden_threshold

TEMPERATURES = np.geomspace(0.1, 10, 93)
"""Bounded, since on a few perfectly separated rows the best temperature tends to 0."""
FLOOR = 1e-3
"""Spread over the classes before a temperature acts, which could not otherwise lift a 0."""
EXPONENTS = np.linspace(0, 1, 11)
DRAWS = 100
TIE = 1e-6
"""Probabilities that differ by this share are equal but for rounding."""


@dataclass(frozen=True, kw_only=True)
class Rule:
    """As it comes, it changes nothing and predicts the most probable class."""

    temperature: float | None = None
    shares: tuple[float, ...] = (1.0,)
    """Of each class among the training rows."""
    prior_exponent: float = 0.0
    """The predicted class has the highest probability / share ** this."""
    set_threshold: float = 0.0
    """A prediction set holds the classes with at least this probability."""
    class_thresholds: tuple[float, ...] = ()
    """If there is one for each class. `set_threshold` is then the least of them."""
    uncalibrated: tuple[int, ...] = ()
    """The classes that too few groups had. Their threshold is 0."""
    threshold: float | None = None
    """With two classes, the probability of the positive one at which the prediction turns."""
    positive: int | None = None
    """That class, if the threshold was set directly. Otherwise it follows from the exponent."""
    required: float | None = None
    """The sensitivity that the threshold was set for, if any."""
    positives: float | None = None
    """How many independent positive rows it was then set on."""

    def calibrated(self, proba: np.ndarray) -> np.ndarray:
        if self.temperature is None:
            return proba
        powers = (proba + FLOOR / proba.shape[1]) ** (1 / self.temperature)
        return powers / powers.sum(axis=1, keepdims=True)

    def decide(self, calibrated: np.ndarray) -> np.ndarray:
        if self.positive is not None and self.threshold is not None:
            called = reaches(calibrated[:, self.positive], self.threshold)
            return np.where(called, self.positive, 1 - self.positive)
        return (calibrated / np.array(self.shares) ** self.prior_exponent).argmax(axis=1)

    def sets(self, calibrated: np.ndarray) -> np.ndarray:
        """(rows, classes). The predicted class is always in, so no set is empty."""
        predicted = self.decide(calibrated)[:, None] == np.arange(calibrated.shape[1])
        return predicted | (calibrated >= (self.class_thresholds or self.set_threshold))


def fit_rule(
    evidence: Evidence, deciding: Deciding, metric: str, positive: int | None, seed: int
) -> Rule:
    counts = np.bincount(evidence.training_y, minlength=evidence.proba.shape[1])
    # A class that training lacked counts as the commonest, so that no correction favours it.
    rule = Rule(shares=tuple((np.where(counts, counts, counts.max()) / counts.sum()).tolist()))
    if deciding.temperature:
        rule = replace(rule, temperature=best_temperature(evidence))
    evidence = evidence.mapped(rule.calibrated)
    rule = _with_sets(rule, evidence, deciding.coverage)
    if positive is not None and (deciding.required or deciding.youden):
        return _with_threshold(rule, evidence, positive, deciding.required)
    if deciding.prior_correction and METRICS[metric].of_decisions:
        rule = replace(rule, prior_exponent=_exponent(evidence, rule, metric, positive, seed))
    if positive is not None:
        divisors = np.array(rule.shares) ** rule.prior_exponent
        rule = replace(rule, threshold=float(divisors[positive] / divisors.sum()))
    return rule


def _with_threshold(rule: Rule, evidence: Evidence, positive: int, required: float | None) -> Rule:
    members, proba = evidence.y == positive, evidence.proba[:, positive]
    if required and members.any():
        threshold, worth = required_threshold(proba[members], evidence.groups[members], required)
        # Down to the next negative row, a lower threshold costs nothing.
        below = proba[~members & ~reaches(proba, threshold)]
        threshold = (threshold + float(below.max())) / 2 if len(below) else threshold
    else:
        threshold, worth = youden_threshold(members, proba), 0.0
    rule = replace(rule, threshold=threshold, positive=positive)
    return replace(rule, required=required, positives=worth) if required else rule


def best_temperature(evidence: Evidence) -> float:
    """By log loss. Rows of a class that their member never met say nothing about its confidence."""
    y, proba = evidence.y, evidence.proba
    informative = _met(evidence)[np.arange(len(y)), y] > 0
    if not informative.any():
        return 1.0
    y, proba = y[informative], proba[informative]
    return fit_temperature(lambda t: Rule(temperature=t).calibrated(proba), y)


def fit_temperature(tempered: Callable[[float], np.ndarray], y: np.ndarray) -> float:
    """The one of `TEMPERATURES` whose probabilities, `tempered(t)`, have the least log loss."""
    with np.errstate(divide="ignore"):
        losses = [-np.log(tempered(t)[np.arange(len(y)), y]).mean() for t in TEMPERATURES]
    return float(TEMPERATURES[np.argmin(losses)])


def _exponent(
    evidence: Evidence, rule: Rule, metric: str, positive: int | None, seed: int
) -> float:
    """The mean of the best exponent over resampled groups. The best on one sample is too noisy."""
    calls = [replace(rule, prior_exponent=e).decide(evidence.proba) for e in EXPONENTS]
    best = []
    for weights in resampled_weights(evidence.groups, DRAWS, np.random.default_rng(seed)):
        drawn = Predictions(
            y=evidence.y, proba=evidence.proba, weights=weights, positive=positive, validating=True
        )
        scores = np.nan_to_num([METRICS[metric](replace(drawn, decided=call)) for call in calls])
        tied = scores == scores.max(axis=0)
        best += (EXPONENTS @ tied / tied.sum(axis=0)).tolist()
    return float(np.mean(best))


def _with_sets(rule: Rule, evidence: Evidence, coverage: float) -> Rule:
    """Each class is calibrated on its own rows, so a rare one is held as often as any other.

    A weak model's probabilities are little more than its training rows' shares. So those of a
    member that met more of a class than the whole training set has are lowered in proportion.
    """
    y, counts = evidence.y, np.bincount(evidence.training_y, minlength=evidence.proba.shape[1])
    met = _met(evidence)
    ratios = counts[y] / counts.sum() * met.sum(axis=1) / met[np.arange(len(y)), y].clip(min=1)
    of_truth = evidence.proba[np.arange(len(y)), y] * np.where(ratios, ratios.clip(max=1), 1)
    votes = votes_of(evidence.groups)
    limits = [
        _class_limit(-of_truth[y == c], evidence.groups[y == c], votes[y == c], coverage)
        for c in range(len(counts))
    ]
    thresholds = tuple(0.0 if limit is None else -limit * (1 - TIE) for limit in limits)
    return replace(
        rule,
        set_threshold=min(thresholds),
        class_thresholds=thresholds,
        uncalibrated=tuple(c for c, limit in enumerate(limits) if limit is None),
    )


def _class_limit(
    errors: np.ndarray, groups: np.ndarray, votes: np.ndarray, coverage: float
) -> float | None:
    """With one vote for each group that has the class, the class reaches the level. With the
    `votes` that its rows have in their whole groups, all classes together do."""
    of_class, of_all = (conformal_limit(errors, groups, coverage, v) for v in (None, votes))
    return None if of_class is None or of_all is None else max(of_class, of_all)


def _met(evidence: Evidence) -> np.ndarray:
    """(rows, classes): the training rows of each class, without those of the row's inner split."""
    held = np.zeros((evidence.inner.max() + 1, evidence.proba.shape[1]), dtype=int)
    np.add.at(held, (evidence.inner, evidence.y), 1)
    return np.bincount(evidence.training_y, minlength=held.shape[1]) - held[evidence.inner]
