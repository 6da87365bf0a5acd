"""A protocol's test rows, each with the model that did not see it.

Every explanation asks the one question that `HeldOut.outputs` answers: what would the model say
of these rows, if some of their cells were those of other rows?
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd

from samefold.analysis.explaining.inputs import INPUTS, Inputs, Swap, by_swap
from samefold.core.seeds import derive_seed
from samefold.data.table import Table
from samefold.folds.splits import Splits
from samefold.targets.kind import TargetKind
from samefold.targets.task import Task
from samefold.training.fitting.fitted import Predictor

CELLS_PER_BATCH = 2**22
"""A call to a model is slow to start, so swaps are predicted together, in bounded memory."""
ROUNDING = 1e-6
"""Of the outputs' range. A network's predictions differ by less from one batch to another."""

Of = TypeVar("Of", bound=Inputs)


@dataclass(frozen=True, kw_only=True)
class HeldOut(Generic[Of]):
    """Rows are numbered by their place in `inputs`."""

    kind: TargetKind
    inputs: Of
    y: np.ndarray
    groups: np.ndarray
    in_table: np.ndarray
    """Each row's number in its table."""
    folds: dict[int, np.ndarray]
    """The rows that each fold tests."""
    model_of: Callable[[int], Predictor]
    """Opens a fold's model. They can be large, so only one is kept at a time."""
    training_per_test: float
    """A fold has this many training rows for each test row."""
    is_cross_validation: bool = True
    """Whether groups took turns at being held out. Only then do the folds show how much a model
    owes to the luck of its training groups."""
    seed: int

    @property
    def rows(self) -> np.ndarray:
        """Once each, though repeats test a row again."""
        return np.unique(np.concatenate(list(self.folds.values())))

    @property
    def times_tested(self) -> float:
        """The mean number of folds that test a row."""
        return sum(map(len, self.folds.values())) / len(self.rows)

    @property
    def unit(self) -> float:
        """The range of an output."""
        return 1.0 if self.kind.classes else float(np.ptp(self.y[self.rows])) or 1.0

    @property
    def classes(self) -> Sequence[str | None]:
        """What a table calls each of a model's outputs."""
        return self.kind.classes or [None]

    def rng(self, *purpose: str | int) -> np.random.Generator:
        return np.random.default_rng(derive_seed(self.seed, *purpose))

    def each(self) -> Iterator[tuple[int, np.ndarray, Predictor]]:
        return ((fold, rows, self.model_of(fold)) for fold, rows in self.folds.items())

    def at_most(self, count: int) -> Self:
        """With a random sample of the test rows, each from one of the folds that test it."""
        folds = np.repeat(list(self.folds), [len(rows) for rows in self.folds.values()])
        if len(folds) <= count:
            return self
        rows = np.concatenate(list(self.folds.values()))
        order = self.rng("sample").permutation(len(rows))
        kept = np.sort(order[~pd.Series(rows[order]).duplicated().to_numpy()][:count])
        return replace(
            self, folds={int(n): rows[kept][folds[kept] == n] for n in np.unique(folds[kept])}
        )

    def shuffled(self, fold: int, times: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """A fold's rows, `times` over, and random donors.

        These come from all folds, since within the few groups of one a column may never vary.
        """
        rows, every, rng = self.folds[fold], self.rows, self.rng("shuffle", fold)
        donors = [rng.choice(every, len(rows), replace=False) for _ in range(times)]
        return np.tile(rows, times), np.concatenate(donors)

    def outputs(self, model: Predictor, swaps: Iterable[Swap]) -> Iterator[np.ndarray]:
        """For each swap, (its rows, outputs)."""
        batch, cells = [], 0
        for swap in swaps:
            batch.append(swap)
            if (cells := cells + len(swap.rows) * self.inputs.width) >= CELLS_PER_BATCH:
                yield from self._predicted(model, batch)
                batch, cells = [], 0
        yield from self._predicted(model, batch)

    def _predicted(self, model: Predictor, swaps: Sequence[Swap]) -> list[np.ndarray]:
        if not any(len(swap.rows) for swap in swaps):
            return [np.zeros((0, self.kind.width)) for _ in swaps]
        return by_swap(self.inputs.predicted(model, swaps), swaps)


def unchanged(rows: np.ndarray) -> Swap:
    return Swap(rows, rows, np.zeros(0, dtype=int))


def shift(outputs: np.ndarray, before: np.ndarray) -> np.ndarray:
    """How far each row's prediction moved: the number, or the probability that moved most."""
    return np.abs(outputs - before).max(axis=-1)


def held_out(
    tested: Table, task: Task, splits: Splits, model_of: Callable[[int], Predictor], seed: int
) -> HeldOut[Any]:
    labels = splits.labels_of("test", task)
    rows = np.unique(np.concatenate([fold.test for fold in splits.folds]))
    groups = labels.group_codes()[rows]
    if labels.groups is None and splits.sites is not None:
        groups = pd.factorize(splits.sites[rows])[0]
    if len(np.unique(groups)) == 1:  # one group's rows can only be left out one by one
        groups = rows
    models = (model_of(fold.number) for fold in splits.folds)
    return HeldOut(
        kind=task.kind,
        inputs=INPUTS[tested.input_kind.key].of(tested, rows, task.features, models),
        y=labels.y[rows],
        groups=np.unique(groups, return_inverse=True)[1],
        in_table=rows,
        folds={fold.number: np.searchsorted(rows, fold.test) for fold in splits.folds},
        model_of=model_of,
        training_per_test=sum(len(fold.train) for fold in splits.folds)
        / sum(len(fold.test) for fold in splits.folds),
        is_cross_validation=len(splits.folds) > 1 and _take_turns(splits, labels.group_codes()),
        seed=derive_seed(seed, "explain", splits.target, splits.protocol),
    )


def _take_turns(splits: Splits, groups: np.ndarray) -> bool:
    """No fold trains on a group that it tests, and each tests rows that another trains on."""
    trained = np.concatenate([fold.train for fold in splits.folds])
    return all(
        np.isin(fold.test, trained).any()
        and not np.isin(groups[fold.test], groups[fold.train]).any()
        for fold in splits.folds
    )
