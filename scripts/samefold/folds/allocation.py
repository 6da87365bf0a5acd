"""Dividing rows into parts, whole groups at a time, so that every part has every class.

scikit-learn draws the split. It can leave a part empty or without a class, so a local search
then moves whole groups until no such fault is left that moving groups could mend.
"""

import warnings
from dataclasses import dataclass

import numpy as np

HOLDOUT_CANDIDATES = 50
ESCAPES = 200
"""Random moves tried to get out of a split that no single move improves."""


def held_out_sets(
    y: np.ndarray,
    groups: np.ndarray | None,
    *,
    folds: int,
    fraction: float | None,
    seed: int,
    strata: np.ndarray | None = None,
    again: bool = False,
) -> list[np.ndarray]:
    """A mask of held-out rows per fold: one holdout if `fraction` is given, else `folds` of them.

    Without `groups` each row is its own. There must be a group for every part. The draw is
    stratified on `strata` if given; the repair always looks at `y`. `again` is for a repeat.
    """
    y = np.unique(y, return_inverse=True)[1]
    strata = y if strata is None else np.unique(strata, return_inverse=True)[1]
    group = np.arange(len(y)) if groups is None else np.unique(groups, return_inverse=True)[1]
    if fraction is None:
        goal = _Goal(np.full(folds, 1 / folds), held=np.arange(folds))
    else:
        goal = _Goal(np.array([1 - fraction, fraction]), held=np.array([1]))
    rng = np.random.default_rng(seed)

    place = (rng.permutation(group.max() + 1) + 0.5) / (group.max() + 1)
    part = np.searchsorted(goal.shares.cumsum(), place)
    try:
        drawn = _draw(strata, None if groups is None else group, goal, seed)
    except ValueError:
        pass  # too few rows of a class for scikit-learn: repair the random parts instead
    else:
        part[group] = drawn
    if again and groups is not None and fraction is None:
        part = _dealt(_counts(group, strata), folds, rng)
    part = _repaired(part, _counts(group, y), goal, rng)
    return [part[group] == number for number in goal.held]


@dataclass(frozen=True)
class _Goal:
    """What a good split is. `totals` holds rows per (..., part, class)."""

    shares: np.ndarray
    held: np.ndarray
    """The parts that are held out in turn."""

    def faults(self, totals: np.ndarray) -> np.ndarray:
        """One number that ranks empty parts, then classes that training lacks, then held-out."""
        held = totals[..., self.held, :]
        empty = (totals.sum(axis=-1) == 0).sum(axis=-1)
        untrained = (held == totals.sum(axis=-2, keepdims=True)).sum(axis=(-2, -1))
        untested = (held == 0).sum(axis=(-2, -1))
        return self._ranked(empty, untrained, untested, totals.shape[-1])

    def unavoidable(self, counts: np.ndarray) -> int:
        """The faults that follow from a class having fewer groups than there are parts."""
        groups = (counts > 0).sum(axis=0)
        if len(self.held) == 1:
            return int((groups == 1).sum())
        untested = np.maximum(len(self.held) - groups, 0).sum()
        return int(self._ranked(0, (groups == 1).sum(), untested, len(groups)))

    def imbalance(self, totals: np.ndarray) -> np.ndarray:
        """How far each class, and all rows together, are from the parts' intended shares."""
        both = np.concatenate([totals, totals.sum(axis=-1, keepdims=True)], axis=-1)
        gaps = both / both.sum(axis=-2, keepdims=True) - self.shares[:, None]
        return (gaps**2).sum(axis=(-2, -1))

    def _ranked(
        self, empty: np.ndarray | int, untrained: np.ndarray, untested: np.ndarray, n_classes: int
    ) -> np.ndarray:
        base = len(self.held) * n_classes + 1
        return (empty * base + untrained) * base + untested


