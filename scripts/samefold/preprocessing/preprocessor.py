"""From rows of a table to a matrix."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from samefold.data.names import find_column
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

    def transform(self, rows: pd.DataFrame) -> np.ndarray:
        """A float32 matrix with no gaps. Columns are found by name; others are ignored."""
        headers = list(map(str, rows))
        renamed = {
            find_column(column.name, headers, key="features", source="the table"): column.name
            for column in self.columns
            if column.name not in rows
        }
        rows = rows.rename(columns=renamed)
        return np.hstack([column.transform(rows) for column in self.columns], dtype=np.float32)
