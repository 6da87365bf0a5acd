"""What a model's file declares, and the names that its declaration may use."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from samefold.models.schedule import SCHEDULES
from samefold.models.space import Choice, Depends, Dimension, Range

__all__ = [
    "ACTIVATION",
    "CLASS_WEIGHT",
    "NETWORK_DEFAULTS",
    "NETWORK_SPACE",
    "NETWORK_STARTS",
    "SPECTRAL_RECIPE",
    "SPECTRAL_SPACE",
    "Choice",
    "Depends",
    "Form",
    "Model",
    "Range",
    "Size",
]


class Size(NamedTuple):
    """Counts of numbers, near enough to tell whether a network fits in memory."""

    weights: float
    per_row: float
    """What a training step keeps for each row of a batch."""


@dataclass(frozen=True, kw_only=True)
class Form:
    """What is different about a model for another kind of target than classes."""

    defaults: Mapping[str, Any] = field(default_factory=dict)
    space: Mapping[str, Dimension] = field(default_factory=dict)
    starts: tuple[Mapping[str, Any], ...] | None = None
    called: str = ""
    """What it is then, if its name no longer says so."""


@dataclass(frozen=True, kw_only=True)
class Model:
    """A model's name, defaults and search space.

    A network's file also defines `build(n_features, n_classes, params)`, which returns a torch
    module. A conventional model's defines `build(params, seed, threads)`, which returns a
    scikit-learn classifier, and for a numeric target a `build_regressor` like it.
    """

    name: str
    family: Literal["network", "conventional", "ensemble"]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    space: Mapping[str, Dimension] = field(default_factory=dict)
    starts: tuple[Mapping[str, Any], ...] = ()
    """Changes to the defaults that have proved useful. A search tries them first, in this order."""
    forms: Mapping[str, Form] = field(default_factory=dict)
    """By kind of target. A conventional model serves classes, and only these others."""

    learns: bool = True
    """False for a floor to compare with, which is left uncalibrated and out of the ensemble."""
    keeps_rows: bool = False
    """Whether it predicts from training rows, so that its saved file holds some or all of them."""
    footprint: Callable[..., Size] | None = field(default=None, compare=False)
    """A network's size. It is called with the numbers of features and outputs, and `**params`."""
    fit_seconds: float = 20
    """A generous guess at one fit to 1,000 rows of 100 features on a core, for time limits."""
    environment: str = "base"
    """The file in envs/ that a conventional model runs in; with `{device}`, if it can use a GPU."""
    extra: str | None = None
    """The optional package it needs, which is also the name of samefold's extra."""
    libraries: tuple[str, ...] = ()
    """What its file imports besides its family's library. Trials and saved models note versions."""
    saves: tuple[str, ...] = ()
    """The estimator's attributes that hold what it learned, if all are arrays or numbers. Else its
    file defines `stored`. With neither it is saved as a pickle, which opens only with trust."""
    module: str = ""
    """Where `build` is. The registry fills this in."""
    import_path: str | None = None
    """For a model defined in the config, its class."""

    @property
    def takes_gpu(self) -> bool:
        return self.family == "network" or "{device}" in self.environment


ENSEMBLE = Model(name="ensemble", family="ensemble")

ACTIVATION = Choice(("relu", "tanh", "GELU", "SELU", "ELU", "SiLU"))
CLASS_WEIGHT = Choice((None, "balanced"))

NETWORK_DEFAULTS: dict[str, Any] = {
    "n_layers": 2,
    "hidden_dim": 128,
    "dropout": 0.1,
    "optimizer": "AdamW",
    "lr": 2e-3,
    "weight_decay": 1e-4,
    "batch_size": 64,
    "class_weight": None,
    # A cap, not a setting to tune: early stopping chooses the epoch.
    "max_epochs": 400,
}

NETWORK_SPACE: dict[str, Dimension] = {
    "n_layers": Range(1, 6),
    "hidden_dim": Range(64, 512, step=32),
    "dropout": Range(0.1, 0.4),
    "optimizer": Choice(("Adam", "AdamW", "RMSprop", "SGD")),
    # SGD has no momentum here and hardly moves at the rates that suit the adaptive three.
    "lr": Depends("optimizer", {"SGD": Range(1e-2, 0.5, log=True)}, Range(1e-4, 1e-2, log=True)),
    "weight_decay": Range(1e-5, 1e-2, log=True),
    "batch_size": Choice((32, 64, 128, 256)),
    "class_weight": CLASS_WEIGHT,
}

NETWORK_STARTS = (
    {"class_weight": "balanced"},
    {"n_layers": 3, "dropout": 0.25, "batch_size": 128, "lr": 5e-3},
)

SPECTRAL_RECIPE: dict[str, Any] = {
    "optimizer": "AdamW",
    "lr": 2e-3,
    "weight_decay": 0.05,
    "batch_size": 32,
    "class_weight": None,
    "max_epochs": 25,
    "schedule": "cosine",
    "warmup_epochs": 3,
    "grad_clip_norm": 1.0,
    "label_smoothing": 0.1,
    "mixup_alpha": 0.0,
}
"""How the networks for spectra train. benchmarks/README.md has the experiments behind it."""

SPECTRAL_SPACE: dict[str, Dimension] = {
    "lr": Range(5e-4, 8e-3, log=True),
    "mixup_alpha": Range(0.0, 0.6),
    "class_weight": CLASS_WEIGHT,
}

TRAINING_OPTIONS: dict[str, Dimension] = {
    "schedule": Choice(tuple(SCHEDULES)),
    "loss": Choice(("cross_entropy", "focal")),
    **dict.fromkeys(("use_amp", "use_sam"), Choice((False, True))),
    **dict.fromkeys(("warmup_epochs", "swa_start_epoch"), Range(0, 100)),
    **dict.fromkeys(
        ("label_smoothing", "mixup_alpha", "cutmix_alpha", "ema_decay"), Range(0.0, 1.0)
    ),
    **dict.fromkeys(("grad_clip_norm", "focal_gamma", "sam_rho"), Range(0.0, 5.0)),
}
"""Settings of the training loop that a config may fix or tune for any network, with their types."""
