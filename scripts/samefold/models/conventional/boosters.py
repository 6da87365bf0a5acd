"""The trees in the formats of LightGBM, XGBoost and CatBoost.

Those libraries follow a file's indices unchecked, so none of them is given a file to open.
"""

import io
import json
import math
import struct
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from samefold.models.conventional.trees import Nodes, Trees


def of_lightgbm(content: bytes) -> Trees:
    head, *trees = (
        dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        for block in content.decode().partition("end of trees")[0].split("\nTree=")
    )
    link = "sum" if head["objective"] == "regression" else "softmax in C"
    return Trees.of(
        map(_lightgbm_tree, trees), link, np.zeros(min(int(head["num_class"]), len(trees)))
    )


def _lightgbm_tree(tree: dict[str, str]) -> Nodes:
    """It numbers its forks from 0, and its leaves from -1 downwards."""
    threshold, values = ([*map(float, tree[key].split())] for key in ("threshold", "leaf_value"))
    forks, leaves = len(threshold), [-1] * len(values)
    left, right, feature = (
        np.array([n if n >= 0 else forks - 1 - n for n in map(int, tree[key].split())] + leaves)
        for key in ("left_child", "right_child", "split_feature")
    )
    padded = np.array(threshold + values)
    return Nodes(left, right, feature, padded, padded[:, None])


def of_xgboost(content: bytes) -> Trees:
    document = _ubjson(io.BytesIO(content).read)
    learner = document.get("Model", document)["learner"]
    trees, objective = learner["gradient_booster"]["model"]["trees"], learner["objective"]["name"]
    settings = learner["learner_model_param"]
    start = np.array(json.loads(settings["base_score"]), np.float32, ndmin=1)
    if objective == "binary:logistic":
        start = np.array([-math.log(1 / start[0] - 1)], np.float32)
    width = max(1, min(int(settings["num_class"]), len(trees)))
    link = "sum" if objective.startswith("reg:") else "softmax in C"
    return Trees.of(map(_xgboost_tree, trees), link, np.broadcast_to(start, width))


def _xgboost_tree(tree: dict[str, np.ndarray]) -> Nodes:
    """A row goes left if it is below the condition. A leaf has its value in that place."""
    condition = tree["split_conditions"]
    whole = (tree[key] for key in ("left_children", "right_children", "split_indices"))
    return Nodes._make([*whole, np.nextafter(condition, np.float32(-np.inf)), condition[:, None]])


_CODES = zip(b"iUIlLdD", "bBhiqfd", strict=True)
_UBJSON = {bytes([mark]): struct.Struct(f">{code}") for mark, code in _CODES}


def _ubjson(read: Callable[[int], bytes], mark: bytes = b"") -> Any:
    """As much of Universal Binary JSON as XGBoost writes."""
    if number := _UBJSON.get(mark := mark or read(1)):
        return number.unpack(read(number.size))[0]
    match mark:
        case b"{":
            marks = iter(lambda: read(1), b"}")
            return {read(_ubjson(read, first)).decode(): _ubjson(read) for first in marks}
        case b"[" if read(1) == b"$":  # else that was the # before the length
            number = _UBJSON[read(2)[:1]]
            return np.frombuffer(read(_ubjson(read) * number.size), number.format)
        case b"[":
            return [_ubjson(read) for _ in range(_ubjson(read))]
        case b"S":
            return read(_ubjson(read)).decode()
    return {b"T": True, b"F": False, b"Z": None}[mark]


def of_catboost(content: bytes) -> Trees:
    """After eight bytes comes a FlatBuffer, with the fields of CatBoost's model.fbs."""
    buffer = content[8:]

    def number(at: int, kind: str = "<I") -> int:
        return struct.unpack_from(kind, buffer, at)[0]

    def field(table: int, index: int) -> int:
        """Its place, or 0 if it has its default."""
        layout = table - number(table, "<i")
        listed = 4 + 2 * index < number(layout, "<H")
        return table + shift if listed and (shift := number(layout + 4 + 2 * index, "<H")) else 0

    def vector(at: int, dtype: str) -> np.ndarray:
        start = at + number(at)
        return np.frombuffer(buffer, dtype, number(start), start + 4) if at else np.zeros(0, dtype)

    def splits(at: int) -> Iterator[tuple[int, float]]:
        for index, step in enumerate(vector(at, "<u4").tolist()):
            feature = at + number(at) + 4 + 4 * index + step
            column = number(place, "<i") if (place := field(feature, 2)) else -1
            yield from ((column, border) for border in vector(field(feature, 3), "<f4").tolist())

    model = (at := field(number(0), 1)) + number(at)
    known = np.array([*islice(splits(field(model, 5)), len(buffer))]).reshape(-1, 2)
    used, depths = known[vector(field(model, 1), "<i4")], vector(field(model, 2), "<u4").astype(int)
    values = vector(field(model, 8), "<f8").reshape(-1, number(field(model, 0)))
    if depths.max() > 32 or np.sum(2**depths) != len(values):
        raise ValueError("the trees' leaves and values differ in number")
    each = np.split(used, np.cumsum(depths)[:-1]), np.split(values, np.cumsum(2**depths)[:-1])
    bias = vector(field(model, 16), "<f8")
    start = bias if len(bias) else np.zeros(values.shape[1])
    return Trees.of(map(_oblivious_tree, *each), "softmax", start)


def _oblivious_tree(splits: np.ndarray, values: np.ndarray) -> Nodes:
    """All forks of a level have the same feature and border. The first split is the last level."""
    forks = np.repeat(splits[::-1], 2 ** np.arange(len(splits)), axis=0)
    feature, border = np.vstack([forks, np.zeros((len(values), 2))]).T
    left = np.append(2 * np.arange(len(forks)) + 1, np.full(len(values), -1))
    return Nodes(left, left + 1, feature.astype(int), border, np.vstack([values[1:], values]))
