"""An ensemble's weights, by greedy selection with replacement (Caruana et al., 2004)."""

from collections.abc import Sequence

import numpy as np

from samefold.decisions.evidence import Evidence
from samefold.evaluation.resampling import resampled_weights

STEPS = 25
DRAWS = 100
LEAST_WEIGHT = 0.02
"""A model with less is dropped, which spares saving and running it."""


def select_weights(each: Sequence[Evidence], seed: int) -> np.ndarray:
    """Weights that sum to 1, for models that had the same splits.

    Two things keep a few groups from deciding. The loss is the Brier score, which is smooth and
    bounded, where a score of predicted classes jumps with single rows. And selection is repeated
    on resampled groups and averaged. Rare classes count more, by the root of their rarity.
    """
    y, groups = each[0].y, each[0].groups
    errors = np.array([own.proba for own in each]) - np.eye(each[0].proba.shape[1])[y]
    errors *= np.bincount(y)[y, None] ** -0.25
    products = np.einsum("ark,brk->rab", errors, errors)  # (rows, models, models)
    draws = resampled_weights(groups, DRAWS, np.random.default_rng(seed))
    weights = _greedy(np.concatenate([np.tensordot(own, products, axes=1) for own in draws]))
    weights[weights < min(LEAST_WEIGHT, weights.max())] = 0
    return weights / weights.sum()


def _greedy(products: np.ndarray) -> np.ndarray:
    """For (draws, models, models) sums of products of errors, the mean share of picks.

    With n picks of each model, the loss is proportional to n·Pn. A further pick of model m adds
    2(Pn)[m] + P[m, m].
    """
    picks, own = np.zeros(products.shape[:2]), np.einsum("dmm->dm", products)
    for _ in range(STEPS):
        added = 2 * np.einsum("dab,db->da", products, picks) + own
        picks[np.arange(len(picks)), added.argmin(axis=1)] += 1
    return picks.mean(axis=0) / STEPS
