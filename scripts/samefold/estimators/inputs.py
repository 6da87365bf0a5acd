"""What an estimator's `fit` is given: its rows, their weights, and which of them validate."""

from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.folds.allocation import held_out_sets


def row_weights(y: np.ndarray, sample_weight: Any = None) -> np.ndarray | None:
    if sample_weight is None:
        return None
    rows, weights = len(y), np.asarray(sample_weight, dtype=float)
    usable = np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
    if weights.shape != (rows,) or not usable:
        raise SamefoldError(
            f"sample_weight: expected a number, 0 or more, for each of {rows} rows, and not all 0."
        )
    if len(np.unique(y[weights > 0])) < 2:
        raise SamefoldError("sample_weight: the rows that have any weight are all of one class.")
    return weights / weights.max()


def matrix_of(X: Any) -> Any:
    """A data set, such as MaldiAMRKit's `MaldiSet`, holds its matrix as `X`."""
    return X if isinstance(X, pd.DataFrame) else getattr(X, "X", X)


def numeric_header(X: Any) -> np.ndarray | None:
    """The m/z of a DataFrame's bins. scikit-learn itself checks only headers that are text."""
    header = np.asarray(getattr(X, "columns", []))
    counts_columns = header.dtype.kind == "i" and np.array_equal(header, np.arange(len(header)))
    is_axis = len(header) and header.dtype.kind in "if" and not counts_columns
    return header.astype(float) if is_axis else None


def validation_mask(
    y: np.ndarray, groups: Any, rows: Any, fraction: float, seed: int
) -> np.ndarray:
    """Mark `rows` if given; else draw `fraction` of the rows, stratified, in whole `groups`."""
    codes, names = pd.factorize(pd.Series([] if groups is None else list(groups)))
    if len(blank := np.flatnonzero(codes < 0)):
        raise SamefoldError(f"groups: rows {listed(blank)} have none. Give every row a group.")
    if rows is not None:
        held = np.zeros(len(y), dtype=bool)
        try:
            held[np.asarray(rows)] = True
        except IndexError as error:
            raise SamefoldError(f"validation_rows: give indices or a mask of X: {error}.") from None
        if groups is not None and len(both := np.intersect1d(codes[held], codes[~held])):
            raise SamefoldError(f"validation_rows: the groups {quoted(names[both])} are split.")
        return held
    if not 0 < fraction < 1:
        raise SamefoldError(f"validation_fraction: expected between 0 and 1; got {fraction}.")
    if groups is not None and len(names) < 2:
        raise SamefoldError("groups: setting one aside for validation needs two or more; got 1.")
    return held_out_sets(
        y, None if groups is None else codes, folds=1, fraction=fraction, seed=seed
    )[0]