def _draw(strata: np.ndarray, group: np.ndarray | None, goal: _Goal, seed: int) -> np.ndarray:
    """Each row's part, according to scikit-learn."""
    from sklearn import model_selection  # slow to import, and planning a run draws nothing

    rows = np.arange(len(strata))
    if len(goal.held) > 1:
        kind = (
            model_selection.StratifiedKFold
            if group is None
            else model_selection.StratifiedGroupKFold
        )
        part = np.zeros(len(rows), dtype=int)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # rare classes
            splitter = kind(len(goal.held), shuffle=True, random_state=seed)
            for number, (_, held) in enumerate(splitter.split(rows, strata, group)):
                part[held] = number
        return part
    if group is None:
        _, held = model_selection.train_test_split(
            rows, test_size=goal.shares[1], stratify=strata, random_state=seed
        )
        return np.isin(rows, held).astype(int)
    # GroupShuffleSplit does not stratify, so keep the best balanced of many draws.
    splitter = model_selection.GroupShuffleSplit(
        HOLDOUT_CANDIDATES, test_size=goal.shares[1], random_state=seed
    )
    draws = (np.isin(rows, held).astype(int) for _, held in splitter.split(rows, groups=group))
    return min(draws, key=lambda part: float(goal.imbalance(_counts(part, strata))))


def _dealt(counts: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each group's fold, dealt in a random order that favours large groups, where there is room.

    scikit-learn deals in a fixed order, and its seed only breaks ties. With uneven groups, every
    repeat would have nearly the same folds.
    """
    shares = np.column_stack([counts, counts.sum(axis=1)])
    shares = shares / shares.sum(axis=0)
    part, filled = np.zeros(len(counts), dtype=int), np.zeros((folds, shares.shape[1]))
    for group in np.argsort(-shares[:, -1] * rng.random(len(counts))):
        part[group] = (filled @ shares[group]).argmin()
        filled[part[group]] += shares[group]
    return part


def _counts(owner: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Rows per (owner, class)."""
    counts = np.zeros((owner.max() + 1, y.max() + 1), dtype=int)
    np.add.at(counts, (owner, y), 1)
    return counts


def _totals(part: np.ndarray, counts: np.ndarray, goal: _Goal) -> np.ndarray:
    return np.stack([counts[part == number].sum(axis=0) for number in range(len(goal.shares))])


def _repaired(
    part: np.ndarray, counts: np.ndarray, goal: _Goal, rng: np.random.Generator
) -> np.ndarray:
    floor = goal.unavoidable(counts)
    best, fewest = _descended(part, counts, goal, floor)
    for _ in range(ESCAPES):
        if fewest <= floor:
            break
        shaken = best.copy()
        moved = rng.integers(len(part), size=rng.integers(1, 4))
        shaken[moved] = rng.integers(len(goal.shares), size=len(moved))
        candidate, faults = _descended(shaken, counts, goal, floor)
        if faults < fewest:
            best, fewest = candidate, faults
    return best


def _descended(
    part: np.ndarray, counts: np.ndarray, goal: _Goal, floor: int
) -> tuple[np.ndarray, int]:
    """Move the one group that mends most, again and again. Returns the parts and their faults."""
    part = part.copy()
    one_hot = np.eye(len(goal.shares), dtype=int)
    while (faults := int(goal.faults(totals := _totals(part, counts, goal)))) > floor:
        # Groups with the same part and the same counts are interchangeable.
        movable = np.unique(np.column_stack([part, counts]), axis=0, return_index=True)[1]
        moves = []
        for destination, arrives in enumerate(one_hot):
            flow = arrives - one_hot[part[movable]]  # (groups, parts)
            after = totals + flow[:, :, None] * counts[movable, None, :]
            left, imbalance = goal.faults(after), goal.imbalance(after)
            pick = np.lexsort((imbalance, left))[0]
            moves.append((left[pick], imbalance[pick], movable[pick], destination))
        remaining, _, group, destination = min(moves)
        if remaining >= faults:
            break
        part[group] = destination
    return part, faults
