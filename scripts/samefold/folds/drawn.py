"""Test rows that are drawn by chance: stratified folds or one holdout, for each repeat."""

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.seeds import derive_seed
from samefold.data.labels import spellings
from samefold.data.table import Table
from samefold.folds.allocation import held_out_sets
from samefold.folds.kind import ProtocolKind
from samefold.folds.splits import Fold, Partition, Splits, partition
from samefold.targets.task import Task

SPARE_DRAWS = 100
"""For repeats that come out with the folds of an earlier one."""


class Random(ProtocolKind):
    """Draws rows."""

    key = "random"
    takes = ("folds", "test_fraction", "repeats", "stratify")
    is_drawn = True

    @property
    def known_folds(self) -> range:
        protocol = self.protocol
        return range(protocol.repeats * (1 if protocol.test_fraction else protocol.folds))

    def outer(self, table: Table, task: Task, seed: int, file: Table | None) -> Splits:
        """`seed` is the study's, so that renaming a protocol or a target keeps its test rows."""
        protocol, rows = self.protocol, task.rows
        groups = task.group_codes()[rows] if self.keeps_groups_apart else None
        available = len(rows if groups is None else np.unique(groups))
        if available < (needed := 2 if protocol.test_fraction else protocol.folds):
            what = "rows" if groups is None else f"groups in {task.group_column!r}"
            raise SamefoldError(
                f"{self.where}: {task.name} has {available} {what}, too few for {needed} parts. "
                "Ask for fewer folds."
            )
        strata = self._strata(table, rows)
        repeats: dict[Partition, list[Fold]] = {}
        for attempt in range(protocol.repeats + SPARE_DRAWS):
            masks = held_out_sets(
                task.kind.strata(task.y[rows]),
                groups,
                folds=protocol.folds,
                fraction=protocol.test_fraction,
                seed=derive_seed(seed, "repeat", attempt) if attempt else seed,
                strata=strata,
                again=attempt > 0,
            )
            repeat = len(repeats)
            folds = [
                Fold(number=number, repeat=repeat, train=rows[~held], test=rows[held])
                for number, held in enumerate(masks, start=repeat * len(masks))
            ]
            repeats.setdefault(partition(folds), folds)
            if len(repeats) == protocol.repeats:
                return self._splits(task, [fold for drawn in repeats.values() for fold in drawn])
        raise SamefoldError(
            f"{self.where}.repeats: the {available} {'rows' if groups is None else 'groups'} of "
            f"{task.name} gave only {len(repeats)} different sets of folds. Ask for fewer repeats "
            "or folds."
        )

    def _strata(self, table: Table, rows: np.ndarray) -> np.ndarray | None:
        if not self.protocol.stratify:
            return None
        column = table.column(self.protocol.stratify, f"{self.where}.stratify")
        cells = table.text[column].iloc[rows].tolist()
        number = {way: i for i, ways in enumerate(spellings(cells).values()) for way in ways}
        return np.array([number[cell] for cell in cells])


class Grouped(Random):
    """Draws whole groups."""

    key = "grouped"
    needs_groups = True
