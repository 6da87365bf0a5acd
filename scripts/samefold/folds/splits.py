"""The splits of one (target, protocol). All indices are rows of the table."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from samefold.core.findings import Finding
from samefold.targets.task import Task


@dataclass(frozen=True)
class Inner:
    train: np.ndarray
    validation: np.ndarray


@dataclass(frozen=True, kw_only=True)
class Fold:
    number: int
    """Counted on through the repeats."""
    repeat: int = 0
    train: np.ndarray
    """All the rows a model may learn from. Every inner split divides them."""
    test: np.ndarray
    held_out: str = ""
    """The value that the test rows share, if they were chosen by one."""
    inner: list[Inner] = field(default_factory=list)

    @classmethod
    def untested(cls, rows: np.ndarray) -> "Fold":
        return cls(number=0, train=rows, test=rows[:0])


Partition = frozenset[tuple[bytes, bytes]]


def partition(folds: Iterable[Fold]) -> Partition:
    """Equal for the same folds in any order."""
    return frozenset((fold.train.tobytes(), fold.test.tobytes()) for fold in folds)


@dataclass(frozen=True, kw_only=True)
class Splits:
    target: str
    protocol: str
    folds: list[Fold]
    grouped: bool
    split_by: str | None = None
    """A column whose values are held out, and so is no feature under this protocol."""
    findings: list[Finding] = field(default_factory=list)
    external: Task | None = None
    """Another table's rows, if those are what the test indices refer to."""
    sites: np.ndarray | None = None
    """Each row's value of `split_by`. These stand in for the groups of a study that has none."""
    steps: np.ndarray | None = None
    """If `split_by` is a time: each row's rank among the different times, or -1 for a blank."""
    hidden: frozenset[str] = frozenset()
    """The features that an ablation does without."""

    @property
    def in_time_order(self) -> bool:
        """Whether every split trains on the past."""
        return self.steps is not None

    def groups_of(self, role: str, task: Task) -> np.ndarray | None:
        groups = self.labels_of(role, task).groups
        return self.sites if groups is None else groups

    def labels_of(self, role: str, task: Task) -> Task:
        return self.external if self.external and role == "test" else task

    def fold(self, number: int) -> Fold:
        return next(fold for fold in self.folds if fold.number == number)
