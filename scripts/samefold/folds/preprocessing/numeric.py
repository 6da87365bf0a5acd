"""Filling, transforming and scaling columns of numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from samefold.core.errors import SamefoldError
from samefold.core.settings import Block
from samefold.folds.preprocessing.categorical import category_keys

QUANTILES = 1000
FAR = 20
"""Interquartile ranges beyond the training range, at which `clip: far` sets in. That is ten times
the range of an even column, and next to nothing for one with long tails.
See benchmarks/README.md."""
SIZE_SHARES = (0, 0.1, 0.5, 0.9, 1)
SECONDS_PER_DAY = 86_400


@dataclass(frozen=True, kw_only=True)
class Filling:
    """What takes the place of a gap, in each of some columns."""

    usual: np.ndarray
    by: str | None = None
    """A column of categories, each of which may have values of its own."""
    of_category: dict[str, np.ndarray]

    @classmethod
    def fit(cls, values: np.ndarray, training: pd.DataFrame, rule: Block) -> Self:
        usual = _fill_values(values, rule.impute)
        if not isinstance(rule.impute, dict):
            return cls(usual=usual, of_category={})
        by = rule.impute["median_by"]
        medians = pd.DataFrame(values.T).groupby(np.array(category_keys(training[by]))).median()
        filled = np.where(medians.isna(), usual, medians)
        return cls(usual=usual, by=by, of_category=dict(zip(medians.index, filled, strict=True)))

    def filled(self, values: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
        fills = self.usual[:, None]
        if self.by is not None and len(rows):
            keys = category_keys(rows[self.by])
            fills = np.column_stack([self.of_category.get(key, self.usual) for key in keys])
        return np.where(np.isnan(values), fills, values)


@dataclass(frozen=True, kw_only=True)
class NumericColumns:
    """Neighbouring columns under one rule. Every array has a row for each column."""

    names: list[str]
    flagged: np.ndarray
    """Whether a second feature tells if the value was reported."""
    filling: Filling
    log: bool
    clip: bool
    low: np.ndarray
    high: np.ndarray
    centre: np.ndarray
    spread: np.ndarray
    quantiles: np.ndarray | None = None
    sizes: np.ndarray | None = None
    """`SIZE_SHARES` of the reported values that are not 0, without their sign. NaN for none."""
    reach: np.ndarray | float = 0.0
    """How far beyond `low` and `high` a value may lie before it is clipped."""

    @classmethod
    def fit(cls, names: Sequence[str], rule: Block, training: pd.DataFrame) -> Self:
        values = numbers_of(training, names)
        gaps, filling = np.isnan(values).any(axis=1), Filling.fit(values, training, rule)
        log = rule.transform == "log1p"
        prepared = _logged(filling.filled(values, training), log)
        centre, spread = _centre_and_spread(prepared, rule.scale)
        fitted = cls(
            names=list(names),
            flagged=gaps if rule.flag_missing == "auto" else np.full_like(gaps, rule.flag_missing),
            filling=filling,
            log=log,
            clip=bool(rule.clip),
            low=prepared.min(axis=1, keepdims=True),
            high=prepared.max(axis=1, keepdims=True),
            centre=centre,
            spread=spread,
            sizes=_sizes(values),
        )
        if rule.scale != "quantile":
            quartiles = np.quantile(prepared, [0.25, 0.75], axis=1).T
            with np.errstate(over="ignore"):
                return replace(fitted, reach=np.diff(quartiles) * (FAR * (rule.clip == "far")))
        shares = np.linspace(0, 1, min(QUANTILES, len(training)))
        return replace(fitted, quantiles=np.quantile(prepared, shares, axis=1).T)

    @property
    def widths(self) -> list[int]:
        return (1 + self.flagged).tolist()

    @property
    def feature_names(self) -> list[str]:
        return [
            feature
            for name, flagged in zip(self.names, self.flagged, strict=True)
            for feature in ([name, f"{name} reported"] if flagged else [name])
        ]

    @property
    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        # A model cannot have learned from a column that never varied, so it never varies later.
        limited = (self.low == self.high) | self.clip | (self.quantiles is not None)
        reach = np.where(limited, self.reach, np.inf)
        with np.errstate(over="ignore"):
            return self.low - reach, self.high + reach

    def clipped(self, rows: pd.DataFrame) -> np.ndarray:
        """Which of the reported values a model gets as less extreme than they are."""
        values, (low, high) = _logged(numbers_of(rows, self.names), self.log), self._limits
        return (values < low) | (values > high)

    def transform(self, rows: pd.DataFrame) -> np.ndarray:
        raw = numbers_of(rows, self.names)
        values = _logged(self.filling.filled(raw, rows), self.log).clip(*self._limits)
        with np.errstate(over="ignore"):
            if self.quantiles is None:
                scaled = ((values - self.centre) / self.spread).astype(np.float32)
            else:
                scaled = np.array(list(map(_ranks, values, self.quantiles)), np.float32)
        if not (finite := np.isfinite(scaled).all(axis=1)).all():
            column = finite.argmin()
            raise SamefoldError(
                f"Column {self.names[column]!r} reaches {np.abs(values[column]).max():.2g}, which "
                "is too large for a model. Give it a rule in `preprocess` with `transform: log1p`."
            )
        after = np.flatnonzero(self.flagged) + 1
        return np.insert(scaled, after, ~np.isnan(raw[self.flagged]), axis=0).T

    def outside(self, rows: pd.DataFrame, margin: float) -> Iterator[tuple[int, str, str]]:
        """The row, the column and the reason, of each value that is more than `margin` ranges out
        of range, or has a sign that training never had. For that, 0 is a sign of its own."""
        values, ends = numbers_of(rows, self.names), np.hstack([self.low, self.high])
        logged, ends = _logged(values, self.log), _unlogged(ends, self.log)
        outside = (logged < self.low) | (logged > self.high)  # exact, for a column of one value
        far = np.maximum(ends[:, :1] - values, values - ends[:, 1:]) > margin * np.diff(ends)
        signed = (np.sign(values) < np.sign(self.low)) | (np.sign(values) > np.sign(self.high))
        for column, row in np.argwhere(outside & (far | signed)):
            name = self.names[column]
            is_date = is_datetime64_any_dtype(rows[name])
            value, low, high = (_shown(v, is_date) for v in (values[column, row], *ends[column]))
            if low == high:
                seen = "was never used" if low == "0" else f"was always {low}"
                yield row, name, f"{name!r} is {value}, but {seen} in training"
            elif far[column, row]:
                seen = f"far outside the {low} to {high} seen in training"
                yield row, name, f"{name!r} is {value}, {seen}"
            elif not is_date:
                yield row, name, f"{name!r} is {value}, but was {low} to {high} in training"


def strayness(values: np.ndarray) -> np.ndarray:
    """For each row of (columns, rows), the most ranges by which it lies outside all other rows."""
    farthest, columns = np.zeros(values.shape[1]), np.arange(len(values))
    for signed in (values, -values):
        others = np.where(np.isnan(signed), -np.inf, signed)
        rows = others.argmax(axis=1)
        others[columns, rows] = -np.inf
        second, least = others.max(axis=1), np.fmin.reduce(signed, axis=1)
        with np.errstate(all="ignore"):  # the others may be gaps, or all the same
            ranges = (signed[columns, rows] - second) / (second - least)
        np.maximum.at(farthest, rows, np.where(np.isfinite(ranges), ranges, 0))
    return farthest


def _shown(value: float, is_date: bool) -> str:
    if is_date:
        return str(np.datetime64(round(value * SECONDS_PER_DAY), "s")).removesuffix("T00:00:00")
    return f"{value + 0:.10g}"


def numbers_of(rows: pd.DataFrame, names: Sequence[str]) -> np.ndarray:
    """(columns, rows), with NaN for a gap and a date as days."""
    cells = rows[list(names)]
    numbers = cells
    if any(dtype.kind not in "fiu" for dtype in cells.dtypes):
        numbers = pd.DataFrame({name: _as_numbers(column) for name, column in cells.items()})
    values = np.ascontiguousarray(numbers.to_numpy(dtype=float, na_value=np.nan).T)
    for column, row in np.argwhere(~np.isfinite(values) & cells.notna().to_numpy(bool).T)[:1]:
        raise SamefoldError(
            f"Column {names[column]!r} takes finite numbers, but row {cells.index[row]} "
            f"holds {str(cells.iat[row, column])!r}. Correct the cell, or empty it."
        )
    return values


def _as_numbers(cells: pd.Series) -> np.ndarray:
    if is_datetime64_any_dtype(cells):
        cells = (cells - pd.Timestamp(0).as_unit("s")).dt.total_seconds() / SECONDS_PER_DAY
    return pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


def _sizes(values: np.ndarray) -> np.ndarray:
    ordered = np.sort(np.where(values == 0, np.nan, np.abs(values)), axis=1)  # NaN comes last
    places = np.outer((ordered > 0).sum(axis=1) - 1, SIZE_SHARES).round().astype(int)
    return np.take_along_axis(ordered, places, axis=1)


def _logged(values: np.ndarray, log: bool) -> np.ndarray:
    return np.sign(values) * np.log1p(np.abs(values)) if log else values


def _unlogged(values: np.ndarray, log: bool) -> np.ndarray:
    return np.sign(values) * np.expm1(np.abs(values)) if log else values


def _ranks(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """From below and from above, so that a repeated value lands in the middle of its run."""
    shares = np.linspace(0, 1, len(quantiles))
    upper = np.interp(values, quantiles, shares)
    return (upper + np.interp(-values, -quantiles[::-1], shares[::-1])) / 2


def _fill_values(values: np.ndarray, impute: str | float | dict[str, str]) -> np.ndarray:
    """0 for a column that has no value to go by."""
    if isinstance(impute, int | float):
        return np.full(len(values), float(impute))
    if impute in ("mean", "most_frequent"):
        usual = np.mean if impute == "mean" else _commonest
        known = (column[~np.isnan(column)] for column in values)
        return np.array([usual(column) if len(column) else 0.0 for column in known])
    if impute == "nonzero_median":
        values = np.where(values == 0, np.nan, values)
    last = (~np.isnan(values)).sum(axis=1, keepdims=True) - 1
    middle = np.take_along_axis(np.sort(values, axis=1), (last + np.arange(2)) // 2, axis=1)
    return np.nan_to_num(middle[:, 0] / 2 + middle[:, 1] / 2)


def _commonest(known: np.ndarray) -> float:
    distinct, counts = np.unique(known, return_counts=True)
    return float(distinct[counts.argmax()])


def _centre_and_spread(values: np.ndarray, scale: str) -> tuple[np.ndarray, np.ndarray]:
    if scale in ("none", "quantile"):
        return np.zeros((len(values), 1)), np.ones((len(values), 1))
    # Dividing by a power of two rounds nothing, and keeps the squares of 1e170 and 1e-170 in range.
    unit = np.ldexp(0.5, np.frexp(np.abs(values).max(axis=1))[1])
    values = np.ascontiguousarray(values / unit[:, None])
    least, extent = values.min(axis=1), np.ptp(values, axis=1)
    if scale == "minmax":
        centre, spread = least, extent
    elif scale == "robust":
        lower, centre, upper = np.quantile(values, [0.25, 0.5, 0.75], axis=1)
        # A column that is mostly one value has no interquartile range.
        spread = np.where(upper > lower, upper - lower, values.std(axis=1))
    else:
        centre, spread = values.mean(axis=1), values.std(axis=1)
    centre, spread = np.where(extent, centre, least) * unit, np.where(extent, spread * unit, 1)
    return centre[:, None], spread[:, None]
