"""Accumulated local effects (Apley and Zhu 2020, doi 10.1111/rssb.12377).

Each test row is moved between the two levels on either side of its own value, with its other
cells as they are. The changes of its prediction are averaged for each step, and summed over steps.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from samefold.analysis.explaining.curves import Curve, mean_steps
from samefold.analysis.explaining.directions import COLUMNS as DIRECTIONS, directions
from samefold.analysis.explaining.held_out import HeldOut
from samefold.analysis.explaining.inputs import Swap
from samefold.analysis.explaining.levels import Levels

MOST_ROWS = 3000
COLUMNS = ["feature", "level", "class", "effect", "ci_low", "ci_high"]
COLUMNS += ["rows", "groups", "other_rows", "kind"]


def effect_tables(
    held: HeldOut, features: Sequence[Levels], confidence: float
) -> dict[str, pd.DataFrame]:
    """The rows of effects.csv and of directions.csv. A feature with one level has none."""
    features = [levels for levels in features if len(levels.labels) > 1]
    effects: list[dict[str, object]] = []
    described: list[dict[str, object]] = []
    for levels, steps in zip(features, _mean_steps(held, features), strict=True):
        count, nearest = len(levels.labels), levels.places[held.rows].round()
        members = [held.rows[nearest == level] for level in range(count)]
        sizes = np.array([len(rows) for rows in members])
        summed = np.tri(count, count, -1)
        curve = steps.combined(summed - sizes @ summed / sizes.sum())
        reach = curve.reach(confidence)
        about = {
            "feature": levels.feature,
            "level": levels.labels,
            "kind": levels.kind,
            "rows": sizes,
            "groups": [len(set(held.groups[rows])) for rows in members],
            "other_rows": len(held.rows) - sizes.sum(),
        }
        for label, effect, wide in zip(held.classes, curve.effect.T, reach.T, strict=True):
            band = {"effect": effect, "ci_low": effect - wide, "ci_high": effect + wide}
            effects += pd.DataFrame(about | band | {"class": label}).to_dict("records")
        gap = None if levels.gap is None else steps.combined(np.eye(count)[-1:])
        described += directions(levels, curve, gap, sizes, held.classes, confidence)
    return {
        "effects": pd.DataFrame(effects, columns=COLUMNS),
        "directions": pd.DataFrame(described, columns=DIRECTIONS),
    }


def _mean_steps(held: HeldOut, features: Sequence[Levels]) -> list[Curve]:
    """For each feature: the steps between its levels, and last that from any value to a gap."""
    found: list[list[tuple[np.ndarray, ...]]] = [[] for _ in features]
    for fold, rows, model in held.each():
        moves = [_moves(levels, rows, held.rng("levels", fold)) for levels in features]
        each = held.outputs(model, (swap for _, *swaps in moves for swap in swaps))
        for by_fold, (steps, down, _) in zip(found, moves, strict=True):
            lower, upper = next(each), next(each)
            by_fold.append((upper - lower, steps, down.rows, np.full(len(steps), fold)))
    curves = []
    for levels, by_fold in zip(features, found, strict=True):
        local, steps, rows, folds = map(np.concatenate, zip(*by_fold, strict=True))
        curves.append(
            mean_steps(
                local,
                steps,
                len(levels.labels),
                rows=rows,
                groups=held.groups[rows],
                folds=folds,
                training_per_test=held.training_per_test,
            )
        )
    return curves


def _moves(
    levels: Levels, rows: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, Swap, Swap]:
    """Each move's step, and its two ends. A category's rows move to both of its neighbours."""
    placed, last = rows[~np.isnan(levels.places[rows])], len(levels.labels) - 1
    rows, steps = placed, np.ceil(levels.places[placed]).astype(int) - 1
    if levels.kind == "category":
        rows, steps = np.tile(rows, 2), np.concatenate([steps, steps + 1])
        inside = (steps >= 0) & (steps < last)
        rows, steps = rows[inside], steps[inside]
    steps = steps.clip(min=0)
    which = rng.integers(levels.donors.shape[1], size=len(steps))
    lower, upper = levels.donors[steps, which], levels.donors[steps + 1, which]
    if levels.gap is not None:
        rows, steps = np.append(rows, placed), np.append(steps, np.full(len(placed), last))
        lower, upper = np.append(lower, placed), np.append(upper, np.full(len(placed), levels.gap))
    return steps, Swap(rows, lower, levels.part), Swap(rows, upper, levels.part)
