"""A unit's final fit."""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.seeds import derive_seed
from samefold.core.settings import FINAL, Deciding
from samefold.core.software import device_name
from samefold.folds.preprocessing.matrices import Transformer
from samefold.folds.splits import Splits
from samefold.targets.evidence import Evidence
from samefold.targets.task import Task
from samefold.training.fitting.fitted import FittedModel
from samefold.training.fitting.fitter import Fitter, inner_scores
from samefold.training.fitting.member import Member
from samefold.training.fitting.record import UnitRecord
from samefold.training.fitting.refit import refitted

log = logging.getLogger(__name__)


def final_fit(
    fitter: Fitter,
    search: dict[str, Any],
    preprocessors: Sequence[Transformer],
    task: Task,
    splits: Splits,
    deciding: Deciding,
) -> tuple[FittedModel, UnitRecord]:
    """The model to test, and a record of how it came about.

    A tuned model is its best trial, seeds included: one member per inner split. Three kinds are
    then fitted again on all training rows: a final model; one whose splits are in time order, since
    no member has learned from the newest rows; and an untuned one that needs no validation rows.
    Their rules too come from the inner members. The runners-up are made as the best trial is.
    """
    unit, data, trial, params = fitter.unit, fitter.data, search["best_trial"], search["params"]
    needs_no_validation = trial is None and fitter.model.family == "conventional"
    takes_all = unit.protocol == FINAL or splits.in_time_order or needs_no_validation
    seeds = [fitter.fit_seed(trial or 0, number) for number in range(len(data.inner))]
    if not fitter.model.learns:
        deciding = Deciding(coverage=deciding.coverage)
    metric, started = fitter.tuning.metric, time.perf_counter()
    *of_splits, whole = preprocessors
    of_trial = dict(fitter.fitted)

    def model_of(number: int, settings: dict[str, Any], deciding: Deciding) -> FittedModel:
        inner = of_trial[number] = of_trial.get(number) or list(fitter.members(settings, number))
        members = refitted(fitter, settings, number, inner, task, splits) if takes_all else inner
        evidence = _evidence(fitter, task, splits, inner, members[0] if takes_all else None)
        rule = data.kind.fit_rule(evidence, deciding, metric, derive_seed(fitter.seed, "rule"))
        return FittedModel(
            name=unit.model,
            model=fitter.model,
            kind=data.kind,
            members=list(
                zip([whole] * len(members) if takes_all else of_splits, members, strict=True)
            ),
            whole=whole,
            rule=rule,
            evidence=evidence.mapped(rule.calibrated),
        )

    try:
        fitted = model_of(trial or 0, params, deciding)
        scores = inner_scores(fitted.evidence, fitted.rule, metric, data.kind.positive)
        only_calibrated = Deciding(temperature=deciding.temperature)
        runners_up = {
            number: model_of(number, search["trials"][number]["params"], only_calibrated)
            for number in search.get("runners_up", [])
        }
    except SamefoldError as error:
        raise SamefoldError(f"{unit.title}: {error}") from error
    members = of_trial[trial or 0]
    if diverged := any(member.diverged for member in members):
        log.warning("%s: training diverged; its best earlier epoch was kept.", unit.title)

    matrices = [data.whole] * len(fitted.members) if takes_all else data.inner
    record = UnitRecord(
        **unit.place,
        training_score=scores["training_score"],
        validation_score=scores["validation_score"],
        seed=fitter.seed,
        device=unit.device,
        device_name=device_name(unit.device),
        fitted_on="all training rows" if takes_all else "inner training rows",
        rule=vars(fitted.rule),
        seconds=round(time.perf_counter() - started, 3),
        params=params,
        trials=search["trials"],
        best_trial=trial,
        pruning=search.get("pruning"),
        training_rows=[len(split.y) for split in matrices],
        features=[split.X_val.shape[1] for split in matrices],
        fit_seeds=seeds[: len(matrices)],
        history=[
            epoch | {"selected": epoch["epoch"] == member.best_epoch, "inner": number}
            for number, member in enumerate(members)
            for epoch in member.history
        ],
        diverged=diverged,
        precision=members[0].precision,
        threads=unit.threads,
    )
    return replace(fitted, runners_up=runners_up), record


def _evidence(
    fitter: Fitter, task: Task, splits: Splits, members: list[Member], whole: Member | None
) -> Evidence:
    fold, data, device = splits.fold(fitter.unit.fold), fitter.data, fitter.unit.device
    trained = [(whole, data.whole, fold.train)] if whole else []
    trained = trained or list(zip(members, data.inner, (s.train for s in fold.inner), strict=True))
    total = np.zeros((len(task.y), data.kind.width))
    count = np.zeros((len(task.y), 1))
    for member, matrices, rows in trained:
        total[rows] += member.outputs(matrices.X, device)
        count[rows] += 1
    rows = np.concatenate([split.validation for split in fold.inner])
    return Evidence(
        rows=rows,
        inner=np.concatenate([np.full(len(s.validation), n) for n, s in enumerate(fold.inner)]),
        groups=task.group_codes()[rows] if splits.grouped else rows,
        y=task.y[rows],
        proba=np.vstack(
            [m.outputs(split.X_val, device) for m, split in zip(members, data.inner, strict=True)]
        ),
        training_y=task.y[fold.train],
        training_proba=(total / np.where(count, count, np.nan))[fold.train],
    )
