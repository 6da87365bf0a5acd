"""What the rest of the library may ask of a protocol, whatever its kind.

A new kind is a subclass, listed in `protocols.PROTOCOL_KINDS` and in `settings.Protocol.kind`.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from samefold.core.findings import Finding
from samefold.core.settings import Protocol, Validation
from samefold.data.table import Table
from samefold.folds.inner import inner_splits
from samefold.folds.splits import Fold, Inner, Splits
from samefold.targets.task import Task

Division = tuple[list[Inner] | None, list[Finding]]
"""A fold's inner splits, or None if it has too few groups for them, and what to say of them."""


@dataclass(frozen=True)
class ProtocolKind(ABC):
    """A way to choose test rows, with the settings of one protocol."""

    protocol: Protocol

    key: ClassVar[str]
    """Its name in a config."""
    needs: ClassVar[tuple[str, ...]] = ()
    takes: ClassVar[tuple[str, ...]] = ()
    """The keys that a config must give, and those that it may."""
    is_drawn: ClassVar[bool] = False
    """Whether chance picks the test rows, so that they differ from the others in no known way."""
    is_external: ClassVar[bool] = False
    """Whether the test rows are another table's, which is read as the study's own is."""
    holds_column_out: ClassVar[bool] = False
    """Whether `column` is one of the data's that picks the test rows, and so is no feature."""
    column_is_group: ClassVar[bool] = False
    """Whether the values of that column stand in for groups, in a study that has none."""
    in_time_order: ClassVar[bool] = False
    """Whether every split trains on the past."""

    @classmethod
    def defaults(cls, has_groups: bool) -> dict[str, Any]:
        """Those that depend on whether the study has `data.group`."""
        return {}

    @property
    def where(self) -> str:
        """Its place in the config, for messages."""
        return f"protocols.{self.protocol.name}"

    @property
    def needs_groups(self) -> bool:
        return bool(self.protocol.grouped)

    @property
    def keeps_groups_apart(self) -> bool:
        return self.needs_groups

    @property
    def known_folds(self) -> range | None:
        """The folds' numbers, unless only the data can say."""
        return None

    @abstractmethod
    def outer(self, table: Table, task: Task, seed: int, file: Table | None) -> Splits:
        """Its folds, not yet divided. `file` is the table at its `path`, if it has one."""

    def whole(self, table: Table, task: Task) -> Splits:
        """One fold, not yet divided, that trains on every row."""
        return self._splits(task, [Fold.untested(task.rows)])

    def inner(
        self, task: Task, splits: Splits, fold: Fold, validation: Validation, seed: int
    ) -> Division:
        """Divide the training rows of one of its folds, as it divides the table."""
        return inner_splits(fold.train, task, self.inner_groups(task, fold), validation, seed), []

    def inner_groups(self, task: Task, fold: Fold) -> np.ndarray | None:
        """A number for each row of the table, if inner splits keep equal ones together."""
        codes = task.group_codes()
        if self.keeps_groups_apart:
            return codes
        follows_fold = self.protocol.grouped is None
        is_apart = follows_fold and not np.isin(codes[fold.test], codes[fold.train]).any()
        return codes if is_apart else None

    def _splits(self, task: Task, folds: list[Fold], **more: Any) -> Splits:
        name, grouped = self.protocol.name, self.keeps_groups_apart
        return Splits(target=task.name, protocol=name, folds=folds, grouped=grouped, **more)
