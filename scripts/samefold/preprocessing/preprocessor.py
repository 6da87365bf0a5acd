"""From rows of a table to a matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
import pandas as pd

from samefold.data.names import find_columns
from samefold.preprocessing.blocks import ColumnPlan
from samefold.preprocessing.categorical import CategoricalColumn
from samefold.preprocessing.numeric import NumericColumns


@dataclass(frozen=True)
class Preprocessor:
    """Fitted on training rows, without their labels."""

    columns: list[NumericColumns | CategoricalColumn]
    chosen: Sequence[str] = ()
    """The columns that are here because a selection chose them."""

    @classmethod
    def fit(cls, plans: Sequence[ColumnPlan], training: pd.DataFrame) -> Self:
        columns: list[NumericColumns | CategoricalColumn] = []
        for (categorical, rule), run in groupby(plans, lambda plan: (plan.categorical, plan.rule)):
            if categorical:
                columns += [CategoricalColumn.fit(plan, training) for plan in run]
            else:
                columns.append(NumericColumns.fit([plan.name for plan in run], rule, training))
        return cls(columns)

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

    def unfamiliar(self, rows: pd.DataFrame) -> list[str]:
        """For each row, what training never saw the like of; "" if nothing."""
        rows = self.renamed(rows)
        reasons = zip(*(column.unfamiliar(rows) for column in self.columns), strict=True)
        return ["; ".join(filter(None, own)) for own in reasons]

    def renamed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """With the columns that it needs spelled as they were in training."""
        fillings = (own.filling for own in self.columns if isinstance(own, NumericColumns))
        needed = dict.fromkeys([*self.source_columns, *(f.by for f in fillings if f.by)])
        if set(rows.columns.tolist()).issuperset(needed):
            return rows
        found = find_columns(list(needed), list(map(str, rows)), "The table")
        return rows.rename(columns={header: name for name, header in found.items()})
