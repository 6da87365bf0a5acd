"""The training criterion."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from samefold.training.recipe import Recipe


def balanced_weights(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Inverse class frequencies, with mean 1 over the classes present. An absent class gets 0."""
    counts = np.bincount(y, minlength=n_classes)
    inverse = np.divide(1.0, counts, out=np.zeros(n_classes), where=counts > 0)
    return inverse / inverse[counts > 0].mean()


class CrossEntropy:
    """Mean cross-entropy, with class weights from the training labels if asked for."""

    def __init__(self, recipe: Recipe, y: np.ndarray, n_classes: int, device: torch.device) -> None:
        self.weight = None
        if (given := recipe.class_weight) is not None:
            weights = balanced_weights(y, n_classes) if given == "balanced" else given
            self.weight = torch.tensor(weights, dtype=torch.float32, device=device)

    def __call__(self, logits: Tensor, y: Tensor) -> Tensor:
        return F.cross_entropy(logits, y, weight=self.weight)

    def validation(self, logits: Tensor, y: Tensor) -> float:
        """The same loss; unweighted if training saw none of these rows' classes."""
        weightless = self.weight is not None and not self.weight[y].any()
        return float(F.cross_entropy(logits, y) if weightless else self(logits, y))
