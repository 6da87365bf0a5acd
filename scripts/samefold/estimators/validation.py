"""Choosing an estimator's own validation rows."""

from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.folds.allocation import held_out_sets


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
