"""The training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from samefold.contracts.network import as_network
from samefold.core.errors import SamefoldError
from samefold.metrics.panel import validation_score
from samefold.training.averaging import Average
from samefold.training.batches import Batches, Scale
from samefold.training.host import flushing_denormals
from samefold.training.inference import logits_of
from samefold.training.loss import CRITERIA, Criterion
from samefold.training.recipe import Recipe
from samefold.training.step import Step
from samefold.training.stopping import BestEpoch

Rows = tuple[np.ndarray, np.ndarray]
"""Features, and class indices or (rows, 1) numbers."""

Report = Callable[[int, float], None]
"""Called with each epoch and its validation score. It may raise to abandon the fit."""

Observe = Callable[[nn.Module, dict[str, float]], None]
"""Called with the live network and the epoch's history, rate, gradient norm and steps."""


@dataclass(frozen=True)
class Fit:
    network: nn.Module
    """In evaluation mode."""
    history: list[dict[str, float]]
    """`epoch`, `train_loss`, `val_loss`, and `val_macro_f1` or `val_r2`, of every epoch."""
    best_epoch: int | None
    """None if the first epoch diverged; the network then has its initial weights."""
    diverged: bool
    weights_source: str
    """`best_val` for the best epoch's weights, or the average that replaced them: `ema`, `swa`."""
    precision: str
    """The type that training multiplied in."""


def train(
    build: Callable[[], nn.Module],
    recipe: Recipe,
    training: Rows,
    validation: Rows,
    *,
    n_classes: int,
    device: torch.device,
    seed: int,
    scale: Scale = lambda X: X,
    report: Report | None = None,
    observe: Observe | None = None,
) -> Fit:
    """Build a network under `seed` and train it until its validation score stops improving."""
    X_val, y_val = _resident(validation, device)
    X_val = scale(X_val)
    batches = Batches(recipe, *_resident(training, device), n_classes, scale, seed)
    criterion = CRITERIA[recipe.loss](recipe, training[1], n_classes, device)
    history: list[dict[str, float]] = []
    diverged = False

    with _seeded(seed, device), torch.enable_grad(), flushing_denormals():
        network = build().to(device)
        _require_enough_rows(network, recipe, len(training[1]), len(y_val))
        # A new network may take its scaling and first weights from the data; a fitted one has them.
        if network.training:
            as_network(network).adapt(scale(batches.X) if recipe.augment else batches.X)
        step = Step(network, criterion, recipe, measure=observe is not None)
        best, average = BestEpoch(network, recipe), Average(network, recipe)

        for epoch in range(recipe.max_epochs):
            step.start_epoch(epoch)
            total, rows = torch.zeros((), device=device), 0
            for X, target in batches:
                total.add_(step(X, target), alpha=len(X))
                rows += len(X)
                average.after_step()
            average.after_epoch(epoch)

            logits = logits_of(network, X_val)
            losses = {
                "train_loss": float(total) / rows,
                "val_loss": criterion.validation(logits, y_val),
            }
            if diverged := not math.isfinite(sum(losses.values())):
                break
            watched, score = _scores(logits, validation[1], losses["val_loss"], criterion, recipe)
            history.append({"epoch": epoch, **losses, **watched})
            best.update(epoch, score)
            if observe is not None:
                observe(network, history[-1] | step.summary() | {"best_epoch": best.epoch or 0})
            if report is not None:
                report(epoch, score)
            if best.out_of_patience(epoch):
                break

        best.restore()
        source = None if diverged else average.apply(batches.unmixed())
    step.optimizer.release()
    precision = str(step.dtype or torch.float32).removeprefix("torch.")
    return Fit(network.eval(), history, best.epoch, diverged, source or "best_val", precision)


def _scores(
    logits: Tensor, y: np.ndarray, loss: float, criterion: Criterion, recipe: Recipe
) -> tuple[dict[str, float], float]:
    """The score for the history, if these rows define it, and the one that the recipe stops on."""
    outputs, y = criterion.outputs(logits.cpu().double()).numpy(), y.ravel()
    watched = validation_score(criterion.watched, y, outputs)
    score = {criterion.watched: watched, "val_loss": loss}.get(recipe.stopping_metric)
    if score is None:
        score = validation_score(recipe.stopping_metric, y, outputs, recipe.positive)
    shown = {} if math.isnan(watched) else {f"val_{criterion.watched}": watched}
    return shown, -loss if math.isnan(score) else score  # as AUROC is on rows of one class


def _require_enough_rows(
    network: nn.Module, recipe: Recipe, training: int, validation: int
) -> None:
    if training < 2 or validation < 1:
        raise SamefoldError(
            f"A network needs 2 rows to train and 1 to validate; got {training} and {validation}."
        )
    if recipe.batch_size < 2 and any(isinstance(m, nn.BatchNorm1d) for m in network.modules()):
        raise SamefoldError("batch_size: a network with batch norm needs 2 or more; got 1.")


def _resident(rows: Rows, device: torch.device) -> tuple[Tensor, Tensor]:
    """The rows on the device, where they stay for the whole fit."""
    X, y = (np.ascontiguousarray(part) for part in rows)
    return (
        torch.tensor(X, dtype=torch.float32, device=device),
        torch.tensor(y, dtype=torch.float32 if y.ndim == 2 else torch.long, device=device),
    )


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed torch's generators for one fit, and leave the caller's as they were."""
    on_gpu = device.type == "cuda"
    with torch.random.fork_rng(devices=[device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
        yield
