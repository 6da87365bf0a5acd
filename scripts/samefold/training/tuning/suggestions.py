"""Between a model's space and Optuna's suggestions."""

import json
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import optuna

from samefold.models.space import RANDOM_TRIALS, Choice, Depends, Dimension, Range


def sampler(seed: int) -> optuna.samplers.TPESampler:
    """Its settings are stated, since Optuna 4 and 5 have different defaults."""
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        return optuna.samplers.TPESampler(
            n_startup_trials=RANDOM_TRIALS,
            n_ei_candidates=24,
            multivariate=True,
            group=False,
            constant_liar=False,  # it serves trials that run side by side, which ours never do
            seed=seed,
        )


def draw(
    trial: optuna.Trial, defaults: Mapping[str, Any], space: Mapping[str, Dimension]
) -> dict[str, Any]:
    """All of a model's parameters: those of the space from `trial`, the rest at their defaults."""
    params = dict(defaults)
    for name, dimension in space.items():
        label, dimension = _resolved(name, dimension, params)
        if isinstance(dimension, Choice):
            # As JSON, since Optuna cannot hold a choice that is a list.
            texts = [json.dumps(value) for value in dimension.values]
            params[name] = dimension.values[texts.index(trial.suggest_categorical(label, texts))]
        elif dimension.whole:
            low, high, step = int(dimension.low), int(dimension.high), int(dimension.step or 1)
            params[name] = trial.suggest_int(label, low, high, step=step, log=dimension.log)
        else:
            params[name] = trial.suggest_float(
                label, dimension.low, dimension.high, step=dimension.step, log=dimension.log
            )
    return params


def as_optuna(
    params: Mapping[str, Any], space: Mapping[str, Dimension], X: np.ndarray
) -> dict[str, Any]:
    """The point of the space that is nearest to `params`, in the terms that `draw` uses."""
    point: dict[str, Any] = {}
    # What scikit-learn means by these words, on the training rows `X`.
    numbers = {"sqrt": X.shape[1] ** -0.5, "scale": 1 / (X.shape[1] * X.var(dtype=float) or 1)}
    for name, dimension in space.items():
        label, dimension = _resolved(name, dimension, params)
        value = params.get(name)
        if isinstance(dimension, Choice):
            if name in params:
                point[label] = json.dumps(dimension.nearest(value))
        elif name in params:
            point[label] = dimension.nearest(numbers.get(str(value), value))
    return point


def _resolved(
    name: str, dimension: Dimension, params: Mapping[str, Any]
) -> tuple[str, Range | Choice]:
    """Each case of a dependent range is a parameter of its own to Optuna."""
    if not isinstance(dimension, Depends):
        return name, dimension
    case = params[dimension.on]
    if case in dimension.cases:
        return f"{name}[{case}]", dimension.cases[case]
    return name, dimension.otherwise
