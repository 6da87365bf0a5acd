"""The training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from samefold.errors import SamefoldError
from samefold.evaluation.metrics import LOWER_IS_BETTER, validation_score
from samefold.training.inference import logits_of
from samefold.training.loss import CrossEntropy
from samefold.training.recipe import Recipe
from samefold.training.stopping import BestEpoch

Rows = tuple[np.ndarray, np.ndarray]
"""Features and class indices."""

Report = Callable[[int, float], None]
"""Called with each epoch and its validation score. It may raise to abandon the fit."""


@dataclass(frozen=True)
class Fit:
    network: nn.Module
    """With the best epoch's weights, in evaluation mode."""
    history: list[dict[str, float]]
    """`epoch`, `train_loss`, `val_loss` and `val_macro_f1` of every finished epoch."""
    best_epoch: int | None
    """None if the first epoch diverged; the network then has its initial weights."""
    diverged: bool


def train(
    build: Callable[[], nn.Module],
    recipe: Recipe,
    training: Rows,
    validation: Rows,
    *,
    n_classes: int,
    device: torch.device,
    seed: int,
    report: Report | None = None,
) -> Fit:
    """Build a network under `seed` and train it until its validation score stops improving."""
    if len(training[1]) < 2 or len(validation[1]) < 1:
        raise SamefoldError(
            "A network needs 2 training rows and 1 validation row or more; "
            f"got {len(training[1])} and {len(validation[1])}."
        )
    X, y = _resident(training, device)
    X_val, y_val = _resident(validation, device)
    criterion = CrossEntropy(recipe, training[1], n_classes, device)
    sign = -1 if recipe.stopping_metric in LOWER_IS_BETTER else 1
    history: list[dict[str, float]] = []
    diverged = False

    with _seeded(seed, device), torch.enable_grad():
        network = build().to(device)
        optimizer = _optimizer(network, recipe)
        best = BestEpoch(network, recipe.patience)
        for epoch in range(recipe.max_epochs):
            train_loss = _epoch(network, optimizer, criterion, X, y, recipe.batch_size)
            logits = logits_of(network, X_val)
            val_loss = criterion.validation(logits, y_val)
            if diverged := not math.isfinite(train_loss + val_loss):
                break
            proba = logits.cpu().double().softmax(dim=1).numpy()
            f1 = validation_score("macro_f1", validation[1], proba)
            score = validation_score(recipe.stopping_metric, validation[1], proba, recipe.positive)
            history.append(
                {"epoch": epoch, "train_loss": train_loss, "val_loss": val_loss, "val_macro_f1": f1}
            )
            best.update(epoch, sign * score)
            if report is not None:
                report(epoch, score)
            if best.out_of_patience(epoch):
                break

    best.restore()
    optimizer.zero_grad()
    return Fit(network.eval(), history, best.epoch, diverged)


def _epoch(
    network: nn.Module,
    optimizer: torch.optim.Optimizer,
    criterion: CrossEntropy,
    X: Tensor,
    y: Tensor,
    batch_size: int,
) -> float:
    """One pass over shuffled rows; returns their mean loss. Only that waits for the device."""
    network.train()
    order = torch.randperm(len(y), device=y.device)
    if len(order) % batch_size == 1:  # batch norm cannot learn from a lone row
        order = order[:-1]
    total = torch.zeros((), device=y.device)
    for batch in order.split(batch_size):
        optimizer.zero_grad()
        loss = criterion(network(X[batch]), y[batch])
        loss.backward()
        optimizer.step()
        total.add_(loss.detach(), alpha=len(batch))
    return float(total) / len(order)


def _resident(rows: Rows, device: torch.device) -> tuple[Tensor, Tensor]:
    """The rows on the device, where they stay for the whole fit."""
    X, y = (np.ascontiguousarray(part) for part in rows)
    return (
        torch.tensor(X, dtype=torch.float32, device=device),
        torch.tensor(y, dtype=torch.long, device=device),
    )


def _optimizer(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    # One call for all parameters rather than several small ones each. RMSprop has no fused form.
    batched = {"foreach": True} if recipe.optimizer == "RMSprop" else {"fused": True}
    return getattr(torch.optim, recipe.optimizer)(
        network.parameters(), lr=recipe.lr, weight_decay=recipe.weight_decay, **batched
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
