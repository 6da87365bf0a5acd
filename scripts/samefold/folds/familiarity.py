"""How far a whole row lies from the training rows, beside rows that were held out from theirs.

Nothing here is a training row: it is a mean, principal axes, and centres of `CLUSTER` or more
different rows. benchmarks/README.md has the rates that it gives.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from samefold.core.names import find_columns
from samefold.core.settings import Validation
from samefold.data.drift import Axis, evenly
from samefold.data.table import Table
from samefold.folds.inner import inner_splits
from samefold.folds.preprocessing.categorical import category_keys
from samefold.folds.preprocessing.numeric import numbers_of
from samefold.targets.task import Task

UNFAMILIAR = 97
"""A row is flagged if more than this percentage of held-out rows lay nearer."""
CLUSTER, MOST_CLUSTERS = 5, 200
NOISE = 0.02
"""Of a column's range. No relation between columns is taken to hold more exactly."""
MOST_AXES, AXES_IF_WIDE = 100, 30
MOST_LEVELS = 64
MOST_ROWS, MOST_FOLDS = 2000, 10
FARTHEST = 1e6
"""In ranges. It keeps the squares of absurd values finite."""

Split = tuple[np.ndarray, np.ndarray]
"""Training rows, and rows that were held out from them."""


@dataclass(frozen=True, kw_only=True)
class Space:
    """Rows as points. Each column spans 1, and a gap or a new category lies at the mean.

    A spectrum's bins share one scale, after a root that lets small peaks count.
    """

    numbers: list[str]
    levels: dict[str, list[str]]
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def fit(cls, rows: Any) -> Self:
        numbers: list[str] = []
        levels: dict[str, list[str]] = {}
        if has_columns := isinstance(rows, pd.DataFrame):
            numbers = [name for name, cells in rows.items() if cells.dtype.kind in "iufM"]
            for name in (name for name in rows if name not in numbers):
                counts = pd.Series(category_keys(rows[name])).value_counts()
                levels[name] = sorted(counts.index[:MOST_LEVELS])
        raw = pd.DataFrame(_raw(rows, numbers, levels))
        extent = (raw.max() - raw.min()).fillna(0).to_numpy()
        extent = extent if has_columns else np.full_like(extent, extent.max() / 4)
        scale = np.divide(1, extent, out=np.zeros_like(extent), where=extent > 1e-300)
        return cls(
            numbers=numbers, levels=levels, mean=raw.mean().fillna(0).to_numpy(), scale=scale
        )

    def __call__(self, rows: Any) -> np.ndarray:
        with np.errstate(over="ignore"):
            points = (_raw(rows, self.numbers, self.levels) - self.mean) * self.scale
        return np.nan_to_num(points).clip(-FARTHEST, FARTHEST)

    def zeros(self, points: np.ndarray) -> np.ndarray:
        """How many of each row's values were 0."""
        return ((points == -self.mean * self.scale) & (points != 0)).sum(axis=1)

    @property
    def columns(self) -> list[str]:
        """That of each coordinate."""
        return [*self.numbers, *(name for name, levels in self.levels.items() for _ in levels)]


def _raw(rows: Any, numbers: list[str], levels: dict[str, list[str]]) -> np.ndarray:
    if not numbers and not levels:
        return np.sign(bins := np.asarray(rows, dtype=float)) * np.sqrt(np.abs(bins))
    parts = [numbers_of(rows, numbers).T] if numbers else []
    for name, known in levels.items():
        marks = np.array(category_keys(rows[name]), dtype=object)[:, None] == known
        parts.append(np.where(marks.any(axis=1, keepdims=True), marks, np.nan))
    return np.hstack(parts)


@dataclass(frozen=True)
class Cloud:
    """The shape of some training rows: their covariance, as in probabilistic PCA, and clusters."""

    space: Space
    axes: np.ndarray
    """(axes, coordinates)"""
    variances: np.ndarray
    """Along each axis, and then in any other direction."""
    centres: np.ndarray
    """(clusters, axes)"""
    ends: np.ndarray
    """(2, coordinates)"""
    most_zeros: int

    @classmethod
    def fit(cls, rows: Any, most_axes: int = MOST_AXES) -> Self:
        points = (space := Space.fit(rows))(rows)
        width = points.shape[1]
        count = max(
            1, min(width, len(points), most_axes, MOST_AXES if width < 500 else AXES_IF_WIDE)
        )
        _, sizes, axes = randomized_svd(points, count, n_iter=2, random_state=0)
        along = sizes**2 / len(points)
        rest = max(0, points.var(axis=0).sum() - along.sum()) / max(1, width - count)
        variances = np.append(along, rest) + NOISE**2
        centres = _centres(np.unique(points, axis=0) @ axes.T)
        ends, axes = np.quantile(points, [0, 1], axis=0), axes.astype(np.float32)
        return cls(space, axes, variances, centres, ends, int(space.zeros(points).max()))

    def distances(self, rows: Any) -> tuple[np.ndarray, np.ndarray]:
        """(rows, 4): to the nearest cluster; by how many zeros the row is emptier than any;
        Mahalanobis's; and the misfit of the coordinate that the others foretell worst. And which
        coordinate that is.

        The last two judge only the combination, so they take each value into its range first.
        """
        points, axes = self.space(rows), self.axes.astype(float)
        nearest = ((self.centres**2).sum(axis=1) - 2 * points @ axes.T @ self.centres.T).min(axis=1)
        inside, rest = points.clip(*self.ends), self.variances[-1]
        gain = 1 / self.variances[:-1] - 1 / rest
        pull = (inside @ axes.T * gain) @ axes + inside / rest  # times the precision matrix
        misfits = np.abs(pull) / np.sqrt((gain @ axes**2 + 1 / rest).clip(min=1e-9))
        emptier = self.space.zeros(points) - self.most_zeros
        squares = [(points**2).sum(axis=1) + nearest, emptier, (pull * inside).sum(axis=1)]
        whole = np.sqrt(np.clip(squares, 0, None))
        return np.column_stack([*whole, misfits.max(axis=1)]), misfits.argmax(axis=1)


