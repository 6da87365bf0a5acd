"""Telling that a column of new rows is in another unit than it was in training."""

import numpy as np
import pandas as pd

from samefold.folds.preprocessing.numeric import NumericColumns, numbers_of
from samefold.folds.preprocessing.preprocessor import Preprocessor

LEAST_FACTOR = 2
"""Pounds for kilograms is the smallest common change, at 2.2."""
LEAST_VALUES = 8
"""With fewer different values, their median may be anywhere in the training range by chance."""


def moved_columns(fitted: Preprocessor, rows: pd.DataFrame) -> dict[str, tuple[float, float]]:
    """The median size in training and in `rows`, of each column that has moved as a whole.

    Zeros are left out, since they are the same in every unit.
    """
    moved, rows = {}, fitted.renamed(rows)
    for block in fitted.columns:
        if not isinstance(block, NumericColumns) or block.sizes is None:
            continue
        each = zip(block.names, np.abs(numbers_of(rows, block.names)), block.sizes, strict=True)
        for name, values, (least, low, usual, high, most) in each:
            if len(values := values[values > 0]) == 0:
                continue
            if len(np.unique(values)) < LEAST_VALUES:
                low, high = least / LEAST_FACTOR, most * LEAST_FACTOR
            median = float(np.median(values))
            if median < min(low, usual / LEAST_FACTOR) or median > max(high, usual * LEAST_FACTOR):
                moved[name] = float(usual), median
    return moved
