"""A model's parts as data: `parts.json`, which points into `arrays.npz` and at other files.

Reading them runs no code. The names in `PARTS`, and those classes' fields, are the format: a new
field needs a default, and none may be renamed.
"""

import io
import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from samefold.core.settings import Preparation
from samefold.core.zips import Zip
from samefold.folds.preprocessing.alignment import AligningScaler
from samefold.folds.preprocessing.categorical import CategoricalColumn
from samefold.folds.preprocessing.numeric import Filling, NumericColumns
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.folds.preprocessing.spectrum_scaler import Emphasis, SpectrumScaler
from samefold.models.conventional.trees import Trees
from samefold.targets.classification import ClassCoding
from samefold.targets.regression import NumberCoding

PARTS: dict[str, type] = {
    "table": Preprocessor,
    "numbers": NumericColumns,
    "filling": Filling,
    "categories": CategoricalColumn,
    "spectra": SpectrumScaler,
    "emphasis": Emphasis,
    "aligned spectra": AligningScaler,
    "preparation": Preparation,
    "class coding": ClassCoding,
    "number coding": NumberCoding,
    "trees": Trees,
}
LARGEST = {"bits": 32, "blur": 1000, "n_classes": 100_000, "smoothing_da": 10**5}
"""The fields that say how much memory to take, each far beyond what samefold writes."""
_NAMES = {kind: name for name, kind in PARTS.items()}


@dataclass(frozen=True)
class File:
    """The pickle of a user's own class. In format 2, any estimator."""

    suffix: str
    content: bytes


def as_files(parts: Any) -> dict[str, bytes]:
    arrays: dict[str, Any] = {}
    files: dict[str, bytes] = {}

    def plain(value: Any) -> Any:
        match value:
            case np.ndarray():
                arrays[name := str(len(arrays))] = value
                return {"array": name}
            case File():
                files[name := f"estimator_{len(files)}.{value.suffix}"] = value.content
                return {"file": name}
            case dict():
                return {"items": {key: plain(item) for key, item in value.items()}}
            case list() | tuple():
                return list(map(plain, value))
            case _ if type(value) in _NAMES:
                described = {f.name: plain(getattr(value, f.name)) for f in fields(value)}
                return {"part": _NAMES[type(value)], **described}
        return value

    text = json.dumps(plain(parts), ensure_ascii=False, separators=(",", ":"))
    np.savez(packed := io.BytesIO(), **arrays)
    return {"parts.json": text.encode(), "arrays.npz": packed.getvalue(), **files}


def from_files(archive: Zip) -> Any:
    """Each array and each file is used once, so a small file makes no large model."""
    arrays, files = archive.inner("arrays.npz").arrays(), set(archive.names)

    def built(value: Any) -> Any:
        match value:
            case {"part": name, **described}:
                return checked(PARTS[name](**{str(key): built(v) for key, v in described.items()}))
            case {"array": name}:
                return arrays.pop(name)
            case {"file": name}:
                files.remove(name)
                return File(name.partition(".")[2], archive.read(name))
            case {"items": items}:
                return {key: built(item) for key, item in items.items()}
            case list():
                return list(map(built, value))
        return value

    return built(json.loads(archive.read("parts.json")))


def checked(part: Any) -> Any:
    for field, largest in LARGEST.items():
        if not getattr(part, field, 0) <= largest:
            raise ValueError(f"{field} is beyond {largest}")
    if isinstance(part, Preparation) and (part.max_mz - part.min_mz) / part.bin_width > 10**7:
        raise ValueError("the number of bins is beyond ten million")
    return part
