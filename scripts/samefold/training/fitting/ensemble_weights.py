"""An ensemble's weights, by greedy selection with replacement (Caruana et al., 2004)."""

from collections.abc import Sequence

import numpy as np

from samefold.targets.evidence import Evidence
from samefold.targets.metrics.resampling import resampled_weights

STEPS = 25
DRAWS = 100
LEAST_CANDIDATES = 4
CLEAR_WINNER = 0.95
LEAST_WEIGHT = 0.02
"""A model with less is dropped, which spares saving and running it."""


def select_weights(each: Sequence[Evidence], truth: np.ndarray, seed: int) -> np.ndarray:
    """Weights that sum to 1, for models that had the same splits.

    Four things keep a few groups from deciding. The loss is the squared distance of the outputs
    from `truth` (the Brier score), where a score of predicted classes jumps with single rows. A
    group counts by the root of its size. Selection is repeated on resampled groups, and averaged.
    And each repeat may pick from only half of the models, and any that is the best in nearly all.
    """
    groups, rng = each[0].groups, np.random.default_rng(seed)
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    errors = np.array([evidence.proba for evidence in each]) - truth
    products = np.einsum("ark,brk,r->rab", errors, errors, sizes[member] ** -0.5)
    draws = np.concatenate(
        [np.tensordot(drawn, products, axes=1) for drawn in resampled_weights(groups, DRAWS, rng)]
    )
    places = rng.permuted(np.tile(np.arange(len(each)), (DRAWS, 1)), axis=1)
    wins = np.bincount(np.einsum("dmm->dm", draws).argmin(axis=1), minlength=len(each))
    allowed = (places < max(LEAST_CANDIDATES, len(each) / 2)) | (wins >= CLEAR_WINNER * DRAWS)
    weights = _greedy(draws, allowed)
    weights[weights < min(LEAST_WEIGHT, weights.max())] = 0
    return weights / weights.sum()


def _greedy(products: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """For (draws, models, models) sums of products of errors, the mean share of picks.

    With n picks of each model, the loss is proportional to n·Pn. A further pick of model m adds
    2(Pn)[m] + P[m, m].
    """
    picks, alone = np.zeros(products.shape[:2]), np.einsum("dmm->dm", products)
    for _ in range(STEPS):
        added = 2 * np.einsum("dab,db->da", products, picks) + alone
        picks[np.arange(len(picks)), np.where(allowed, added, np.inf).argmin(axis=1)] += 1
    return picks.mean(axis=0) / STEPS
