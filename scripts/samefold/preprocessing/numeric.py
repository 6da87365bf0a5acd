"""Filling, transforming and scaling a column of numbers."""

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from samefold.core.errors import SamefoldError
from samefold.preprocessing.blocks import ColumnPlan
from samefold.preprocessing.categorical import category_keys

QUANTILES = 1000
SECONDS_PER_DAY = 86_400


class NumericColumn:
    """Every statistic here comes from the training rows given to the constructor."""

    def __init__(self, plan: ColumnPlan, training: pd.DataFrame) -> None:
        self.name, self.rule = plan.name, plan.rule
        values = self._numbers(training)
        known = values[~np.isnan(values)]
        auto = self.rule.flag_missing == "auto"
        self.flagged = len(known) < len(values) if auto else bool(self.rule.flag_missing)
        self.fill = _fill_value(known, self.rule.impute)
        self.fill_by = self.rule.impute["median_by"] if isinstance(self.rule.impute, dict) else None
        self.fills: dict[str, float] = {}
        if self.fill_by is not None:
            by = np.array(category_keys(training[self.fill_by]))
            self.fills = pd.Series(values).groupby(by).median().dropna().to_dict()

        prepared = self._prepared(training)
        self.low, self.high = float(prepared.min()), float(prepared.max())
        self.centre, self.spread = _centre_and_spread(prepared, self.rule.scale)
        self.quantiles = None
        if self.rule.scale == "quantile":
            shares = np.linspace(0, 1, min(QUANTILES, len(prepared)))
            self.quantiles = np.quantile(prepared, shares)

    @property
    def feature_names(self) -> list[str]:
        return [self.name, f"{self.name} reported"] if self.flagged else [self.name]

    def transform(self, rows: pd.DataFrame) -> np.ndarray:
        values = self._prepared(rows)
        # A model cannot have learned from a column that never varied, so it never varies later.
        if self.rule.clip or self.low == self.high:
            values = values.clip(self.low, self.high)
        if self.quantiles is None:
            scaled = (values - self.centre) / self.spread
        else:
            # From below and from above, so that a repeated value lands in the middle of its run.
            shares = np.linspace(0, 1, len(self.quantiles))
            upper = np.interp(values, self.quantiles, shares)
            lower = np.interp(-values, -self.quantiles[::-1], shares[::-1])
            scaled = (upper + lower) / 2
        flags = [~np.isnan(self._numbers(rows))] if self.flagged else []
        return np.column_stack([scaled, *flags])

    def unfamiliar(self, rows: pd.DataFrame) -> list[str]:
        values, reported = self._prepared(rows), ~np.isnan(self._numbers(rows))
        reason = "was never used" if self.low == self.high == 0 else "is outside the range seen"
        outside = reported & ((values < self.low) | (values > self.high))
        return [f"{self.name!r} {reason} in training" if flag else "" for flag in outside]

    def _numbers(self, rows: pd.DataFrame) -> np.ndarray:
        cells = rows[self.name]
        if is_datetime64_any_dtype(cells):
            cells = (cells - pd.Timestamp(0).as_unit("s")).dt.total_seconds() / SECONDS_PER_DAY
        values = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        if (wrong := ~np.isfinite(values) & cells.notna().to_numpy()).any():
            raise SamefoldError(
                f"Column {self.name!r} takes finite numbers, but row {cells.index[wrong][0]} "
                f"holds {str(cells[wrong].iloc[0])!r}. Correct the cell, or empty it."
            )
        return values

    def _prepared(self, rows: pd.DataFrame) -> np.ndarray:
        """Filled and transformed, not yet scaled."""
        values = self._numbers(rows)
        fill: float | list[float] = self.fill
        if self.fill_by is not None:
            fill = [self.fills.get(key, self.fill) for key in category_keys(rows[self.fill_by])]
        values = np.where(np.isnan(values), fill, values)
        if self.rule.transform == "log1p":
            return np.sign(values) * np.log1p(np.abs(values))
        return values


def _fill_value(known: np.ndarray, impute: str | float | dict[str, str]) -> float:
    if isinstance(impute, int | float):
        return float(impute)
    if impute == "nonzero_median":
        known = known[known != 0]
    if len(known) == 0:
        return 0.0
    if impute == "most_frequent":
        distinct, counts = np.unique(known, return_counts=True)
        return float(distinct[counts.argmax()])
    return float(known.mean() if impute == "mean" else np.median(known))


def _centre_and_spread(values: np.ndarray, scale: str) -> tuple[float, float]:
    if scale in ("none", "quantile"):
        return 0.0, 1.0
    if scale == "minmax" or np.ptp(values) == 0:
        return float(values.min()), float(np.ptp(values)) or 1.0
    if scale == "robust":
        lower, median, upper = np.quantile(values, [0.25, 0.5, 0.75])
        # A column that is mostly one value has no interquartile range.
        return float(median), float(upper - lower or values.std())
    return float(values.mean()), float(values.std())
