"""Fitted trees as plain arrays. Every forest and every booster is saved as these."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.special import expit


class Nodes(NamedTuple):
    """One tree. The root is first, and a child comes after its parent."""

    left: np.ndarray
    """Where a row goes if its feature is at most the threshold. Negative in a leaf."""
    right: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    values: np.ndarray
    """(nodes, outputs). Only those of leaves count."""


@dataclass(frozen=True, kw_only=True)
class Trees:
    """The nodes of all trees, one tree after another."""

    sizes: np.ndarray
    feature: np.ndarray
    """-1 for a leaf."""
    threshold: np.ndarray
    """Like `left` and `right`, of the nodes that are no leaves."""
    left: np.ndarray
    """How many nodes further on the child is."""
    right: np.ndarray
    values: np.ndarray
    """(leaves, outputs)"""
    start: np.ndarray
    """What the trees add to. If it is wider than their values, they take its columns in turn."""
    link: Literal["mean", "sum", "softmax", "softmax in C"]
    """For two classes, a softmax has one column, and is the logistic function."""

    @classmethod
    def of(cls, trees: Iterable[Nodes], link: Any, start: Any = None) -> Self:
        columns = list(zip(*trees, strict=True))
        left, right, feature, threshold, values = map(np.concatenate, columns)
        sizes, forks = np.array(list(map(len, columns[0]))), left >= 0
        place = _places(sizes)[forks]
        with np.errstate(over="ignore"):
            rounded = threshold[forks].astype(np.float32)
        # Features are float32, so the largest float32 that is no greater divides them alike.
        lower = np.nextafter(rounded, np.float32(-np.inf))
        return cls(
            sizes=_narrow(sizes),
            feature=_narrow(np.where(forks, feature, -1)),
            threshold=np.where(rounded > threshold[forks], lower, rounded),
            left=_narrow(left[forks] - place),
            right=_narrow(right[forks] - place),
            values=values[~forks],
            start=np.zeros(values.shape[1]) if start is None else np.ravel(start),
            link=link,
        )

    def predict(self, X: np.ndarray) -> np.ndarray:
        """(rows, outputs). It adds in the order, and at the precision, of the trees' library."""
        X = np.ascontiguousarray(X, np.float32)
        if not (walks := vars(self).get("_walks")):
            walks = vars(self)["_walks"] = list(self._walkers())
        if X.ndim != 2 or X.shape[1] <= self.feature.max():
            raise ValueError("the trees ask for a feature that the rows lack")
        turns = min(len(self.start) // self.values.shape[1], len(walks))
        parts = [np.tile(part, (len(X), 1)) for part in np.split(self.start, turns)]
        for number, (tree, values) in enumerate(walks):
            parts[number % turns] += values.take(tree.apply(X), axis=0)
        total = np.hstack(parts)
        return total / len(walks) if self.link == "mean" else total

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        scores = np.asfortranarray(self.predict(X))
        if self.link == "mean":
            return scores
        if scores.shape[1] == 1:
            return np.hstack([1 - expit(scores), expit(scores)])
        scores -= scores.max(axis=1, keepdims=True)
        # NumPy's exp and C's differ in the last bit. For complex numbers, NumPy calls C's.
        powers = np.exp(scores + 0j).real if self.link == "softmax in C" else np.exp(scores)
        total = powers.astype(float).cumsum(axis=1)[:, -1:]
        return powers / total.astype(powers.dtype)

    def _walkers(self) -> Iterator[tuple[Any, np.ndarray]]:
        """scikit-learn's compiled walk checks no index, so each is checked here."""
        from sklearn.tree._tree import NODE_DTYPE, Tree

        sizes, feature = self.sizes.astype(int), self.feature.astype(int)
        fits = sizes.ndim == feature.ndim == 1 and sizes.sum(dtype=float) == len(feature)
        if not (fits and sizes.min() > 0 and self.values.ndim == 2):
            raise ValueError("the trees' sizes do not add up")
        forks, place = feature >= 0, _places(sizes)
        if not np.count_nonzero(forks) < len(self.values) == np.count_nonzero(~forks):
            raise ValueError("the trees' leaves and values differ in number")
        nodes, room = np.zeros(len(feature), NODE_DTYPE), (np.repeat(sizes, sizes) - place)[forks]
        nodes["feature"], nodes["threshold"][forks] = feature, self.threshold
        for side, steps in ("left_child", self.left), ("right_child", self.right):
            if not ((steps.astype(int) > 0) & (steps.astype(int) < room)).all():
                raise ValueError("a branch leads backwards, or out of its tree")
            nodes[side] = -1
            nodes[side][forks] = place[forks] + steps.astype(int)
        # A fork shares the row of a leaf, which no walk asks it for.
        values = self.values.take(np.maximum(np.cumsum(~forks) - 1, 0), axis=0)
        for end, size in zip(np.cumsum(sizes).tolist(), sizes.tolist(), strict=True):
            tree, of_tree = Tree(0, np.ones(1, np.intp), 1), slice(end - size, end)
            state = {"nodes": nodes[of_tree], "values": np.zeros((size, 1, 1))}
            tree.__setstate__(state | {"node_count": size, "max_depth": size})
            yield tree, values[of_tree]


def nodes_of(estimator: Any) -> Nodes:
    """Of one of scikit-learn's decision trees."""
    state = estimator.tree_.__getstate__()
    fields = ("left_child", "right_child", "feature", "threshold")
    return Nodes._make([*(state["nodes"][field] for field in fields), state["values"][:, 0]])


def of_forest(forest: Any) -> Trees:
    return Trees.of(map(nodes_of, forest.estimators_), "mean")


def _places(sizes: np.ndarray) -> np.ndarray:
    """Of each node, within its tree."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)


def _narrow(whole: np.ndarray) -> np.ndarray:
    return whole.astype(np.min_scalar_type(-1 - np.abs(whole).max(initial=0)))
