"""One step of the optimiser."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Self

import torch
from torch import Tensor, nn

from samefold.models.network import as_network
from samefold.models.schedule import SCHEDULES
from samefold.training.device import without_onednn
from samefold.training.loss import Criterion
from samefold.training.optimizer import FlatOptimizer
from samefold.training.precision import reduced_type
from samefold.training.recipe import Recipe
from samefold.training.replay import Replay


class Step:
    """Forward, backward and update, with clipping, mixed precision and SAM if the recipe has them.

    Nothing here waits for the device, except loss scaling on a GPU without bfloat16.
    """

    def __init__(
        self, network: nn.Module, criterion: Criterion, recipe: Recipe, measure: bool
    ) -> None:
        """With `measure`, `norms` collects each step's gradient norm before clipping."""
        self.network, self.criterion, self.recipe = as_network(network), criterion, recipe
        self.measure = measure
        self.optimizer = FlatOptimizer(network, recipe)
        self.norms: list[Tensor] = []
        device = self.optimizer.weights.device
        self.dtype = reduced_type(self.network, recipe, device)
        self.autocast = torch.autocast(device.type, self.dtype) if self.dtype else nullcontext()
        self.scaler = torch.amp.GradScaler(device.type, enabled=self.dtype == torch.float16)
        self.fading = SCHEDULES[recipe.schedule].fading
        # A recording would hold the rate of dropout fixed.
        replays = self.network.replayable and not self.fading
        self.replays, self.replay = replays and device.type == "cpu", Replay()

    def start_epoch(self, epoch: int) -> None:
        self.network.train()
        self.norms.clear()
        self.optimizer.rate = self.recipe.rate(epoch)
        if self.fading:
            share = self.fading(epoch, self.recipe.max_epochs)
            self.optimizer.decay = share * self.recipe.weight_decay
            for layer in self.network.modules():
                if isinstance(layer, nn.Dropout):
                    layer.p = share * vars(layer).setdefault("full_rate", layer.p)

    def __call__(self, X: Tensor, target: Tensor) -> Tensor:
        """Returns the batch's loss."""
        loss = self._gradient(X, target)
        if self.recipe.use_sam:
            loss = self._gradient_uphill(X, target)
        self.update()
        return loss

    def update(self, *others: Self) -> None:
        """Move the weights along the optimiser's gradient, and those of a stack's `others`."""
        self.scaler.unscale_(self.optimizer)  # type: ignore[arg-type]
        for step in (self, *others):
            if step.measure or step.recipe.grad_clip_norm:
                step.norms.append(norm := step.optimizer.gradient.norm())
                if limit := step.recipe.grad_clip_norm:
                    step.optimizer.gradient *= (limit / (norm + 1e-6)).clamp(max=1)
        self.scaler.step(self.optimizer, *(step.optimizer for step in others))  # type: ignore[arg-type]
        self.scaler.update()

    def perform(self, replay: Replay, work: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        """Through `replay`, if this network's steps can be replayed."""
        if not self.replays:
            return work(*inputs)
        with nullcontext() if self.dtype else without_onednn():
            return replay(work, *inputs)

    def summary(self) -> dict[str, float]:
        """Of the epoch so far. Needs `measure`."""
        return {
            "lr": self.optimizer.rate,
            "mean_grad_norm": float(torch.stack(self.norms).mean()),
            "n_grad_updates": len(self.norms),
        }

    def _gradient(self, X: Tensor, target: Tensor) -> Tensor:
        return self.perform(self.replay, self._differentiate, X, target)

    def _differentiate(self, X: Tensor, target: Tensor) -> Tensor:
        with self.autocast:
            logits, target = self.network.outputs_and_targets(X, target)
        loss = self.criterion(logits, target)
        self.optimizer.differentiate(self.scaler.scale(loss))
        return loss.detach()

    def _gradient_uphill(self, X: Tensor, target: Tensor) -> Tensor:
        """Sharpness-aware minimisation: the gradient a distance `sam_rho` up the present one."""
        weights, gradient = self.optimizer.weights, self.optimizer.gradient
        start = weights.clone()
        weights += gradient * (self.recipe.sam_rho / (gradient.norm() + 1e-12))
        loss = self._gradient(X, target)
        weights.copy_(start)
        return loss
