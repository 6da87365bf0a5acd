"""A few seconds of fitting, to see that a model runs here and to guess how long it will take."""

import time

import numpy as np
import optuna

from samefold.contracts.schedule import schedule_of
from samefold.core.errors import FitError
from samefold.fitting.fitter import Fitter
from samefold.preprocessing.matrices import Matrices
from samefold.tuning.pruning import method
from samefold.tuning.suggestions import draw

POINTS = 4
PROBE_SECONDS = 10
PROBE_ROWS = 128
EPOCHS_PER_PATIENCE = 2
"""A fit that is not pruned lasts on average about this many times the patience."""


def seconds_per_fit(fitter: Fitter) -> float:
    """The mean over a few points of the space. A network is timed on one epoch of a few rows."""
    model, split = fitter.model, fitter.data.inner[0]
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(fitter.seed))
    space = model.space if fitter.tuning.trials else {}
    points = [
        dict(model.defaults),
        *(draw(study.ask(), model.defaults, space) for _ in range(POINTS)),
    ]
    if model.family == "network":
        rows = slice(0, None, max(1, len(split.y) // PROBE_ROWS))
        split = Matrices(split.X[rows], split.y[rows], split.X_val[:16], split.y_val[:16])

    # Imports and warm-up. If the defaults fail, so does the check.
    _seconds(fitter, points[0], split)
    costs, started = [], time.monotonic()
    for params in points[::-1]:
        try:
            costs.append(_seconds(fitter, params, split))
        except FitError:
            continue
        if time.monotonic() - started > PROBE_SECONDS:
            break
    # Under halving, n trials cost about as much as √n whole ones.
    prunes = method(fitter) == "halving" and (
        model.family == "network" or len(fitter.data.inner) > 1
    )
    return float(np.mean(costs)) / (max(1, fitter.tuning.trials) ** 0.5 if prunes else 1)


def _seconds(fitter: Fitter, params: dict, split: Matrices) -> float:
    scale = 1.0
    if fitter.model.family == "network":
        epochs = params["max_epochs"]
        if schedule_of(params).stops_early:
            epochs = min(epochs, EPOCHS_PER_PATIENCE * fitter.tuning.patience)
        scale = epochs * len(fitter.data.inner[0].y) / len(split.y)
        params = params | {"max_epochs": 1, "swa_start_epoch": None}
    started = time.perf_counter()
    (member,) = fitter.fit_many(params, [split], [0])
    member.outputs(split.X_val, fitter.unit.device)
    return scale * (time.perf_counter() - started)
