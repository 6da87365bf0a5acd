"""Preprocessing one outer fold."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.core.settings import Block
from samefold.data.table import Table
from samefold.folds.preprocessing.alignment import AligningScaler
from samefold.folds.preprocessing.blocks import plan_columns, without
from samefold.folds.preprocessing.matrices import DeferredMatrices, FoldData, Matrices, Transformer
from samefold.folds.preprocessing.selection import Relevance, columns_kept, fit_selected
from samefold.folds.preprocessing.spectrum_scaler import SpectrumScaler
from samefold.folds.splits import Inner, Splits
from samefold.targets.task import Task

Fit = Callable[[Any, Relevance], Transformer]
"""Fits preprocessing to training rows."""
MOST_BYTES = 400_000_000
"""Beyond this, a fold's spectra are stored once, and not once for each of its splits."""


def preprocess_fold(
    table: Table, task: Task, splits: Splits, number: int, rules: Sequence[Block]
) -> tuple[FoldData, list[Transformer]]:
    """The matrices, and a preprocessor for each inner split and then for all training rows."""
    fold = splits.fold(number)
    fit = _FITS[table.input_kind.key](table, task, splits, rules)
    every = [*fold.inner, Inner(fold.train, fold.train[:0])]
    preprocessors = [
        fit(table.inputs(split.train), partial(task.kind.relevance, y=task.y[split.train]))
        for split in every
    ]
    matrices: list[Matrices] = []
    rows = table.inputs(fold.train)
    for split, fitted in zip(every, preprocessors, strict=True):
        parts = split.train, split.validation
        if isinstance(rows, np.ndarray) and len(every) * rows.nbytes > MOST_BYTES:
            places = [pd.Index(fold.train).get_indexer(pd.Index(part)) for part in parts]
            matrices.append(DeferredMatrices(rows, task.y[fold.train], places, fitted))
        else:
            X, X_val = (fitted.transform(table.inputs(part)) for part in parts)
            matrices.append(Matrices(X, task.y[split.train], X_val, task.y[split.validation]))
    data = FoldData(kind=task.kind, inner=matrices[:-1], whole=matrices[-1])
    return data, preprocessors


def input_width(table: Table, task: Task, rules: Sequence[Block]) -> int:
    """The columns that the rules keep, or the bins."""
    if table.input_kind.has_columns:
        return columns_kept(plan_columns(table, task.features, rules))
    return table.inputs(task.rows[:0]).shape[1]


def _for_columns(table: Table, task: Task, splits: Splits, rules: Sequence[Block]) -> Fit:
    plans = without(plan_columns(table, task.features, rules), splits.hidden)
    plans = [plan for plan in plans if plan.name != splits.split_by]
    if not plans:
        raise SamefoldError(
            f"protocols.{splits.protocol}: {splits.split_by!r} is held out; no feature is left."
        )
    return partial(fit_selected, plans)


def _for_spectra(table: Table, task: Task, splits: Splits, rules: Sequence[Block]) -> Fit:
    assert table.spectra is not None
    scaler = AligningScaler if table.spectra.preparation.align else SpectrumScaler
    return partial(scaler.fit, table.spectra)


_FITS = {"columns": _for_columns, "spectra": _for_spectra}
