"""A feature as the checks see it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from samefold.data.table import Table
from samefold.folds.audit.association import codes_of
from samefold.targets.task import Task


@dataclass(frozen=True)
class Feature:
    """Plain arrays over the task's rows. With thousands of columns, pandas would take minutes."""

    name: str
    kind: str
    """`number`, `date` or `text`."""
    values: np.ndarray
    known: np.ndarray
    """False for a gap."""
    codes: np.ndarray
    """A number per distinct value. A gap is a value."""
    sizes: np.ndarray
    """The rows with each code."""

    @property
    def scale(self) -> np.ndarray | None:
        """The values as numbers, unless they are text."""
        if self.kind == "date":
            return (pd.to_datetime(self.values) - pd.Timestamp(0)).total_seconds().to_numpy()
        return self.values if self.kind == "number" else None

    @property
    def distinct(self) -> int:
        """How many different values there are, gaps aside."""
        return len(self.sizes) - (not self.known.all())


def features_of(table: Table, task: Task) -> list[Feature]:
    rows = table.values[task.features].iloc[task.rows]
    numbers = rows.select_dtypes("number")
    arrays = dict(zip(numbers.columns.tolist(), numbers.to_numpy(dtype=float).T, strict=True))
    features = []
    for name, known in zip(task.features, rows.notna().to_numpy().T, strict=True):
        if name in arrays:
            kind, values = "number", np.ascontiguousarray(arrays[name])
        else:
            kind, values = table.kind(name), rows[name].to_numpy(dtype=object)
        codes = codes_of(values)
        features.append(Feature(name, kind, values, known, codes, np.bincount(codes)))
    return features
