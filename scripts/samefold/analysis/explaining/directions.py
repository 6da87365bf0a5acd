"""Each curve of effects as one comparison, which the report puts into words."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from samefold.analysis.explaining.curves import Curve
from samefold.analysis.explaining.levels import BLANK, Levels

COLUMNS = ["feature", "class", "shape", "from_level", "to_level", "change", "steep_from"]
COLUMNS += ["steep_to", "kind", "error", "freedom", "family"]
TAIL = 0.03
"""The outermost levels are left out, as far as they hold under this share of the varying rows."""
MONOTONE = 0.6
"""A curve rises or falls if its ends differ by this share of its whole range."""
STEEP_CHANGE, STEEP_WIDTH = 0.75, 0.3
"""A threshold is where that share of the change takes place in at most this share of the range."""


def directions(
    levels: Levels, curve: Curve, gap: Curve | None, sizes: np.ndarray, candidates: int
) -> Iterator[dict[str, Any]]:
    """A record for each class, and another for what a gap does to it.

    The feature was picked from `candidates`. Two classes mirror each other, and count as one.
    """
    labels, points, classes = levels.labels, np.eye(len(sizes)), curve.held.classes
    family = candidates * (len(classes) if classes[2:] else 1) * (1 if gap is None else 2)
    for c, label in enumerate(classes):
        effect, about = curve.effect[:, c], {"feature": levels.feature, "class": label}
        shape, start, end = _shape(levels, effect, sizes)
        change = curve.combined(points[[end]] - points[[start]])
        record = {"shape": shape, "from_level": labels[start], "to_level": labels[end]}
        if shape in ("rises", "falls") and (steep := _steep(levels, effect, start, end)):
            record |= {"steep_from": labels[steep[0]], "steep_to": labels[steep[1]]}
        picked = family * _choices(shape, len(labels))
        yield about | record | _estimate(change, c, picked) | {"kind": levels.kind}
        if gap is not None:
            yield about | {"shape": "gap", "to_level": BLANK} | _estimate(gap, c, family)


def _choices(shape: str, levels: int) -> int:
    """The comparisons that this one stands for: a number's ends are fixed, but its turning point
    is picked, up or down, and so is a pair of categories."""
    if shape == "differs":
        return math.comb(levels, 2)
    return 2 * (levels - 1) if shape in ("peaks", "dips") else 1


def _estimate(curve: Curve, c: int, family: int) -> dict[str, float]:
    found: Any = curve.estimate()
    error = found.error[0, c] if curve.held.is_cross_validation else np.nan
    change, freedom = found.value[0, c], found.freedom[0, c]
    return {"change": change, "error": error, "freedom": freedom, "family": family}


def _shape(levels: Levels, effect: np.ndarray, sizes: np.ndarray) -> tuple[str, int, int]:
    """With the two levels whose difference shows it."""
    if not np.ptp(effect):
        return "flat", 0, len(effect) - 1
    least = TAIL * (sizes.sum() - sizes.max())
    if levels.values is None:
        common = np.flatnonzero(sizes >= min(least, np.sort(sizes)[-2]))
        ordered = common[np.argsort(effect[common], kind="stable")]
        return "differs", ordered[0], ordered[-1]
    first = int(np.argmax(sizes.cumsum() >= least))
    last = len(sizes) - 1 - int(np.argmax(sizes[::-1].cumsum() >= least))
    inner = effect[first : last + 1]
    if abs(net := inner[-1] - inner[0]) >= MONOTONE * np.ptp(inner):
        return "rises" if net > 0 else "falls", first, last
    low, high = first + int(inner.argmin()), first + int(inner.argmax())
    peaks = effect[high] + effect[low] > inner[0] + inner[-1]
    return ("peaks", low, high) if peaks else ("dips", high, low)


def _steep(levels: Levels, effect: np.ndarray, start: int, end: int) -> tuple[int, int] | None:
    """The narrowest stretch with most of the change, if it is narrow."""
    assert levels.values is not None
    values, net = levels.values, effect[end] - effect[start]
    stretches = [
        (values[b] - values[a], a, b)
        for a in range(start, end)
        for b in range(a + 1, end + 1)
        if (effect[b] - effect[a]) * net >= STEEP_CHANGE * net**2
    ]
    width, a, b = min(stretches)
    return (a, b) if net and width <= STEEP_WIDTH * (values[end] - values[start]) else None
