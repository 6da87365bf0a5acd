"""A unit's final fit."""

import logging
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from samefold.errors import SamefoldError
from samefold.estimators.fitted import FittedModel
from samefold.evaluation.software import device_name
from samefold.preprocessing.matrices import Transformer
from samefold.tuning.unit import Fitter

log = logging.getLogger(__name__)


def final_fit(
    fitter: Fitter,
    search: dict[str, Any],
    preprocessors: Sequence[Transformer],
    classes: list[str],
) -> tuple[FittedModel, dict[str, Any]]:
    """The model to test, and a record of how it came about.

    A tuned model is its best trial again, seeds included: one member per inner split. Only an
    untuned model that needs no validation rows is fitted on all training rows.
    """
    unit, data, trial = fitter.unit, fitter.data, search["best_trial"]
    takes_all = trial is None and fitter.model.family == "conventional"
    splits = [data.whole] if takes_all else data.inner
    *inner, whole = preprocessors
    seeds = [fitter.fit_seed(trial or 0, number) for number in range(len(splits))]

    started = time.perf_counter()
    try:
        members = [fitter.fit(search["params"], *pair) for pair in zip(splits, seeds, strict=True)]
        seconds = time.perf_counter() - started
        # Even a model that took all rows needs a validation score, to be chosen among others.
        checked = (
            [fitter.fit(search["params"], s, seeds[0]) for s in data.inner]
            if takes_all
            else members
        )
        validation = [
            fitter.score(m, s.X_val, s.y_val) for m, s in zip(checked, data.inner, strict=True)
        ]
        training = [fitter.score(m, s.X, s.y) for m, s in zip(members, splits, strict=True)]
    except SamefoldError as error:
        raise SamefoldError(f"{unit.title}: {error}") from error
    if diverged := any(member.diverged for member in members):
        log.warning("%s: training diverged; its best earlier epoch was kept.", unit.title)
    record = {
        "fitted_on": "all training rows" if takes_all else "inner training rows",
        "training_rows": [len(split.y) for split in splits],
        "features": [split.X.shape[1] for split in splits],
        "best_trial": trial,
        "params": search["params"],
        "training_score": float(np.mean(training)),
        "validation_score": float(np.mean(validation)),
        "diverged": diverged,
        "seed": fitter.seed,
        "fit_seeds": seeds,
        "device": unit.device,
        "device_name": device_name(unit.device),
        "threads": unit.threads,
        "seconds": round(seconds, 3),
        "history": [
            epoch | {"selected": epoch["epoch"] == member.best_epoch, "inner": number}
            for number, member in enumerate(members)
            for epoch in member.history
        ],
    }
    pairs = list(zip([whole] if takes_all else inner, members, strict=True))
    return FittedModel(
        name=unit.model, target=unit.target, classes=classes, members=pairs, whole=whole
    ), record
