"""Which columns can stand in for each other."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from samefold.folds.preprocessing.categorical import category_keys

MOST_CATEGORIES = 200
"""Of one column, the commonest. The others count as one."""


def correlated_sets(
    frame: pd.DataFrame, categorical: Collection[str], least: float
) -> list[np.ndarray]:
    """The places of the columns in each set, where every two have an association above `least`."""
    if frame.shape[1] < 2:
        return []
    distances = squareform(1 - association(frame, categorical).clip(max=1), checks=False)
    sets = fcluster(linkage(distances, "complete"), 1 - least - 1e-9, "distance")
    return [np.flatnonzero(sets == number) for number in np.flatnonzero(np.bincount(sets) > 1)]


def association(frame: pd.DataFrame, categorical: Collection[str]) -> np.ndarray:
    """From 0 to 1, for each pair of columns.

    This one formula gives |Spearman's rho| for two numbers, and Tschuprow's T for two categories.
    """
    bases = [basis(cells, name in categorical) for name, cells in frame.items()]
    starts, every = np.cumsum([0, *(block.shape[1] for block in bases[:-1])]), np.hstack(bases)
    shared = np.array(
        [np.add.reduceat(((block.T @ every) ** 2).sum(axis=0), starts) for block in bases]
    )
    sizes = np.sqrt(np.diag(shared).clip(min=1))
    return np.sqrt(shared / np.outer(sizes, sizes))


def basis(cells: pd.Series, categorical: bool) -> np.ndarray:
    """(rows, directions) in which a column varies, centred and of length 1.

    A number has one, its ranks. A gap takes the middle rank.
    """
    if categorical:
        keys = pd.Series(category_keys(cells))
        common = keys.where(keys.isin(keys.value_counts().index[:MOST_CATEGORIES]))
        marks = pd.get_dummies(pd.factorize(common)[0], dtype=float).to_numpy()
        return (marks - marks.mean(axis=0)) / np.sqrt(marks.sum(axis=0))
    ranks = cells.rank()
    centred = (ranks - ranks.mean()).fillna(0).to_numpy(dtype=float)
    return centred[:, None] / (np.linalg.norm(centred) or 1)