def _centres(points: np.ndarray) -> np.ndarray:
    """Microaggregation: the outermost point that is left takes its neighbours with it."""
    size, centres = max(CLUSTER, len(points) // MOST_CLUSTERS), []
    left = points[np.argsort(-(points**2).sum(axis=1), kind="stable")]
    while len(left) >= 2 * size:
        nearest = np.argsort(((left - left[0]) ** 2).sum(axis=1), kind="stable")[:size]
        centres.append(left[nearest].mean(axis=0))
        left = np.delete(left, nearest, axis=0)
    return np.array([*centres, left.mean(axis=0)])


@dataclass(frozen=True, kw_only=True)
class Familiarity:
    cloud: Cloud
    held_out: np.ndarray
    """(rows, 4): the distances of rows from clouds that were fitted without them, each sorted."""
    shares: np.ndarray
    """The highest rank of each of those rows, sorted."""
    mz: np.ndarray | None = None
    reference: np.ndarray | None = None
    """What spectra are aligned to first, if the study aligns them."""

    @classmethod
    def fit(
        cls, table: Table, features: Sequence[str], rows: np.ndarray, splits: Iterable[Split]
    ) -> Self:
        mz = reference = None
        if (spectra := table.spectra) and spectra.preparation.align:
            mz, sample = spectra.mz, spectra.of(evenly(rows, MOST_ROWS))
            reference = Axis(mz, sample.shape[1]).reference(sample)

        def inputs(chosen: np.ndarray) -> Any:
            found = table.inputs(evenly(chosen, MOST_ROWS))
            return found[list(features)] if features else _aligned(found, mz, reference)

        pairs = list(splits)
        some = (pairs[number] for number in evenly(np.arange(len(pairs)), MOST_FOLDS))
        axes = min(len(training) for training, _ in pairs) // 3  # alike, for distances to compare
        held = np.vstack([Cloud.fit(inputs(a), axes).distances(inputs(b))[0] for a, b in some])
        each = np.sort(held, axis=0)
        shares = np.sort(_ranks(held, each).max(axis=1))
        cloud = Cloud.fit(inputs(rows), axes)
        return cls(cloud=cloud, held_out=each, shares=shares, mz=mz, reference=reference)

    def judge(self, rows: Any) -> pd.DataFrame:
        """For each row: its `unfamiliarity` from 0 to 100; its `excess`, which goes on rising
        beyond that; and the `reason` to flag it, if there is one."""
        if self.cloud.space.columns:
            names = list(dict.fromkeys(self.cloud.space.columns))
            headers = find_columns(names, list(map(str, rows)), "The table")
            rows = rows[list(headers.values())].set_axis(names, axis=1)
        distances, worst = self.cloud.distances(_aligned(rows, self.mz, self.reference))
        excess = (ranks := _ranks(distances, self.held_out)).max(axis=1)
        nearer = (100 * np.searchsorted(self.shares, excess) / len(self.shares)).round(1)
        columns, reasons = self.cloud.space.columns, [""] * len(excess)
        for row in np.flatnonzero(nearer > UNFAMILIAR):
            what = "combination of values" if columns else "spectrum"
            reasons[row] = f"the {what} is unlike those in training"
            if columns and ranks[row, -1] > UNFAMILIAR / 100:
                reasons[row] += f", and {columns[worst[row]]!r} fits the others least"
        return pd.DataFrame({"unfamiliarity": nearer, "excess": excess, "reason": reasons})


def _aligned(rows: Any, mz: np.ndarray | None, reference: np.ndarray | None) -> Any:
    return rows if reference is None else Axis(mz, len(reference)).aligned(rows, reference)


def _ranks(distances: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Of each distance among the held-out ones, from 0 to 1. It goes on rising beyond the last."""
    ranks = [np.searchsorted(a, b - 1e-6) for a, b in zip(held_out.T, distances.T, strict=True)]
    beyond = np.log1p((distances - held_out[-1] - 1e-6).clip(min=0))
    return np.transpose(ranks) / len(held_out) + beyond


def drawn_splits(task: Task, rows: np.ndarray, grouped: bool, seed: int) -> list[Split]:
    """Five folds, for a study whose own hold out too few of its rows."""
    how = Validation(inner_folds=5, fewer_inner_folds=True)
    splits = inner_splits(rows, task, task.group_codes(), how, seed) if grouped else None
    splits = splits or inner_splits(rows, task, None, how, seed) or []
    return [(split.train, split.validation) for split in splits]
