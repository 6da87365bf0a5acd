"""The forms in which a classifier is given its rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError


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


def on_array_or_frame(method: Callable[[Any], Any], X: np.ndarray) -> Any:
    """Some warpers take only an array, and MaldiAMRKit's only a DataFrame. None says which."""
    try:
        return method(X)
    except AttributeError:
        return method(pd.DataFrame(X))


def numeric_header(X: Any) -> np.ndarray | None:
    """The m/z of a DataFrame's bins. scikit-learn itself checks only headers that are text."""
    header = np.asarray(getattr(X, "columns", []))
    counts_columns = header.dtype.kind == "i" and np.array_equal(header, np.arange(len(header)))
    return (
        header.astype(float)
        if len(header) and header.dtype.kind in "if" and not counts_columns
        else None
    )
