"""An epoch's batches: shuffled, augmented, scaled and mixed."""

from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from samefold.training.recipe import Recipe

Scale = Callable[[Tensor], Tensor]


class Batches:
    """The training rows stay on the device; a batch is an indexing of them."""

    generator: torch.Generator | None = None
    """What shuffles the rows, if not torch's own."""

    def __init__(
        self, recipe: Recipe, X: Tensor, y: Tensor, n_classes: int, scale: Scale, seed: int
    ) -> None:
        self.recipe, self.y, self.n_classes, self.scale = recipe, y, n_classes, scale
        # Augmenting comes first, since after standardising a zeroed bin means average, not absent.
        self.X = X if recipe.augment else scale(X)
        self.rng = np.random.default_rng(seed)
        mixers = ((recipe.mixup_alpha, self._mixup), (recipe.cutmix_alpha, self._cutmix))
        self.mixers = [(alpha, mix) for alpha, mix in mixers if alpha > 0]

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        order = self._order()
        if len(order) % self.recipe.batch_size == 1:  # batch norm cannot learn from a lone row
            order = order[:-1]
        for batch in order.split(self.recipe.batch_size):
            X, target = self.X.index_select(0, batch), self.y.index_select(0, batch)
            if self.recipe.augment:
                X = self.scale(torch.as_tensor(self.recipe.augment(X)).to(X))
            yield self._mixed(X, target) if self.mixers else (X, target)

    def unmixed(self) -> Iterator[Tensor]:
        """The rows as the network will meet them later, in batches of nearly equal size."""
        for batch in self._order().tensor_split(max(1, len(self.y) // self.recipe.batch_size)):
            yield self.scale(self.X[batch]) if self.recipe.augment else self.X[batch]

    def _order(self) -> Tensor:
        return torch.randperm(len(self.y), generator=self.generator, device=self.y.device)

    def _mixed(self, X: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        alpha, mix = self.mixers[self.rng.integers(len(self.mixers))]
        partners = torch.randperm(len(y), device=y.device)
        X, taken = mix(X, X[partners], 1 - float(self.rng.beta(alpha, alpha)))
        shares = y if y.is_floating_point() else F.one_hot(y, self.n_classes).to(X)
        return X, shares.lerp(shares[partners], taken)

    def _mixup(self, X: Tensor, partner: Tensor, share: float) -> tuple[Tensor, float]:
        return X.lerp(partner, share), share

    def _cutmix(self, X: Tensor, partner: Tensor, share: float) -> tuple[Tensor, float]:
        width = round(X.size(1) * share)
        start = int(self.rng.integers(X.size(1) - width + 1))
        X[:, start : start + width] = partner[:, start : start + width]
        return X, width / X.size(1)
