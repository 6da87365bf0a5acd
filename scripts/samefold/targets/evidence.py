"""A model's predictions for its own training rows. They hold no test row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Evidence:
    rows: np.ndarray
    """The validation rows of every inner split, one split after another."""
    inner: np.ndarray
    """The split that held each row out."""
    groups: np.ndarray
    """A number per row, equal for rows that the protocol keeps together."""
    y: np.ndarray
    proba: np.ndarray
    """The outputs of the member that did not train on the row."""
    training_y: np.ndarray
    """The targets of all training rows."""
    training_proba: np.ndarray
    """The mean over the members that trained on the row; NaN if none did."""

    def mapped(self, change: Callable[[np.ndarray], np.ndarray]) -> Self:
        return replace(self, proba=change(self.proba), training_proba=change(self.training_proba))


def blended(each: Sequence[Evidence], weights: Sequence[float]) -> Evidence:
    """Of a weighted mean of models that had the same splits."""
    return replace(
        each[0],
        proba=np.tensordot(weights, [one.proba for one in each], axes=1),
        training_proba=np.tensordot(weights, [one.training_proba for one in each], axes=1),
    )


def votes_of(groups: np.ndarray) -> np.ndarray:
    """Each group has one vote, shared among its rows."""
    _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / sizes[member]


def conformal_limit(
    errors: np.ndarray, groups: np.ndarray, coverage: float, votes: np.ndarray | None = None
) -> float | None:
    """The error that a new group's row stays within, or None if the groups are too few to say.

    Hierarchical conformal prediction (Lee, Barber and Willett, 2023): the rows vote, by default as
    `votes_of` says, and the unseen group casts an average group's votes for the worst case.
    """
    votes = votes_of(groups) if votes is None else votes
    count, order = len(np.unique(groups)), np.argsort(errors, kind="stable")
    covered = np.cumsum(votes[order]) / votes.sum() * count / (count + 1)
    enough = np.searchsorted(covered, coverage - 1e-9)
    return float(errors[order][enough]) if enough < len(order) else None
