"""AUROC and average precision, of each class against the rest, for several draws at once."""

import numpy as np

from samefold.targets.metrics.predictions import Predictions, class_mean, ratio


def roc_auc(p: Predictions) -> np.ndarray:
    return class_mean(_areas(p)[0])


def average_precision(p: Predictions) -> np.ndarray:
    return class_mean(_areas(p)[1])


def _areas(p: Predictions) -> np.ndarray:
    if "areas" not in p.kept:
        p.kept["areas"] = _within_folds(p)
    return p.kept["areas"]


def _within_folds(p: Predictions) -> np.ndarray:
    """(2, draws, classes).

    Two fitted models score on different scales, so rows are ranked within their fold. The folds
    that have both the class and others are then averaged, weighted by their rows.
    """
    classes = range(p.proba.shape[1]) if p.positive is None else [p.positive]
    if p.folds is None:
        return np.stack([_ranking(p, c, 0, np.arange(len(p.y))) for c in classes], -1)
    sums = np.zeros((3, len(p.weights), len(classes)))
    for fold in np.unique(p.folds):
        rows = np.flatnonzero(p.folds == fold)
        both = np.stack([_ranking(p, c, fold, rows) for c in classes], -1)
        weight = np.isfinite(both[0]) * p.weights[:, rows].sum(axis=1, keepdims=True)
        sums += [*np.nan_to_num(both) * weight, weight]
    return ratio(sums[:2], sums[2])


def _sorting(p: Predictions, c: int, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    order = rows[np.argsort(-p.proba[rows, c], kind="stable")]
    scores, members = -p.proba[order, c], p.y[order] == c
    # Both curves move only at the members' scores. Tied rows share one threshold.
    ahead, reached = (np.searchsorted(scores, scores[members], side) for side in ("left", "right"))
    members_before = np.concatenate([[0], members.cumsum()])
    return order, members.nonzero()[0], ahead, reached, members_before


def _ranking(p: Predictions, c: int, fold: int, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if (c, fold) not in p.sortings:
        p.sortings[c, fold] = _sorting(p, c, rows)
    order, members, ahead, reached, members_before = p.sortings[c, fold]
    weights = p.weights.take(order, axis=1)
    of_members = weights.take(members, axis=1)
    counted = np.pad(weights.cumsum(axis=1), ((0, 0), (1, 0)))
    found = np.pad(of_members.cumsum(axis=1), ((0, 0), (1, 0)))
    found_ahead, found_reached = (found.take(members_before[at], axis=1) for at in (ahead, reached))
    all_ahead, all_reached = (counted.take(at, axis=1) for at in (ahead, reached))
    outranked_by = (all_ahead - found_ahead + all_reached - found_reached) / 2
    positives, negatives = found[:, -1], counted[:, -1] - found[:, -1]
    auroc = 1 - ratio((of_members * outranked_by).sum(axis=1), positives * negatives)
    precision = ratio(found_reached, all_reached, 0.0)
    return auroc, ratio((of_members * precision).sum(axis=1), positives)
