"""The six tabular networks behind the function interface of their published implementation.

A script written against that module changes one import. Importing this one does not import torch.

>>> from samefold import deep
>>> params = {"n_layers": 2, "hidden_dim": 64, "dropout": 0.1}
>>> type(deep.build("ResNet", 10, 3, params)).__name__
'ResNet'
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from samefold.core.errors import suggestion
from samefold.models.registry import builder, networks
from samefold.models.spec import ACTIVATION, CLASS_WEIGHT
from samefold.training.recipe import OPTIMIZERS, Recipe

if TYPE_CHECKING:
    import torch

__all__ = ["build", "class_weights", "names", "predict_proba", "suggest", "train"]

SEED = 42


def names() -> list[str]:
    """The six published networks, in the manuscript's order."""
    return ["MLP", "ResNet", "1D_CNN", "FT_Transformer", "TabNet_Lite", "NODE_Lite"]


def build(name: str, d_in: int, d_out: int, params: Mapping[str, Any]) -> torch.nn.Module:
    """An untrained network, from `n_layers`, `hidden_dim`, `dropout` and `activation`."""
    if name not in networks():
        raise KeyError(f"No network is called {name!r}. {suggestion(name, networks())}")
    model = networks()[name]
    return builder(model)(d_in, d_out, {**model.defaults, **params})


def suggest(trial: Any) -> dict[str, Any]:
    """Draw from the published search space with an Optuna trial."""
    whole, choice = trial.suggest_int, trial.suggest_categorical
    logarithmic = partial(trial.suggest_float, log=True)
    published: list[tuple[str, Callable[..., Any], tuple[Any, ...]]] = [
        ("n_layers", whole, (1, 6)),
        ("hidden_dim", partial(whole, step=32), (64, 512)),
        ("lr", logarithmic, (1e-4, 1e-2)),
        ("weight_decay", logarithmic, (1e-5, 1e-2)),
        ("dropout", trial.suggest_float, (0.1, 0.4)),
        ("batch_size", choice, ([32, 64, 128, 256],)),
        ("activation", choice, (list(ACTIVATION.values),)),
        ("optimizer", choice, (list(OPTIMIZERS),)),
        ("max_epochs", whole, (100, 400)),
        ("class_weight", choice, (list(CLASS_WEIGHT.values),)),
    ]
    return {name: draw(name, *bounds) for name, draw, bounds in published}


def class_weights(y: np.ndarray, n_classes: int, device: str | torch.device) -> torch.Tensor:
    """Inverse class frequencies, with mean 1 over the classes present. An absent class gets 0."""
    import torch

    from samefold.training.loss import balanced_weights

    return torch.tensor(balanced_weights(y, n_classes), dtype=torch.float32, device=device)


def train(
    name: str,
    params: Mapping[str, Any],
    Xtr: Any,
    ytr: Any,
    Xva: Any,
    yva: Any,
    n_classes: int,
    device: str,
    patience: int = 25,
    report: Callable[[int, float], None] | None = None,
    seed: int = SEED,
    *,
    precision: str | None = None,
) -> tuple[torch.nn.Module, dict[str, Any]]:
    """Train until validation macro F1 has not improved for `patience` epochs.

    Labels are class indices. `report(epoch, score)` may raise to prune the fit. Returns the
    network at its best epoch and a record: `diverged`, `best_epoch`, `best_val_macro_f1`,
    `epochs_run`, `history`, `seed` and `precision`. After divergence the network is still at its
    best epoch; if there was none it is untrained, and the two `best_` entries are None.

    `precision`, here or in `params`, is "auto" (the default), "float32" or "bfloat16".
    """
    from samefold.training import loop
    from samefold.training.device import torch_device

    Xtr, Xva = (_array(X, np.float32) for X in (Xtr, Xva))
    ytr, yva = (_array(y, np.int64) for y in (ytr, yva))
    fit = loop.train(
        partial(build, name, Xtr.shape[1], n_classes, params),
        Recipe.from_params(
            params, patience=patience, precision=precision or params.get("precision", "auto")
        ),
        (Xtr, ytr),
        (Xva, yva),
        n_classes=n_classes,
        device=torch_device(device),
        seed=seed,
        report=report,
    )
    best = {} if fit.best_epoch is None else fit.history[fit.best_epoch]
    return fit.network, {
        "diverged": fit.diverged,
        "best_epoch": fit.best_epoch,
        "best_val_macro_f1": best.get("val_macro_f1"),
        "epochs_run": len(fit.history),
        "history": fit.history,
        "seed": seed,
        "precision": fit.precision,
    }


def predict_proba(model: torch.nn.Module, X: Any, device: str, batch: int = 4096) -> np.ndarray:
    """Class probabilities, `batch` rows at a time, or fewer if the network is wide."""
    from samefold.training.device import torch_device
    from samefold.training.inference import probabilities_of

    return probabilities_of(model.to(torch_device(device)), _array(X, np.float32), batch)


def _array(values: Any, dtype: type) -> np.ndarray:
    is_tensor = hasattr(values, "detach")
    return np.asarray(values.detach().cpu().numpy() if is_tensor else values, dtype=dtype)
