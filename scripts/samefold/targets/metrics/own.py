"""A user's function f(y_true, y_pred, sample_weight), as a metric of the panel."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any, Literal

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.own_code import fault, imported
from samefold.core.settings import OwnMetric
from samefold.targets.metrics.panel import METRICS, Metric
from samefold.targets.metrics.predictions import Predictions

_SIGNS: dict[str | None, Literal[1, -1, 0]] = {"higher": 1, "lower": -1, None: 0}


def describe(metrics: Mapping[str, OwnMetric]) -> None:
    """Let `METRICS` give their labels and directions. No code of the user's is imported."""
    METRICS.described |= {name: _metric(name, own, _not_computed) for name, own in metrics.items()}


def compute(metrics: Mapping[str, OwnMetric]) -> None:
    """Add them to the panel of a job. Each is imported at its first use."""
    METRICS.update({n: _metric(n, own, partial(_values, n, own)) for n, own in metrics.items()})


def _metric(name: str, own: OwnMetric, function: Callable[[Predictions], np.ndarray]) -> Metric:
    low, high = own.bounds or (None, None)
    return Metric(
        name,
        own.label or name.replace("_", " "),
        function,
        sign=_SIGNS[own.better],
        bounds=(-np.inf if low is None else low, np.inf if high is None else high),
        targets=tuple(own.targets or ()),
        of_decisions=not own.probabilities,
        undefined=f"Undefined: {own.function} has no finite value for these rows.",
    )


def _not_computed(_: Predictions) -> np.ndarray:
    raise RuntimeError("A user's metric is computed only by a study's jobs.")


def _values(name: str, own: OwnMetric, p: Predictions, strict: bool = False) -> np.ndarray:
    """A function is given only the rows that a draw holds, so it may ignore their weights."""
    function, (true, predicted) = _function(name, own.function), _arguments(own, p)
    values = np.full(len(p.weights), np.nan)
    for draw in np.flatnonzero(p.size):
        held = p.weights[draw] > 0
        try:
            with np.errstate(all="ignore"):
                value = function(true[held], predicted[held], p.weights[draw, held])
        except Exception as error:
            if strict or not isinstance(error, ValueError | ArithmeticError):
                cause = fault(error, own.function)
                raise SamefoldError(f"metrics.{name}: {own.function} failed: {cause}.") from None
            continue  # as scikit-learn's do on rows of one class
        if np.size(value) != 1 or np.asarray(value).dtype.kind not in "biuf":
            got = f"{np.size(value)} values" if np.size(value) != 1 else repr(value)
            raise SamefoldError(f"metrics.{name}: {own.function} must return a number; got {got}.")
        values[draw] = np.asarray(value).item()
    return np.where(np.isfinite(values), values, np.nan)


def _arguments(own: OwnMetric, p: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """As scikit-learn's metrics take them. Of two classes, the positive one is 1."""
    if p.proba.shape[1] == 1:
        return p.y, p.proba[:, 0]
    if p.positive is None:
        return p.y, p.proba if own.probabilities else p.predicted
    called = (p.predicted == p.positive).astype(int)
    return (p.y == p.positive).astype(int), p.proba[:, p.positive] if own.probabilities else called


@cache
def _function(name: str, import_path: str) -> Callable[..., Any]:
    function = imported(f"metrics.{name}", import_path)
    if not callable(function) or isinstance(function, type):
        raise SamefoldError(f"metrics.{name}: {import_path} is not a function.")
    taken = list(inspect.signature(function).parameters.values())
    if any(one.name == "sample_weight" or one.kind is one.VAR_KEYWORD for one in taken[2:]):
        return lambda true, predicted, weights: function(true, predicted, sample_weight=weights)
    if taken[2:] and (taken[2].default is taken[2].empty or taken[2].name.startswith("w")):
        return function
    return lambda *given: function(*(np.repeat(v, given[2].astype(int), axis=0) for v in given[:2]))


def direction(name: str, own: OwnMetric, y: np.ndarray, width: int, positive: int | None) -> int:
    """1 or -1 if right predictions of `y` score higher, or lower, than every kind of wrong one that
    scores otherwise: shuffled, too high, too low, and all of one class. Else 0."""
    rng, ones = np.random.default_rng(0), np.ones((1, len(y)))
    if width == 1:
        right = y[:, None]
        ends = [0.8 * end + 0.2 * rng.permutation(right) for end in (y.min(), y.max())]
    else:
        right = 0.9 * np.eye(width)[y] + 0.1 / width
        ends = [np.tile(row, (len(y), 1)) for row in 0.9 * np.eye(width) + 0.1 / width]
    shuffled = rng.permutation(right)
    nearly = np.where(rng.random((len(y), 1)) < 0.2, shuffled, right)
    each = (Predictions(y=y, proba=o, weights=ones, positive=positive) for o in (right, *ends))
    best, *others = (_values(name, own, p)[0] for p in each)
    usual = Predictions(y=y, proba=nearly, weights=ones, positive=positive)
    if np.isnan(near := _values(name, own, usual, strict=True)[0]):
        raise SamefoldError(
            f"metrics.{name}: {own.function} has no finite value, even for good predictions. Does "
            "it divide by a value of 0?"
        )
    others.append(_values(name, own, replace(usual, proba=shuffled))[0])
    leads = (near if np.isnan(best) else best) - np.array(others)
    signs = set(np.sign(leads[np.abs(leads) > 1e-9 * abs(near)]))
    return int(signs.pop()) if len(signs) == 1 else 0


def better(name: str, own: OwnMetric, of_numbers: bool) -> Literal["higher", "lower"] | None:
    """Told from made-up rows, with the fewest classes that the function takes."""
    _function(name, own.function)
    numbers, errors = np.random.default_rng(0).uniform(0.1, 0.9, 120), []
    for width in [1] if of_numbers else range(2, 21):
        y = numbers if of_numbers else np.arange(120) % width
        try:
            sign = direction(name, own, y, width, 1 if width == 2 else None)
        except SamefoldError as error:
            errors.append(error)
        else:
            return None if not sign else "higher" if sign > 0 else "lower"
    raise SamefoldError(
        f"{errors[0]} That was on made-up values, to see whether lower or higher is better. To "
        f"try it on yours only, set metrics.{name}.better."
    )


def check(name: str, own: OwnMetric, y: np.ndarray, width: int, positive: int | None) -> None:
    """On a target's own values."""
    if direction(name, own, y, width, positive) * _SIGNS[own.better] < 0:
        other = "lower" if own.better == "higher" else "higher"
        raise SamefoldError(
            f"metrics.{name}: {own.better} is taken to be better, but right predictions get a "
            f"{other} value than wrong ones. Set metrics.{name}.better to {other}."
        )
