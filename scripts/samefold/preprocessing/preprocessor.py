"""From rows of a table to a matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from samefold.data.names import find_columns
from samefold.preprocessing.blocks import ColumnPlan
from samefold.preprocessing.categorical import CategoricalColumn
from samefold.preprocessing.numeric import NumericColumn


class Preprocessor:
    """Fitted on the `training` rows as it is made. It never sees a label."""

    def __init__(self, plans: Sequence[ColumnPlan], training: pd.DataFrame) -> None:
        self.columns = [
            (CategoricalColumn if plan.categorical else NumericColumn)(plan, training)
            for plan in plans
        ]

    @property
    def feature_names(self) -> list[str]:
        return [name for column in self.columns for name in column.feature_names]

    @property
    def source_columns(self) -> list[str]:
        return [column.name for column in self.columns]

    def transform(self, rows: pd.DataFrame) -> np.ndarray:
        """A float32 matrix with no gaps. Columns are found by name; others are ignored."""
        rows = self._renamed(rows)
        return np.hstack([column.transform(rows) for column in self.columns], dtype=np.float32)

    def unfamiliar(self, rows: pd.DataFrame) -> list[str]:
        """For each row, what training never saw the like of; "" if nothing."""
        rows = self._renamed(rows)
        reasons = zip(*(column.unfamiliar(rows) for column in self.columns), strict=True)
        return ["; ".join(filter(None, own)) for own in reasons]

    def _renamed(self, rows: pd.DataFrame) -> pd.DataFrame:
        found = find_columns(self.source_columns, list(map(str, rows)), "The table")
        return rows.rename(columns={header: name for name, header in found.items()})
