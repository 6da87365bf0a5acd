"""Finding the few among thousands of columns or peaks that move a model's predictions."""

from collections.abc import Sequence

import numpy as np

from samefold.analysis.explaining.held_out import HeldOut, Swap, shift, unchanged

ROWS = 150
BRANCHES = 4


def screened(held: HeldOut, parts: Sequence[np.ndarray], keep: int) -> list[int]:
    """The places, in order, of the `keep` parts whose shuffling moves the predictions most.

    Runs of neighbours are shuffled together, and only the leading runs are divided and tried again.
    So the cost grows with the logarithm of the number of parts.
    """
    if len(parts) <= 2 * keep:
        return list(range(len(parts)))
    sample, totals = held.at_most(ROWS), np.zeros(len(parts))
    for fold, _, model in sample.each():
        rows, donors = sample.shuffled(fold)
        (before,) = sample.outputs(model, [unchanged(rows)])
        runs = np.array_split(np.arange(len(parts)), 2 * keep)
        while runs:
            swaps = (Swap(rows, donors, np.concatenate([parts[i] for i in run])) for run in runs)
            moved = np.array([shift(own, before).sum() for own in sample.outputs(model, swaps)])
            leading = [(runs[i], moved[i]) for i in np.argsort(-moved, kind="stable")[:keep]]
            runs = []
            for run, amount in leading:
                if len(run) == 1:
                    totals[run] += amount
                elif amount:
                    runs += np.array_split(run, min(BRANCHES, len(run)))
    return sorted(np.argsort(-totals, kind="stable")[:keep].tolist())
