"""The file that a network classifier is saved in: plain arrays and a JSON manifest, as `.npz`."""

import io
import json
import pickle
import warnings
from dataclasses import asdict
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import torch

from samefold.core.errors import SamefoldError
from samefold.core.storage import atomic
from samefold.core.unpickling import RefusedError, unpickled
from samefold.core.zips import Zip
from samefold.training.augment import SpectrumAugment
from samefold.training.scaling import InputScaling
from samefold.training.weights import rebuilt

ESTIMATOR_FORMAT = 1

_PLAIN = (
    *("n_features_in_", "seed_", "history_", "best_epoch_", "diverged_"),
    *("weights_source_", "n_attempts_", "temperature_", "threshold_"),
)
_ARRAYS = ("classes_", "feature_names_in_", "mz_", "validation_rows_")
_INERT = {
    *("maldiamrkit.alignment.warping.Warping", "maldiamrkit.alignment.strategies.AlignmentMethod"),
    "maldiamrkit.detection.peak_detector.MaldiPeakDetector",
    "maldiamrkit.detection.peak_detector.PeakMethod",
}
"""All that a pickle of MaldiAMRKit's `Warping` names, besides arrays. They only hold settings."""


def save(estimator: Any, path: Path) -> Path:
    arrays = {
        f"weights/{key}": value.numpy() for key, value in estimator.network_.state_dict().items()
    }
    arrays |= {"centre": estimator.scaling_.centre, "spread": estimator.scaling_.spread}
    for name in _ARRAYS:
        if (value := getattr(estimator, name, None)) is not None:
            arrays[name] = np.array(value.tolist())  # from objects to a type that needs no pickle
    if estimator.warper_ is not None:
        arrays["warper"] = np.frombuffer(
            pickle.dumps((estimator.warping, estimator.warper_)), np.uint8
        )
    params = estimator.get_params(deep=False) | {"warping": None}
    manifest = {
        "format_version": ESTIMATOR_FORMAT,
        "class": type(estimator).__name__,
        "params": {name: _encoded(name, value) for name, value in params.items()},
        "fitted": {name: getattr(estimator, name) for name in _PLAIN},
        "log1p": estimator.scaling_.log,
    }
    text = json.dumps(manifest, default=lambda value: value.tolist())
    with atomic(_suffixed(path)) as scratch:
        np.savez(scratch, manifest=np.frombuffer(text.encode(), np.uint8), **arrays)
    return _suffixed(path)


def load(kind: Any, path: Path, device: str | None, allow_pickle: bool) -> Any:
    path = _suffixed(path)
    try:
        with path.open("rb") as file:
            arrays = Zip(file).arrays()
        manifest = json.loads(arrays["manifest"].tobytes())
        version, saved_as = manifest["format_version"], manifest["class"]
    except (ValueError, KeyError, SamefoldError):
        raise SamefoldError(
            f"{path} is not a classifier that samefold saved, or is damaged."
        ) from None
    if version > ESTIMATOR_FORMAT:
        raise SamefoldError(
            f"{path} has format {version}; this samefold reads up to {ESTIMATOR_FORMAT}."
        )
    kind = next((sub for sub in kind.__subclasses__() if sub.__name__ == saved_as), kind)
    if saved_as != kind.__name__:
        raise SamefoldError(f"{path} holds a {saved_as}. Open it with {saved_as}.load.")

    estimator = kind(**{name: _decoded(value) for name, value in manifest["params"].items()})
    gpu_missing = str(estimator.device).startswith("cuda") and not torch.cuda.is_available()
    estimator.device = device or ("cpu" if gpu_missing else estimator.device)
    estimator.mz_ = estimator.warper_ = None
    if "warper" in arrays:
        estimator.warping, estimator.warper_ = _warpers(arrays["warper"].tobytes(), allow_pickle)
    vars(estimator).update({name: manifest["fitted"][name] for name in _PLAIN})
    vars(estimator).update({name: arrays[name] for name in _ARRAYS if name in arrays})
    if "feature_names_in_" in arrays:
        estimator.feature_names_in_ = arrays["feature_names_in_"].astype(object)
    estimator.scaling_ = InputScaling(manifest["log1p"], arrays["centre"], arrays["spread"])
    weights = {k.removeprefix("weights/"): v for k, v in arrays.items() if k.startswith("weights/")}
    build = partial(estimator._build, len(arrays["centre"]), len(estimator.classes_))
    estimator.network_ = rebuilt(build, weights)
    return estimator


def _warpers(content: bytes, allow_pickle: bool) -> Any:
    def admit(module: str, name: str) -> Any:
        return getattr(import_module(module), name) if f"{module}.{name}" in _INERT else None

    try:
        return pickle.loads(content) if allow_pickle else unpickled(io.BytesIO(content), admit)
    except RefusedError as error:
        raise SamefoldError(
            f"The warper is not opened: {error}. If you trust the file, load it with "
            "allow_pickle=True."
        ) from None


def _suffixed(path: Path) -> Path:
    """Appended, so that `m_lr0.1` and `m_lr0.2` stay two files."""
    return path if path.suffix == ".npz" else path.with_name(f"{path.name}.npz")


def _encoded(name: str, value: Any) -> Any:
    if isinstance(value, Path | torch.device):
        return str(value)
    if isinstance(value, SpectrumAugment):
        return {"augment": asdict(value)}
    if isinstance(value, tuple):
        return {"tuple": value}
    if isinstance(value, dict):
        return {"items": list(value.items())}
    if callable(value) or isinstance(value, np.random.RandomState):
        warnings.warn(f"{name} is not saved. It is needed only to train again.", stacklevel=5)
        return None
    return value


def _decoded(value: Any) -> Any:
    match value:
        case {"augment": fields}:
            return SpectrumAugment(**fields)
        case {"items": items}:
            return dict(items)
        case {"tuple": values}:
            return tuple(values)
    return value
