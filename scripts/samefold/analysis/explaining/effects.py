"""Accumulated local effects (Apley and Zhu 2020, doi 10.1111/rssb.12377).

Each test row is moved between the two levels on either side of its own value, with its other
cells as they are. The changes of its prediction are averaged for each step, and summed over steps.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from samefold.analysis.explaining.curves import Curve, mean_steps
from samefold.analysis.explaining.directions import COLUMNS as DIRECTIONS, directions
from samefold.analysis.explaining.held_out import HeldOut
from samefold.analysis.explaining.inputs import Swap
from samefold.analysis.explaining.levels import Levels

MOST_ROWS = 3000
SHARED_MOVES = 300
"""Of a feature. Every fold's model predicts these, only to show how much the models differ."""
COLUMNS = ["feature", "level", "class", "effect", "ci_low", "ci_high"]
COLUMNS += ["rows", "groups", "other_rows", "kind"]


def effect_tables(
    held: HeldOut, features: Sequence[Levels], confidence: float, candidates: Mapping[str, int]
) -> dict[str, pd.DataFrame]:
    """The rows of effects.csv and of directions.csv, for features that were each picked from so
    many `candidates`. A feature with one level has none."""
    features = [levels for levels in features if len(levels.labels) > 1]
    effects: list[dict[str, object]] = []
    described: list[dict[str, object]] = []
    for levels, steps in zip(features, _mean_steps(held, features), strict=True):
        count, nearest = len(levels.labels), levels.places[held.rows].round()
        members = [held.rows[nearest == level] for level in range(count)]
        sizes = np.array([len(rows) for rows in members])
        summed = np.tri(count, count, -1)
        curve = steps.combined(summed - sizes @ summed / sizes.sum())
        bands: Any = curve.estimate().interval(confidence)
        about = {
            "feature": levels.feature,
            "level": levels.labels,
            "kind": levels.kind,
            "rows": sizes,
            "groups": [len(set(held.groups[rows])) for rows in members],
            "other_rows": len(held.rows) - sizes.sum(),
        }
        for c, label in enumerate(held.classes):
            band = {
                "effect": curve.effect[:, c],
                "ci_low": bands[0][:, c],
                "ci_high": bands[1][:, c],
            }
            effects += pd.DataFrame(about | band | {"class": label}).to_dict("records")
        gap = None if levels.gap is None else steps.combined(np.eye(count)[-1:])
        described += directions(levels, curve, gap, sizes, candidates[levels.feature])
    return {
        "effects": pd.DataFrame(effects, columns=COLUMNS),
        "directions": pd.DataFrame(described, columns=DIRECTIONS),
    }


def _mean_steps(held: HeldOut, features: Sequence[Levels]) -> list[Curve]:
    """For each feature: the steps between its levels, and last that from any value to a gap."""
    found: list[list[tuple[np.ndarray, ...]]] = [[] for _ in features]
    shared = [_shared_moves(levels, held) for levels in features]
    for fold, rows, model in held.each():
        moves = [_moves(levels, rows, held.rng("levels", fold)) for levels in features]
        pairs = (swaps for both in zip(moves, shared, strict=True) for _, *swaps in both)
        each = held.outputs(model, (swap for swaps in pairs for swap in swaps))
        for number, (steps, down, _) in enumerate(moves):
            lower, upper, shared_lower, shared_upper = (next(each) for _ in range(4))
            of_model = shared[number][0] @ (shared_upper - shared_lower)
            found[number].append((upper - lower, steps, down.rows, of_model[None]))
    return [mean_steps(held, *map(np.concatenate, zip(*parts, strict=True))) for parts in found]


def _shared_moves(levels: Levels, held: HeldOut) -> tuple[np.ndarray, Swap, Swap]:
    """Equally many of each step, with the (steps, moves) weights that average them."""
    rng, count = held.rng("shared"), len(levels.labels)
    steps, *ends = _moves(levels, rng.permutation(held.rows), rng)
    kept = pd.Series(steps).groupby(steps).cumcount().to_numpy() < SHARED_MOVES / count
    members = steps[kept] == np.arange(count)[:, None]
    lower, upper = (Swap(end.rows[kept], end.donors[kept], end.part) for end in ends)
    return members / members.sum(axis=1, keepdims=True).clip(min=1), lower, upper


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
