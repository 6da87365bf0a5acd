"""Splits as tidy tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from samefold.data.task import Task
from samefold.folds.splits import Splits


def _roles(splits: Splits) -> Iterator[tuple[dict[str, object], str, np.ndarray]]:
    for fold in splits.folds:
        for number, inner in enumerate(fold.inner):
            place = {
                "target": splits.target,
                "protocol": splits.protocol,
                "fold": fold.number,
                "inner": number,
            }
            yield place, "train", inner.train
            yield place, "validation", inner.validation
            yield place, "test", fold.test


def rows_table(splits: Splits) -> pd.DataFrame:
    """Every row's role. Each inner split lists its fold's test rows too."""
    parts = (
        pd.DataFrame(place | {"row": rows, "role": role}) for place, role, rows in _roles(splits)
    )
    return pd.concat(parts).sort_values(["fold", "inner", "row"], ignore_index=True)


def composition_table(splits: Splits, task: Task) -> pd.DataFrame:
    """Rows and groups of each class in each role."""
    held_out = {fold.number: fold.held_out for fold in splits.folds}
    records = []
    for place, role, rows in _roles(splits):
        for c, label in enumerate(task.classes):
            own = rows[task.y[rows] == c]
            groups = None if task.groups is None else len(set(task.groups[own]) - {""})
            records.append(
                place | {"role": role, "class": label, "rows": len(own), "groups": groups}
            )
    table = pd.DataFrame(records)
    return table.assign(held_out=table["fold"].map(held_out))
