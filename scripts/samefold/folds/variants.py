"""A protocol's folds with fewer columns or fewer training groups. The test rows stay."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.seeds import derive_seed
from samefold.core.settings import Protocol, Validation, Variant
from samefold.data.selectors import selected
from samefold.data.table import Table
from samefold.folds.checks import check_splits, check_trainable
from samefold.folds.protocols import divide, inner_seed, protocol_kind
from samefold.folds.splits import Fold, Splits
from samefold.targets.task import Task


def varied(
    splits: Splits,
    variant: Variant,
    table: Table,
    task: Task,
    protocol: Protocol,
    validation: Validation,
    seed: int,
) -> Splits:
    def divided(fold: Fold) -> Fold:
        kind = protocol_kind(protocol)
        return divide(kind, task, splits, fold, validation, inner_seed(seed, fold))[0]

    folds = [_subset(fold, variant.share, task, divided, seed) for fold in splits.folds]
    hidden = _hidden(variant, splits, table, task)
    changed = replace(splits, protocol=variant.key, folds=folds, hidden=hidden)
    return replace(changed, findings=check_splits(changed, task))


def _hidden(variant: Variant, splits: Splits, table: Table, task: Task) -> frozenset[str]:
    if variant.only is None and variant.without is None:
        return frozenset()
    key, features = f"ablations.sets.{variant.name}", set(task.features)
    kept = features & {*selected(table, variant.only, f"{key}.only")}
    kept -= {*selected(table, variant.without or [], f"{key}.without")}
    if kept == features or kept <= {splits.split_by}:
        raise SamefoldError(
            f"{key}: this set has {'every' if kept == features else 'no'} feature of {task.name} "
            f"under {splits.protocol}. Keep some and leave some out: {quoted(task.features)}."
        )
    return frozenset(features - kept)


def _subset(
    fold: Fold, share: float, task: Task, divided: Callable[[Fold], Fold], seed: int
) -> Fold:
    """The first groups of one random order, so that every subset holds the smaller ones.

    Groups are added until there are enough to train on and to validate with.
    """
    distinct, member = np.unique(task.group_codes()[fold.train], return_inverse=True)
    rng = np.random.default_rng(derive_seed(seed, "subset", fold.number))
    place = rng.permutation(len(distinct))[member]
    for count in range(math.ceil(share * len(distinct)), len(distinct)):
        with suppress(SamefoldError):
            subset = divided(replace(fold, train=fold.train[place < count]))
            for split in subset.inner:
                check_trainable(split.train, task, "")
            if any(len(np.unique(task.y[split.validation])) > 1 for split in subset.inner):
                return subset
    return fold
