"""What a metric is given: a model's outputs, the truth, and a weight for each row in each draw."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """A model's outputs beside the truth."""

    y: np.ndarray
    """(rows,) class indices, or numbers."""
    proba: np.ndarray
    """(rows, classes) probabilities; or for a number, (rows, 1) predictions."""
    weights: np.ndarray
    """(draws, rows): how often each draw holds each row."""
    positive: int | None = None
    """The positive class of a two-class task."""
    folds: np.ndarray | None = None
    """(rows,) which fitted model predicted each row, if there were several."""
    validating: bool = False
    """For choosing among candidates, which all face the same rows. A class that these lack then
    counts as 0 in precision, recall and F1, as published, and fewer metrics are undefined."""
    decided: np.ndarray | None = None
    """(rows,) the predicted classes, where they need not be the most probable."""
    sortings: dict[tuple[int, int], tuple[np.ndarray, ...]] = field(default_factory=dict)
    """A cache that copies with other `weights` share, so that many draws need one sort."""

    @cached_property
    def predicted(self) -> np.ndarray:
        if self.decided is None and self.proba.shape[1] == 1:
            raise TypeError("A number has no predicted class. Its metrics use `errors`.")
        return self.proba.argmax(axis=1) if self.decided is None else self.decided

    @cached_property
    def confusion(self) -> np.ndarray:
        """(draws, true class, predicted class)."""
        k = self.proba.shape[1]
        return self.totals(self.y * k + self.predicted, k * k).reshape(-1, k, k)

    @cached_property
    def hits(self) -> np.ndarray:
        return np.einsum("dkk->dk", self.confusion)

    @cached_property
    def support(self) -> np.ndarray:
        return self.confusion.sum(axis=2)

    @cached_property
    def calls(self) -> np.ndarray:
        return self.confusion.sum(axis=1)

    @cached_property
    def errors(self) -> np.ndarray:
        """(rows,) a predicted number less the true one."""
        return self.proba[:, 0] - self.y

    @cached_property
    def size(self) -> np.ndarray:
        return self.weights.sum(axis=1)

    @cached_property
    def kept(self) -> dict[str, np.ndarray]:
        """For what several metrics share, and is worked out once."""
        return {}

    def totals(self, cell: np.ndarray, cells: int, values: np.ndarray | None = None) -> np.ndarray:
        """(draws, cells): the summed weight, times `values`, of the rows in each cell."""
        weights = self.weights if values is None else self.weights * values
        return np.stack([np.bincount(cell, draw, cells) for draw in weights])

    def mean(self, per_row: np.ndarray) -> np.ndarray:
        return self.weights @ per_row / self.size

    def macro(self, per_class: np.ndarray) -> np.ndarray:
        return class_mean(np.where(self.validating | (self.support > 0), per_class, np.nan))

    def contrast(self, values: np.ndarray) -> np.ndarray:
        """For a metric of telling classes apart, which rows of one class cannot show."""
        return np.where(self.validating | ((self.support > 0).sum(axis=1) > 1), values, np.nan)

    def weighted(self, per_class: np.ndarray) -> np.ndarray:
        return (per_class * self.support).sum(axis=1) / self.size


def ratio(top: np.ndarray, bottom: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom != 0)


def class_mean(per_class: np.ndarray) -> np.ndarray:
    """Over the classes that have a value."""
    return ratio(np.nansum(per_class, axis=1), np.isfinite(per_class).sum(axis=1))
