"""How well one column tells another."""

from itertools import pairwise

import numpy as np
import pandas as pd


def codes_of(values: pd.Series | np.ndarray) -> np.ndarray:
    """A number per distinct value. A gap is a value."""
    return pd.factorize(values, use_na_sentinel=False)[0]


def counts_of(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Rows per (code of a, code of b)."""
    width = b.max() + 1
    return np.bincount(a * width + b, minlength=(a.max() + 1) * width).reshape(-1, width)


def purity(given: np.ndarray, told: np.ndarray) -> float:
    """The share of rows that have the commonest `told` among the rows with their `given`."""
    pairs, sizes = np.unique(given * (told.max() + 1) + told, return_counts=True)
    largest = np.zeros(given.max() + 1, dtype=int)
    np.maximum.at(largest, pairs // (told.max() + 1), sizes)
    return float(largest.sum() / len(given))


def lookup_hits(codes: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Whether each row has the commonest class among other groups' rows with the same value.

    Leaving the row's own group out keeps a value that only names a group from scoring.
    """
    cells = codes_of(groups * (codes.max() + 1) + codes)
    elsewhere = counts_of(codes, y)[codes] - counts_of(cells, y)[cells]
    guess = np.where(elsewhere.any(axis=1), elsewhere.argmax(axis=1), np.bincount(y).argmax())
    return guess == y


def threshold_hits(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Whether each row is classed rightly by one interval of `x` per class. `x` has no gaps."""
    classes = sorted(set(y), key=lambda c: np.median(x[y == c]))
    cuts = []
    for lower, upper in pairwise(classes):
        below, above = np.sort(x[y == lower]), np.sort(x[y == upper])
        right = np.searchsorted(below, below, "right") - np.searchsorted(above, below, "right")
        cuts.append(below[right.argmax()])
    return np.array(classes)[np.searchsorted(np.sort(cuts), x)] == y
