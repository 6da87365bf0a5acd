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
    preprocessors = preprocessors[-1:] if takes_all else preprocessors[:-1]
    seeds = [fitter.fit_seed(trial or 0, inner) for inner in range(len(splits))]

    started = time.perf_counter()
    try:
        members = [fitter.fit(search["params"], *pair) for pair in zip(splits, seeds, strict=True)]
        scores = [] if takes_all else list(map(fitter.score, members, splits))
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
        "validation_score": float(np.mean(scores)) if scores else None,
        "diverged": diverged,
        "seed": fitter.seed,
        "fit_seeds": seeds,
        "device": unit.device,
        "device_name": device_name(unit.device),
        "threads": unit.threads,
        "seconds": round(time.perf_counter() - started, 3),
        "history": [
            epoch | {"selected": epoch["epoch"] == member.best_epoch, "inner": inner}
            for inner, member in enumerate(members)
            for epoch in member.history
        ],
    }
    pairs = list(zip(preprocessors, members, strict=True))
    return FittedModel(name=unit.model, target=unit.target, classes=classes, members=pairs), record
