"""Holding out each value of a column in turn, such as each hospital."""

from collections import Counter
from dataclasses import replace

import numpy as np

from samefold.core.errors import SamefoldError, listed
from samefold.core.findings import Code, Finding
from samefold.core.settings import Group, Validation
from samefold.data.groups import read_groups
from samefold.data.labels import label_order
from samefold.data.table import Table
from samefold.folds.inner import inner_splits
from samefold.folds.kind import Division, ProtocolKind
from samefold.folds.splits import Fold, Inner, Splits
from samefold.targets.isolates import require_agreement
from samefold.targets.task import Task

LARGEST_VALIDATION_SHARE = 0.6


class LeaveOneOut(ProtocolKind):
    key = "leave_one_out"
    needs = ("column",)
    takes = ("min_test_rows",)
    holds_column_out = column_is_group = keeps_groups_apart = True

    def whole(self, table: Table, task: Task) -> Splits:
        column = table.column(self.protocol.column, key := f"{self.where}.column")
        sites, findings = read_groups(table, Group(column=column), key)
        folds = [Fold.untested(task.rows)]
        return self._splits(task, folds, split_by=column, sites=sites, findings=findings)

    def outer(self, table: Table, task: Task, seed: int, file: Table | None) -> Splits:
        """A group with a row of the held-out value, even an unused one, leaves training."""
        whole = self.whole(table, task)
        column, sites, least = str(whole.split_by), whole.sites, self.protocol.min_test_rows
        assert sites is not None
        require_agreement(table, table.taking_part, column, sites)
        rows, groups = task.rows, task.group_codes()
        sizes = Counter(filter(None, sites[rows]))
        tested = [site for site in sizes if sizes[site] >= least]
        if not tested:
            raise SamefoldError(
                f"{self.where}.min_test_rows: no value of {column!r} has {least} rows; the largest "
                f"has {max(sizes.values(), default=0)}."
            )
        folds, findings = [], list(whole.findings)
        for number, site in enumerate(sorted(tested, key=label_order)):
            touched = np.isin(groups[rows], groups[sites == site])
            test = rows[sites[rows] == site]
            folds.append(Fold(number=number, train=rows[~touched], test=test, held_out=site))
        if untested := Counter(site or "blank" for site in sites[rows] if sizes[site] < least):
            each = listed(f"{site} ({size} rows)" for site, size in untested.items())
            message = (
                f"{self.protocol.name} never tests these values of {column!r}, being blank or "
                f"under min_test_rows: {each}."
            )
            findings.append(Finding("split.untested", [column], message))
        return replace(whole, folds=folds, findings=findings)

    def inner(
        self, task: Task, splits: Splits, fold: Fold, validation: Validation, seed: int
    ) -> Division:
        """Hold out further values. Every group that touches one goes with it, so no row is lost."""
        rows, sites, groups = fold.train, splits.sites, task.group_codes()
        assert sites is not None
        if by_site := inner_splits(rows[sites[rows] != ""], task, sites, validation, seed):
            masks = [np.isin(groups[rows], groups[split.validation]) for split in by_site]
            inner = [Inner(rows[~held], rows[held]) for held in masks]
            if all(_leaves_enough_to_train(split, task) for split in inner):
                return inner, []
        elif task.groups is None and len(set(sites[rows]) - {""}) > 1:
            return None, []  # there are enough values for one split, and the config asks for more

        code: Code = "split.validated_on_groups"
        units, name, column = (
            f"groups of {task.group_column!r}",
            splits.protocol,
            self.protocol.column,
        )
        if task.groups is None:
            code, units = "split.validated_on_rows", "rows drawn at random"
        message = (
            f"Under {name}, fold {fold.number} of {task.name} is validated on {units}: holding out "
            f"further values of {column!r} would leave too little to train on."
        )
        finding = Finding(code, [str(column)], message, details={"protocol": name})
        return inner_splits(rows, task, groups, validation, seed), [finding]


def _leaves_enough_to_train(split: Inner, task: Task) -> bool:
    has_classes = not task.classes or np.isin(task.y[split.validation], task.y[split.train]).all()
    rows = len(split.train) + len(split.validation)
    return bool(has_classes) and len(split.validation) <= LARGEST_VALIDATION_SHARE * rows
