"""One step of the optimiser."""

import warnings

import torch
from torch import Tensor, nn

from samefold.training.loss import Criterion
from samefold.training.recipe import Recipe


class Step:
    """Forward, backward and update, with clipping, mixed precision and SAM if the recipe has them.

    Nothing here waits for the device, except loss scaling on a GPU without bfloat16.
    """

    def __init__(
        self, network: nn.Module, criterion: Criterion, recipe: Recipe, measure: bool
    ) -> None:
        """With `measure`, `norms` collects each step's gradient norm before clipping."""
        self.network, self.criterion, self.recipe, self.measure = (
            network,
            criterion,
            recipe,
            measure,
        )
        self.parameters = list(network.parameters())
        self.norms: list[Tensor] = []
        self.device = self.parameters[0].device.type
        # One call for all parameters, not several small ones each. RMSprop has no fused form.
        batched = {"foreach": True} if recipe.optimizer == "RMSprop" else {"fused": True}
        self.optimizer = getattr(torch.optim, recipe.optimizer)(
            self.parameters, lr=recipe.lr, weight_decay=recipe.weight_decay, **batched
        )
        self.amp, on_gpu = recipe.use_amp, self.device == "cuda"
        if self.amp and on_gpu and recipe.use_sam:
            warnings.warn(
                "use_sam trains in full precision on a GPU; use_amp is ignored.", stacklevel=2
            )
            self.amp = False
        half = self.amp and on_gpu and not torch.cuda.is_bf16_supported(including_emulation=False)
        self.dtype = torch.float16 if half else torch.bfloat16
        self.scaler = torch.amp.GradScaler(self.device, enabled=half)

    def start_epoch(self, rate: float) -> None:
        self.network.train()
        self.norms.clear()
        for group in self.optimizer.param_groups:
            group["lr"] = rate

    def __call__(self, X: Tensor, target: Tensor) -> Tensor:
        """Returns the batch's loss."""
        loss = self._gradient(X, target)
        if self.recipe.use_sam:
            loss = self._gradient_uphill(X, target)
        self.scaler.unscale_(self.optimizer)
        if self.measure or self.recipe.grad_clip_norm:
            self.norms.append(norm := self._norm())
            if self.recipe.grad_clip_norm:
                nn.utils.clip_grads_with_norm_(self.parameters, self.recipe.grad_clip_norm, norm)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return loss

    def summary(self) -> dict[str, float]:
        """Of the epoch so far. Needs `measure`."""
        return {
            "lr": self.optimizer.param_groups[0]["lr"],
            "mean_grad_norm": float(torch.stack(self.norms).mean()),
            "n_grad_updates": len(self.norms),
        }

    def _gradient(self, X: Tensor, target: Tensor) -> Tensor:
        self.optimizer.zero_grad()
        with torch.autocast(self.device, self.dtype, enabled=self.amp):
            logits = self.network(X)
        loss = self.criterion(logits, target)
        self.scaler.scale(loss).backward()
        return loss.detach()

    def _gradient_uphill(self, X: Tensor, target: Tensor) -> Tensor:
        """Sharpness-aware minimisation: the gradient a distance `sam_rho` up the present one."""
        start = [parameter.detach().clone() for parameter in self.parameters]
        reach = self.recipe.sam_rho / (self._norm() + 1e-12)
        for parameter in self.parameters:
            if parameter.grad is not None:
                parameter.data.add_(parameter.grad * reach)
        loss = self._gradient(X, target)
        for parameter, value in zip(self.parameters, start, strict=True):
            parameter.data.copy_(value)
        return loss

    def _norm(self) -> Tensor:
        gradients = [p.grad for p in self.parameters if p.grad is not None]
        return nn.utils.get_total_norm(gradients, foreach=True)
