"""Fitting a network on one split."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from samefold.core.errors import DivergedError, FitError
from samefold.fitting.member import Member, Request
from samefold.models.registry import builder
from samefold.models.spec import Model
from samefold.targets.kind import TargetKind
from samefold.training import loop
from samefold.training.inference import finite_logits, torch_device
from samefold.training.loss import CRITERIA
from samefold.training.recipe import Recipe


@dataclass(frozen=True, kw_only=True)
class NetworkMember(Member):
    network: torch.nn.Module
    """Kept on the CPU, so that a saved model opens without a GPU."""
    built_from: tuple[int, int, dict[str, Any]]
    """The numbers of features and outputs, and the settings."""

    def outputs(self, X: np.ndarray, device: str = "cpu") -> np.ndarray:
        rows = torch.tensor(np.ascontiguousarray(X))
        logits = finite_logits(self.network.to(torch_device(device)), rows)
        self.network.cpu()
        raw = CRITERIA[self.coding.criterion].outputs(logits)
        return self.coding.from_network(raw.cpu().numpy().astype(float))

    def stored(self, model: Model) -> dict[str, Any]:
        features, outputs, params = self.built_from
        weights = {name: value.numpy() for name, value in self.network.state_dict().items()}
        return {"features": features, "outputs": outputs, "params": params, "weights": weights}


def restored(model: Model, kind: TargetKind, stored: dict[str, Any]) -> NetworkMember:
    built_from = stored["features"], stored["outputs"], {**model.defaults, **stored["params"]}
    with torch.random.fork_rng(devices=[]):
        network = builder(model)(*built_from)
    network.load_state_dict({name: torch.tensor(own) for name, own in stored["weights"].items()})
    return NetworkMember(network=network.eval(), built_from=built_from, coding=stored["coding"])


def fit(request: Request) -> NetworkMember:
    model, params, data = request.model, request.params, request.data
    torch.set_num_threads(request.threads)
    coding = request.kind.coding(data.y)
    recipe = Recipe.from_params(
        {"loss": coding.criterion} | params,
        patience=request.patience,
        stopping_metric=request.stopping_metric,
        positive=request.kind.positive,
        precision=request.precision,
    )
    built_from = data.X.shape[1], request.kind.width, params
    try:
        result = loop.train(
            partial(builder(model), *built_from),
            recipe,
            (data.X, coding.for_network(data.y)),
            (data.X_val, coding.for_network(data.y_val)),
            n_classes=request.kind.width,
            device=torch_device(request.device),
            seed=request.seed,
            report=request.report,
        )
    except (RuntimeError, MemoryError) as error:
        # On a CPU, torch reports it as a plain RuntimeError.
        if isinstance(error, torch.OutOfMemoryError | MemoryError) or "allocate memory" in str(
            error
        ):
            raise FitError(
                f"Out of memory. Narrow search.{model.name}, or its batch_size."
            ) from None
        raise
    if result.best_epoch is None:
        raise DivergedError(f"Training diverged in its first epoch. Lower search.{model.name}.lr.")
    return NetworkMember(
        network=result.network.cpu(),
        built_from=built_from,
        coding=coding,
        history=result.history,
        best_epoch=result.best_epoch,
        diverged=result.diverged,
        precision=result.precision,
    )
