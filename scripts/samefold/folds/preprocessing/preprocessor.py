"""From rows of a table to a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from typing import Self

import numpy as np
import pandas as pd

from samefold.core.names import find_columns
from samefold.folds.preprocessing.blocks import ColumnPlan
from samefold.folds.preprocessing.categorical import CategoricalColumn
from samefold.folds.preprocessing.numeric import NumericColumns, numbers_of, strayness

MARGINS = (0.5, 10)
ORDINARY = 0.98
"""Within `MARGINS`, the margin is what this share of the training rows need among the others. So
it grows where stray values are ordinary: with few rows, many columns or long tails."""
MOST_REASONS = 5


@dataclass(frozen=True)
class Preprocessor:
    """Fitted on training rows, without their labels."""

    columns: list[NumericColumns | CategoricalColumn]
    chosen: Sequence[str] = ()
    """The columns that are here because a selection chose them."""
    margin: float = MARGINS[0]
    """By how many times its column's range a value must leave that range to be unfamiliar."""
    with_gaps: Sequence[str] | None = None
    """The columns that had a gap in training."""

    @classmethod
    def fit(cls, plans: Sequence[ColumnPlan], training: pd.DataFrame) -> Self:
        columns: list[NumericColumns | CategoricalColumn] = []
        for (categorical, rule), run in groupby(plans, lambda plan: (plan.categorical, plan.rule)):
            if categorical:
                columns += [CategoricalColumn.fit(plan, training) for plan in run]
            else:
                columns.append(NumericColumns.fit([plan.name for plan in run], rule, training))
        numbers = numbers_of(training, [plan.name for plan in plans if not plan.categorical])
        margin = np.quantile(strayness(numbers), ORDINARY)
        fitted = cls(columns, margin=float(np.clip(margin, *MARGINS)))
        gaps = fitted.gaps(training)
        return replace(fitted, with_gaps=gaps.columns[gaps.any()].tolist())

    @property
    def feature_names(self) -> list[str]:
        return [name for column in self.columns for name in column.feature_names]

    @property
    def source_columns(self) -> list[str]:
        return [name for column in self.columns for name in column.names]

    @property
    def widths(self) -> list[int]:
        """How many features each source column makes."""
        return [width for column in self.columns for width in column.widths]

    def transform(self, rows: pd.DataFrame) -> np.ndarray:
        """A float32 matrix with no gaps. Columns are found by name; others are ignored."""
        rows = self.renamed(rows)
        parts = [column.transform(rows) for column in self.columns]
        return np.ascontiguousarray(np.hstack(parts, dtype=np.float32))

    def outside(self, rows: pd.DataFrame) -> list[dict[str, str]]:
        """For each row, the columns whose values training never saw the like of, and why."""
        rows = self.renamed(rows)
        found: list[dict[str, str]] = [{} for _ in range(len(rows))]
        for column in self.columns:
            for row, name, reason in column.outside(rows, self.margin):
                found[row][name] = reason
        return found

    def unfamiliar(self, rows: pd.DataFrame) -> list[str]:
        """For each row, those reasons; "" if there is none."""
        reasons = [list(of_row.values()) for of_row in self.outside(rows)]
        for of_row in reasons:
            if (more := len(of_row) - MOST_REASONS) > 0:
                of_row[MOST_REASONS:] = [f"and {more} more"]
        return list(map("; ".join, reasons))

    def gaps(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Whether each cell of the source columns is blank."""
        return self.renamed(rows)[self.source_columns].isna()

    @property
    def had_gaps(self) -> set[str]:
        if self.with_gaps is not None:
            return set(self.with_gaps)
        features = set(self.feature_names)  # all that a model of an earlier release tells of it
        return {
            name
            for name in self.source_columns
            if features & {f"{name} reported", f"{name} = (blank)"}
        }

    def clipped(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Whether each cell of the columns of numbers is clipped."""
        rows = self.renamed(rows)
        blocks = (column for column in self.columns if isinstance(column, NumericColumns))
        marks = (zip(block.names, block.clipped(rows), strict=True) for block in blocks)
        return pd.DataFrame(dict(chain(*marks)), index=rows.index, dtype=bool)

    def renamed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the columns that it needs spelled as they were in training."""
        fillings = (block.filling for block in self.columns if isinstance(block, NumericColumns))
        needed = dict.fromkeys([*self.source_columns, *(f.by for f in fillings if f.by)])
        if set(rows.columns.tolist()).issuperset(needed):
            return rows
        found = find_columns(list(needed), list(map(str, rows)), "The table")
        return rows.rename(columns={header: name for name, header in found.items()})
