"""How well one column tells another."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import gammaln


def codes_of(values: pd.Series | np.ndarray) -> np.ndarray:
    """A number per distinct value. A gap is a value."""
    codes, distinct = pd.factorize(values)
    return np.where(codes < 0, len(distinct), codes)


def counts_of(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Rows per (code of a, code of b)."""
    width = b.max() + 1
    return np.bincount(a * width + b, minlength=(a.max() + 1) * width).reshape(-1, width)


def log_orders(counts: np.ndarray) -> float:
    """The logarithm of the number of ways to order so many of each kind, row by row."""
    return float(gammaln(counts.sum(axis=-1) + 1).sum() - gammaln(counts + 1).sum())


def chance_of(hits: np.ndarray, y: np.ndarray, groups: np.ndarray, log_rules: float) -> float:
    """At most how likely it is that the best of so many rules has these hits on shuffled classes.

    Rows are shuffled within a group that has several classes. A group that has one counts once.
    """
    y, groups = codes_of(y), codes_of(groups)
    counts = counts_of(groups, y)
    mixed = np.count_nonzero(counts, axis=1) > 1
    shuffles = log_orders(counts[mixed]) + log_orders((counts[~mixed] > 0).sum(axis=0))
    missed, sizes = np.bincount(groups, ~hits), counts.sum(axis=1)
    wrong = missed[mixed].sum() + np.count_nonzero(2 * missed[~mixed] >= sizes[~mixed])
    units = sizes[mixed].sum() + np.count_nonzero(~mixed)
    as_good = log_orders(np.array([wrong, units - wrong])) + wrong * np.log(max(1, y.max()))
    return float(np.exp(min(0, log_rules + as_good - shuffles)))


def one_of_each_group(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The places of rows that a test may take as independent, in random order."""
    order = rng.permutation(len(groups))
    return order[np.sort(np.unique(groups[order], return_index=True)[1])]


def purity(given: np.ndarray, told: np.ndarray) -> float:
    """The share of rows that have the commonest `told` among the rows with their `given`."""
    pairs, sizes = np.unique(given * (told.max() + 1) + told, return_counts=True)
    largest = np.zeros(given.max() + 1, dtype=int)
    np.maximum.at(largest, pairs // (told.max() + 1), sizes)
    return float(largest.sum() / len(given))


def counts_elsewhere(codes: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each row, the classes of other groups' rows with the same value.

    Leaving the row's own group out keeps a value that only names a group from scoring.
    """
    cells = codes_of(groups * (codes.max() + 1) + codes)
    return counts_of(codes, y)[codes] - counts_of(cells, y)[cells]


def lookup_hits(codes: np.ndarray, y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Whether each row has the commonest class among other groups' rows with the same value."""
    elsewhere = counts_elsewhere(codes, y, groups)
    guess = np.where(elsewhere.any(axis=1), elsewhere.argmax(axis=1), np.bincount(y).argmax())
    return guess == y


def threshold_hits(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Whether each row is classed rightly by one interval of `x` per class. `x` has no gaps."""
    of_class = {c: np.sort(x[y == c]) for c in np.bincount(y).nonzero()[0].tolist()}
    classes = sorted(
        of_class,
        key=lambda c: of_class[c][(len(of_class[c]) - 1) // 2] + of_class[c][len(of_class[c]) // 2],
    )
    cuts = []
    for below, above in pairwise(of_class[c] for c in classes):
        right = below.searchsorted(below, "right") - above.searchsorted(below, "right")
        cuts.append(below[right.argmax()])
    return np.array(classes)[np.array(sorted(cuts)).searchsorted(x)] == y
