"""The levels at which a column's or a peak's effect is measured.

A level is a value that some test row has, so a row is set to it by taking that row's cells.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from samefold.analysis.explaining.correlated import basis
from samefold.analysis.explaining.held_out import HeldOut
from samefold.analysis.explaining.inputs import ColumnInputs, SpectrumInputs
from samefold.folds.preprocessing.categorical import category_keys
from samefold.folds.preprocessing.numeric import numbers_of

MOST_STEPS, LEAST_STEPS, ROWS_PER_STEP = 20, 6, 30
MOST_CATEGORIES = 12
LEAST_GAPS = 5
SPECTRA_PER_LEVEL = 7
"""Those nearest in intensity, so that no one spectrum's noise stands for a level."""
BLANK = "(blank)"


@dataclass(frozen=True, kw_only=True)
class Levels:
    feature: str
    part: np.ndarray
    kind: str
    """`number`, `date` or `category`."""
    labels: list[str]
    donors: np.ndarray
    """(levels, some): rows that have each level."""
    places: np.ndarray
    """For each row, where it lies among the levels, counted from 0. NaN if it has no place."""
    values: np.ndarray | None = None
    """The levels as numbers, unless they are categories."""
    gap: int | None = None
    """A row with no number, if there are enough such rows to speak of."""


def of_column(held: HeldOut[ColumnInputs], name: str) -> Levels:
    columns, rows = held.inputs, held.rows
    part, cells = np.array([columns.names.index(name)]), columns.frame[name]
    if name in columns.categorical or cells.iloc[rows].nunique() < 2:  # such as 1 or a gap
        return _categories(held, name, part)
    (values,) = numbers_of(columns.frame, [name])
    gaps = np.isnan(values[rows])
    donors = rows[~gaps][_grid(values[rows[~gaps]])]
    dated = cells.dtype.kind == "M"
    return Levels(
        feature=name,
        part=part,
        kind="date" if dated else "number",
        labels=list(cells.iloc[donors].astype(str)) if dated else list(map(_text, values[donors])),
        donors=donors[:, None],
        places=_places(values, values[donors]),
        values=values[donors],
        gap=rows[gaps][0] if gaps.sum() >= LEAST_GAPS else None,
    )


def of_peak(held: HeldOut[SpectrumInputs], name: str, bins: np.ndarray) -> Levels:
    """A peak's value is the sum of its bins."""
    values, rows = held.inputs.matrix[:, bins].sum(axis=1, dtype=float), held.rows
    grid = values[rows[_grid(values[rows])]]
    nearest = np.argsort(np.abs(values[rows] - grid[:, None]), axis=1, kind="stable")
    donors = rows[nearest[:, :SPECTRA_PER_LEVEL]]
    at_level = _places(values, grid)[donors].round() == np.arange(len(grid))[:, None]
    return Levels(
        feature=name,
        part=bins,
        kind="number",
        labels=[f"{value:.6g}" for value in grid],
        donors=np.where(at_level, donors, donors[:, :1]),
        places=_places(values, grid),
        values=grid,
    )


def _grid(values: np.ndarray) -> np.ndarray:
    """The places of some quantiles, with both ends.

    A value that many rows share, such as a concentration of 0, takes one and leaves the others.
    """
    distinct, first, counts = np.unique(values, return_index=True, return_counts=True)
    if len(distinct) <= 2 * LEAST_STEPS:
        return first
    common = counts > len(values) / LEAST_STEPS
    others = np.repeat(np.flatnonzero(~common), counts[~common])
    steps = np.clip(len(others) // ROWS_PER_STEP, LEAST_STEPS, MOST_STEPS)
    chosen = np.quantile(others, np.linspace(0, 1, steps + 1), method="inverted_cdf")
    return first[np.union1d(chosen, np.flatnonzero(common))]


def _places(values: np.ndarray, grid: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values), np.nan, np.interp(values, grid, np.arange(len(grid))))


def _text(value: float) -> str:
    return f"{value:z.15g}"


def _categories(held: HeldOut[ColumnInputs], name: str, part: np.ndarray) -> Levels:
    """The commonest, in an order that puts those with like rows side by side.

    A row is moved only to the neighbours of its own category, and so stays plausible.
    """
    columns, cells, rows = held.inputs, held.inputs.frame[name], held.rows
    keys = np.array(category_keys(cells), dtype=object)
    kept = [key for key, _ in Counter(keys[rows]).most_common(MOST_CATEGORIES)]
    members = [rows[keys[rows] == key] for key in kept]
    if others := [other for other in columns.names if other != name]:
        described = np.hstack([basis(columns.frame[c], c in columns.categorical) for c in others])
        centres = np.array([described[category].mean(axis=0) for category in members])
        axis = np.linalg.svd(centres - centres.mean(axis=0), full_matrices=False)[0][:, 0]
        members = [members[i] for i in np.argsort(axis * (-1 if axis[0] > 0 else 1), kind="stable")]
    places = np.full(len(cells), np.nan)
    for place, category in enumerate(members):
        places[category] = place
    return Levels(
        feature=name,
        part=part,
        kind="category",
        labels=[_spelling(cells.iloc[category]) for category in members],
        donors=np.array([category[:1] for category in members]),
        places=places,
    )


def _spelling(cells: pd.Series) -> str:
    """The commonest one."""
    if cells.isna().all():
        return BLANK
    return _text(cells.iloc[0]) if cells.dtype.kind == "f" else cells.astype(str).mode().iloc[0]
