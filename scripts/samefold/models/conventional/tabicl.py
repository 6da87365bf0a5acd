"""TabICL (Qu, Holzmüller, Varoquaux and Le Morvan, 2025), from its makers' package.

It is pretrained and learns nothing here: it reads the training rows each time it predicts. A saved
model therefore holds those rows and the place of the weights, not the weights.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tabicl import TabICLClassifier

from samefold.core.errors import SamefoldError
from samefold.core.trust import Trust, UntrustedError, is_trusted
from samefold.models.checkpoints import weights_file
from samefold.models.spec import Model

MODEL = Model(
    name="TabICL",
    family="conventional",
    keeps_rows=True,
    environment="tabicl-{device}",
    extra="tabicl",
    libraries=("tabicl", "torch", "huggingface_hub"),
    defaults={
        "n_estimators": 8,
        "checkpoint": "tabicl-classifier-v2-20260212.ckpt",
        "weights": None,
    },
    fit_seconds=300,
)

REPOSITORY = "jingang/TabICL"


class Classifier(TabICLClassifier):
    def __getstate__(self) -> dict[str, Any]:
        """A search hands its fits on as pickles. They open on the CPU."""
        return super().__getstate__() | {"device": "cpu"}


def build(params: dict[str, Any], seed: int, threads: int) -> Classifier:
    torch.set_num_threads(threads)
    return Classifier(
        n_estimators=params["n_estimators"],
        softmax_temperature=0.9,
        average_logits=True,
        outlier_threshold=4.0,
        checkpoint_version=params["checkpoint"],
        model_path=_weights(params),
        allow_auto_download=params["weights"] is None,
        device=params["device"],
        random_state=seed,
    )


def _weights(params: dict[str, Any]) -> Path | None:
    """None for those of the model hub, once they are in its cache."""
    if params["weights"] is not None:
        return weights_file(MODEL.name, params["weights"], params["checkpoint"])
    try:
        if not _is_cached(params["checkpoint"]):
            hf_hub_download(REPOSITORY, params["checkpoint"])
    except Exception as error:  # the hub's errors and its HTTP library's have no common class
        raise SamefoldError(
            f"models: TabICL's weights could not be downloaded ({type(error).__name__}). Fetch "
            f"{params['checkpoint']} from https://huggingface.co/{REPOSITORY} on another machine, "
            "and name its folder in search.TabICL.weights."
        ) from error
    return None


def _is_cached(checkpoint: str) -> bool:
    plain = Path(checkpoint).name == checkpoint
    return plain and isinstance(try_to_load_from_cache(REPOSITORY, checkpoint), str)


def stored(fitted: Any) -> dict[str, Any]:
    """It has dropped the constant features, and drops them again if they are 0."""
    rows, weights = fitted.ensemble_generator_, fitted.model_path and str(fitted.model_path)
    X = np.zeros((len(rows.X_), len(kept := rows.unique_filter_.features_to_keep_)), rows.X_.dtype)
    X[:, kept] = rows.X_
    settings = {"n_estimators": fitted.n_estimators, "checkpoint": fitted.checkpoint_version}
    settings |= {"weights": weights}
    return {"settings": settings, "seed": fitted.random_state, "X": X, "y": rows.y_}


def restored(stored: dict[str, Any], build: Callable[..., Any], trust: Trust) -> Any:
    settings = stored["settings"] | {"device": "cpu"}
    if not is_trusted(MODEL.name, trust):
        if settings["weights"] is not None:
            raise UntrustedError(f"TabICL would read its weights from {settings['weights']}.")
        if not _is_cached(settings["checkpoint"]):
            raise UntrustedError(f"TabICL would download its weights from {REPOSITORY}.")
    if settings["n_estimators"] > 10_000:
        raise ValueError("it has too many estimators")
    return build(settings, stored["seed"]).fit(stored["X"], stored["y"])
