"""The training criterion."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from samefold.training.recipe import WATCHED, Recipe


def balanced_weights(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Inverse class frequencies, with mean 1 over the classes present. An absent class gets 0."""
    counts = np.bincount(y, minlength=n_classes)
    inverse = np.divide(1.0, counts, out=np.zeros(n_classes), where=counts > 0)
    return inverse / inverse[counts > 0].mean()


class Criterion:
    """Cross-entropy or focal loss. Targets are class indices, or shares of classes after mixing.

    With class weights, a batch's loss is divided by the summed weight of its rows.
    """

    watched = WATCHED["classification"]

    def __init__(self, recipe: Recipe, y: np.ndarray, n_classes: int, device: torch.device) -> None:
        self.gamma = recipe.focal_gamma if recipe.loss == "focal" else None
        self.smoothing = recipe.label_smoothing
        self.weight = None
        if (given := recipe.class_weight) is not None:
            weights = balanced_weights(y, n_classes) if given == "balanced" else given
            self.weight = torch.tensor(weights, dtype=torch.float32, device=device)

    def __call__(self, logits: Tensor, target: Tensor) -> Tensor:
        return self._mean(logits.float(), target, self.weight)

    @staticmethod
    def outputs(logits: Tensor) -> Tensor:
        return logits.softmax(dim=1)

    def validation(self, logits: Tensor, y: Tensor) -> float:
        """The same loss; unweighted if training saw none of these rows' classes."""
        weighted = self.weight is not None and self.weight[y].any()
        return float(self._mean(logits, y, self.weight if weighted else None))

    def _mean(self, logits: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
        mixed, k = target.ndim == 2, logits.size(1)
        if self.gamma is None and not mixed:
            return F.cross_entropy(logits, target, weight, label_smoothing=self.smoothing)
        shares = target if mixed else torch.eye(k, device=logits.device).index_select(0, target)
        losses, row_weights = self._each(logits, shares, weight, mixed)
        return losses.sum() / row_weights.sum()

    def _each(
        self, logits: Tensor, shares: Tensor, weight: Tensor | None, mixed: bool
    ) -> tuple[Tensor, Tensor]:
        """Each row's loss times the weight of its class, and that weight."""
        row_weights = shares.sum(dim=1) if weight is None else shares @ weight
        if self.gamma is None:
            losses = F.cross_entropy(
                logits, shares, weight, reduction="none", label_smoothing=self.smoothing
            )
            return losses, row_weights
        if not mixed:
            shares = shares * (1 - self.smoothing) + self.smoothing / logits.size(1)
        log_p = logits.log_softmax(dim=1)
        # Floored, since the slope of a power below 1 is infinite at 0.
        focus = (1 - log_p.exp()).clamp(min=1e-12) ** self.gamma
        return -(shares * focus * log_p).sum(dim=1) * row_weights, row_weights


class RowWeighted(Criterion):
    """A target is its row's weight, placed at its class. Mixing rows thus mixes their weights."""

    @staticmethod
    def targets(y: Tensor, weights: np.ndarray, n_classes: int) -> Tensor:
        return F.one_hot(y, n_classes) * torch.tensor(weights, device=y.device).float()[:, None]

    def validation(self, logits: Tensor, y: Tensor) -> float:
        weighted = self.weight is not None and (y @ self.weight).any()
        return float(self._mean(logits, y, self.weight if weighted else None))

    def _mean(self, logits: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
        of_row = target.sum(dim=1)
        losses, of_class = self._each(logits, target / of_row[:, None], weight, mixed=False)
        return (losses @ of_row) / (of_class @ of_row)


class SquaredError(Criterion):
    """Targets are (rows, 1) numbers."""

    watched = WATCHED["regression"]

    @staticmethod
    def outputs(logits: Tensor) -> Tensor:
        return logits

    def _mean(self, logits: Tensor, target: Tensor, weight: Tensor | None) -> Tensor:
        return F.mse_loss(logits, target)


CRITERIA = {"cross_entropy": Criterion, "focal": Criterion, "squared_error": SquaredError}
