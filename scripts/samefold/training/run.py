"""One network's training: its rows, its optimiser, its history and its best epoch."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from samefold.core.errors import SamefoldError
from samefold.models.network import as_network
from samefold.targets.metrics.panel import validation_score
from samefold.training.averaging import Average
from samefold.training.batches import Batches, Scale
from samefold.training.inference import logits_of
from samefold.training.loss import CRITERIA, Criterion, RowWeighted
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
    features: int
    history: list[dict[str, float]]
    """`epoch`, `train_loss`, `val_loss`, and `val_macro_f1` or `val_r2`, of every epoch."""
    best_epoch: int | None
    """None if the first epoch diverged; the network then has its initial weights."""
    diverged: bool
    weights_source: str
    """`best_val` for the best epoch's weights, or the average that replaced them: `ema`, `swa`."""
    precision: str
    """The type that training multiplied in."""


@dataclass(frozen=True)
class Start:
    """All that a fit depends on."""

    build: Callable[[], nn.Module]
    recipe: Recipe
    training: Rows
    validation: Rows
    n_classes: int
    seed: int
    scale: Scale = lambda X: X
    report: Report | None = None
    observe: Observe | None = None
    row_weights: tuple[np.ndarray, np.ndarray] | None = None
    """More than 0, for each training row and each validation row. Only for classes."""


class Run:
    """Make it under the fit's seed."""

    def __init__(self, start: Start, device: torch.device) -> None:
        self.start, recipe = start, start.recipe
        X_val, self.y_val = _resident(start.validation, device)
        self.X_val = start.scale(X_val)
        X, y = _resident(start.training, device)
        criterion = CRITERIA[recipe.loss]
        if start.row_weights:
            criterion = RowWeighted
            y = RowWeighted.targets(y, start.row_weights[0], start.n_classes)
            self.y_val = RowWeighted.targets(self.y_val, start.row_weights[1], start.n_classes)
        self.batches = Batches(recipe, X, y, start.n_classes, start.scale, start.seed)
        self.criterion = criterion(recipe, start.training[1], start.n_classes, device)
        self.network = network = start.build().to(device)
        _require_enough_rows(network, recipe, len(y), len(X_val))
        # A new network may take its scaling and first weights from the data; a fitted one has them.
        if network.training:
            as_network(network).adapt(start.scale(X) if recipe.augment else self.batches.X)
        self.step = Step(network, self.criterion, recipe, measure=start.observe is not None)
        self.best, self.average = BestEpoch(network, recipe), Average(network, recipe)
        self.history: list[dict[str, float]] = []
        self.total, self.rows, self.diverged = torch.zeros((), device=device), 0, False

    def count(self, loss: Tensor, rows: int) -> None:
        """A step has been taken."""
        self.total.add_(loss, alpha=rows)
        self.rows += rows
        self.average.after_step()

    def end_epoch(self, epoch: int) -> bool:
        """Validate, and return whether to go on."""
        start = self.start
        self.average.after_epoch(epoch)
        logits = logits_of(self.network, self.X_val)
        loss = self.criterion.validation(logits, self.y_val)
        losses = {"train_loss": float(self.total) / self.rows, "val_loss": loss}
        self.total, self.rows = self.total.zero_(), 0
        self.diverged = not math.isfinite(sum(losses.values()))
        if self.diverged:
            return False
        watched, score = _scores(logits, start.validation[1], loss, self.criterion, start.recipe)
        self.history.append({"epoch": epoch, **losses, **watched})
        self.best.update(epoch, score)
        if start.observe is not None:
            shown = self.history[-1] | self.step.summary() | {"best_epoch": self.best.epoch or 0}
            start.observe(self.network, shown)
        if start.report is not None:
            start.report(epoch, score)
        return not self.best.out_of_patience(epoch)

    def finish(self) -> Fit:
        self.best.restore()
        averaged = None if self.diverged else self.average.apply(self.batches.unmixed())
        self.step.optimizer.release()
        return Fit(
            network=self.network.eval(),
            features=self.X_val.size(1),
            history=self.history,
            best_epoch=self.best.epoch,
            diverged=self.diverged,
            weights_source=averaged or "best_val",
            precision=str(self.step.dtype or torch.float32).removeprefix("torch."),
        )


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
