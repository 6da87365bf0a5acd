"""Whether an external set lies outside the rows that its models train on."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.stats import binom

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding
from samefold.data.table import Table
from samefold.folds.familiarity import Familiarity, drawn_splits
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.folds.splits import Splits
from samefold.targets.task import Task

LEAST_SHARE = 1 / 3
ORDINARY_SHARE, FALSE_ALARMS = 0.1, 0.01
"""A small set is reported only if its groups would seldom be flagged so often at this share."""


def outside_findings(
    table: Table, task: Task, splits: Splits, other: Table, seed: int
) -> Iterator[Finding]:
    """Its rows are judged as `samefold predict` judges new ones."""
    train, test = splits.folds[0].train, splits.folds[0].test
    rows = other.inputs(test)
    columns: list[dict[str, str]] = [{} for _ in test]
    try:
        if table.input_kind.has_columns:
            fitted = Preprocessor.fit(plan_columns(table, task.features, []), table.inputs(train))
            columns = fitted.outside(rows := fitted.renamed(rows))
        held_out = drawn_splits(task, train, splits.grouped, seed)
        judged = Familiarity.fit(table, task.features, train, held_out).judge(rows)
    except SamefoldError:  # a column that cannot be read has a finding of its own
        return
    flagged = (judged["reason"] != "").to_numpy() | np.array([bool(found) for found in columns])
    groups = len(set(splits.labels_of("test", task).group_codes()[test]))
    # One site is a single group, and lies outside if nearly all of its rows do.
    by_chance = binom.sf(round(flagged.mean() * groups) - 1, groups, ORDINARY_SHARE)
    if flagged.mean() < LEAST_SHARE or (by_chance > FALSE_ALARMS and flagged.mean() < 2 / 3):
        return
    names = [name for name, _ in Counter(n for found in columns for n in found).most_common(3)]
    message = (
        f"Under {splits.protocol}, {flagged.sum():,} of the {len(test):,} test rows of "
        f"{other.source} lie outside the training rows"
        f"{f', most often in {quoted(names)}' if names else ''}. For those, the scores show how "
        "the models extrapolate."
    )
    yield Finding("drift.outside", names, message)
