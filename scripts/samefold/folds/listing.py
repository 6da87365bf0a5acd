"""Splits as tidy tables."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from samefold.folds.splits import Splits
from samefold.targets.task import Task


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


def rows_table(splits: Splits, task: Task) -> pd.DataFrame:
    """Every row's role and group. Each inner split lists its fold's test rows too."""
    parts = []
    for place, role, rows in _roles(splits):
        groups = splits.groups_of(role, task)
        roles = {"row": rows, "role": role, "group": "" if groups is None else groups[rows]}
        parts.append(pd.DataFrame(place | roles))
    return pd.concat(parts).sort_values(["fold", "inner", "row"], ignore_index=True)


def composition_table(splits: Splits, task: Task) -> pd.DataFrame:
    """Rows and groups of each class, or range of values, in each role."""
    held_out = {fold.number: fold.held_out for fold in splits.folds}
    records = []
    for place, role, rows in _roles(splits):
        labels, named = splits.labels_of(role, task), splits.groups_of(role, task)
        for label, inside in task.kind.bands(task.y[task.rows], labels.y[rows]).items():
            members = rows[inside]
            groups = None if named is None else len(set(named[members]) - {""})
            records.append(
                place | {"role": role, "class": label, "rows": len(members), "groups": groups}
            )
    table = pd.DataFrame(records)
    return table.assign(held_out=table["fold"].map(held_out))
