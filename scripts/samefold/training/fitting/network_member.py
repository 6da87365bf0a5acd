"""Fitting a network on one split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch

from samefold.core.errors import DivergedError
from samefold.core.trust import Trust
from samefold.models.registry import builder
from samefold.models.spec import Model
from samefold.targets.kind import TargetKind
from samefold.training import loop
from samefold.training.device import memory_guarded, torch_device
from samefold.training.fitting.member import Member, Request
from samefold.training.inference import finite_logits
from samefold.training.loss import CRITERIA
from samefold.training.recipe import Recipe
from samefold.training.run import Start
from samefold.training.weights import capped, rebuilt


@dataclass(frozen=True, kw_only=True)
class NetworkMember(Member):
    network: torch.nn.Module
    """Kept on the CPU, so that a saved model opens without a GPU."""
    built_from: tuple[int, int, dict[str, Any]]
    """The numbers of features and outputs, and the settings."""

    def outputs(self, X: np.ndarray, device: str = "cpu") -> np.ndarray:
        rows = torch.tensor(np.ascontiguousarray(X))
        with memory_guarded(place := torch_device(device), "Predict with `device: cpu`."):
            logits = finite_logits(self.network.to(place), rows)
        self.network.cpu()
        raw = CRITERIA[self.coding.criterion].outputs(logits)
        return self.coding.from_network(raw.cpu().numpy().astype(float))

    def stored(self, model: Model) -> dict[str, Any]:
        features, outputs, params = self.built_from
        weights = {name: value.numpy() for name, value in self.network.state_dict().items()}
        return {"features": features, "outputs": outputs, "params": params, "weights": weights}


def restored(model: Model, kind: TargetKind, stored: dict[str, Any], trust: Trust) -> NetworkMember:
    built_from = (
        stored["features"],
        stored["outputs"],
        capped({**model.defaults, **stored["params"]}),
    )
    network = rebuilt(partial(builder(model), *built_from), stored["weights"])
    return NetworkMember(network=network, built_from=built_from, coding=stored["coding"])


def fit_many(requests: Sequence[Request]) -> Iterator[NetworkMember]:
    """The requests differ only in their rows and seeds."""
    first = requests[0]
    torch.set_num_threads(first.threads)
    fits = loop.train_many(map(_start, requests), device := torch_device(first.device))
    key = f"search.{first.model.name}"
    for request in requests:
        with memory_guarded(device, f"Narrow {key}, or its batch_size."):
            fit = next(fits)
        if fit.best_epoch is None:
            raise DivergedError(f"Training diverged in its first epoch. Lower {key}.lr.")
        yield NetworkMember(
            network=fit.network.cpu(),
            built_from=(fit.features, request.kind.width, request.params),
            coding=request.kind.coding(request.data.y),
            history=fit.history,
            best_epoch=fit.best_epoch,
            last_epoch=fit.best_epoch if fit.weights_source == "best_val" else len(fit.history) - 1,
            diverged=fit.diverged,
            precision=fit.precision,
        )


def _start(request: Request) -> Start:
    data, kind = request.data, request.kind
    X, coding = data.X, kind.coding(data.y)
    recipe = Recipe.from_params(
        {"loss": coding.criterion} | request.params,
        patience=request.patience,
        stopping_metric=request.stopping_metric,
        positive=kind.positive,
        precision=request.precision,
    )
    return Start(
        build=partial(builder(request.model), X.shape[1], kind.width, request.params),
        recipe=recipe,
        training=(X, coding.for_network(data.y)),
        validation=(data.X_val, coding.for_network(data.y_val)),
        n_classes=kind.width,
        seed=request.seed,
        report=request.report,
    )
