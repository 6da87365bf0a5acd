"""The four optimisers, on all of a network's parameters as one vector.

The updates are torch's own. Its optimiser classes spend as long on bookkeeping for each tensor as
these small networks spend on arithmetic, and import its compiler, which takes seconds a job.
"""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn
from torch.optim.rmsprop import rmsprop

from samefold.models.network import as_network
from samefold.training.recipe import Recipe

EPSILON = 1e-8
ALIGNMENT = 4
"""Each parameter starts at a multiple of this many numbers, as a GPU's products may assume."""


class FlatOptimizer:
    """Until `release`, the network's parameters are views of `weights`."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        groups = as_network(network).parameter_groups()
        self.recipe, self.rate, self.decay = recipe, recipe.lr, recipe.weight_decay
        self.parameters = [parameter for members, *_ in groups for parameter in members]
        self.gaps = [p.new_zeros(-p.numel() % ALIGNMENT) for p in self.parameters]
        self.weights = torch.cat(self._spaced(self.parameters)).detach()
        views = self.weights.split(list(map(_room, self.parameters)))
        for parameter, view in zip(self.parameters, views, strict=True):
            parameter.data = view[: parameter.numel()].view(parameter.shape)
        self.gradient, mean, square = (torch.zeros_like(self.weights) for _ in range(3))
        self.steps = self.weights.new_zeros(())
        sizes = [sum(map(_room, members)) for members, *_ in groups]
        vectors = (vector.split(sizes) for vector in (self.weights, self.gradient, mean, square))
        self.parts = list(zip(*vectors, (factors for _, *factors in groups), strict=True))
        # As much of an optimiser's interface as torch's loss scaling needs.
        self.weights.grad, self.param_groups = self.gradient, [{"params": [self.weights]}]

    def differentiate(self, loss: Tensor) -> None:
        """Set `gradient`."""
        self.take(torch.autograd.grad(loss, self.parameters, materialize_grads=True))

    def take(self, slopes: Sequence[Tensor]) -> None:
        """Set `gradient` from that of each of `parameters`."""
        torch.cat(self._spaced(slopes), out=self.gradient)

    def step(self, *others: Self) -> None:
        """`others` are those of a stack, with this recipe and rate. They move in the same calls."""
        name, every = self.recipe.optimizer, (self, *others)
        torch._foreach_add_(steps := [optimizer.steps for optimizer in every], 1)
        for parts in zip(*(optimizer.parts for optimizer in every), strict=True):
            weights, gradient, mean, square, factors = map(list, zip(*parts, strict=True))
            lr, decay = self.rate * factors[0][0], self.decay * factors[0][1]
            if name == "SGD":
                torch._foreach_mul_(weights, 1 - lr * decay)
                torch._foreach_sub_(weights, gradient, alpha=lr)
            elif name == "RMSprop":
                rmsprop(
                    *(weights, gradient, square, [], [], [torch.zeros(()) for _ in every]),
                    foreach=False,
                    lr=lr,
                    alpha=0.99,
                    eps=EPSILON,
                    weight_decay=decay,
                    momentum=0,
                    centered=False,
                )
            else:
                (torch._fused_adam_ if name == "Adam" else torch._fused_adamw_)(
                    *(weights, gradient, mean, square, [], steps),
                    lr=lr,
                    beta1=0.9,
                    beta2=self.recipe.beta2,
                    weight_decay=decay,
                    eps=EPSILON,
                    amsgrad=False,
                    maximize=False,
                )

    def release(self) -> None:
        """Give each parameter its own memory again; a pickled view would hold the whole vector."""
        for parameter in self.parameters:
            parameter.data = parameter.data.clone()

    def _spaced(self, tensors: Sequence[Tensor]) -> list[Tensor]:
        pairs = zip(tensors, self.gaps, strict=True)
        return [part for tensor, gap in pairs for part in (tensor.reshape(-1), gap) if part.numel()]


def _room(parameter: Tensor) -> int:
    return parameter.numel() + -parameter.numel() % ALIGNMENT
