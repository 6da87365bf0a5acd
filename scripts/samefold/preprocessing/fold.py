"""Preprocessing one outer fold."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from samefold.core.errors import SamefoldError
from samefold.data.table import Table
from samefold.folds.splits import Inner, Splits
from samefold.preprocessing.blocks import plan_columns, without
from samefold.preprocessing.matrices import FoldData, Matrices, Transformer
from samefold.preprocessing.selection import Relevance, fit_selected
from samefold.preprocessing.spectrum_scaler import SpectrumScaler
from samefold.settings import Block
from samefold.targets.task import Task


def preprocess_fold(
    table: Table, task: Task, splits: Splits, number: int, rules: Sequence[Block]
) -> tuple[FoldData, list[Transformer]]:
    """The matrices, and a preprocessor for each inner split and then for all training rows."""
    fold = splits.fold(number)
    fit = _fitter(table, task, splits, rules)
    matrices, preprocessors = [], []
    for split in [*fold.inner, Inner(fold.train, fold.train[:0])]:
        training, validation = table.inputs(split.train), table.inputs(split.validation)
        preprocessor = fit(training, partial(task.kind.relevance, y=task.y[split.train]))
        X, X_val = preprocessor.transform(training), preprocessor.transform(validation)
        matrices.append(Matrices(X, task.y[split.train], X_val, task.y[split.validation]))
        preprocessors.append(preprocessor)
    data = FoldData(kind=task.kind, inner=matrices[:-1], whole=matrices[-1])
    return data, preprocessors


def _fitter(
    table: Table, task: Task, splits: Splits, rules: Sequence[Block]
) -> Callable[[Any, Relevance], Transformer]:
    if (spectra := table.spectra) is not None:
        return partial(SpectrumScaler.fit, spectra)
    plans = without(plan_columns(table, task.features, rules), splits.hidden)
    plans = [plan for plan in plans if plan.name != splits.split_by]
    if not plans:
        raise SamefoldError(
            f"protocols.{splits.protocol}: {splits.split_by!r} is held out; no feature is left."
        )
    return partial(fit_selected, plans)
