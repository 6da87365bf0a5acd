"""Several networks' steps as one.

A small network spends most of a step starting kernels, and a stack starts each once for all its
members. They keep their own tensors, optimiser states and random numbers. For a step, their tensors
are joined into those of one wide network, as `Network.stackable` describes. So any members can
share a step, and one that has stopped is simply no longer among them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.func import functional_call
from torch.nn import functional as F

from samefold.models.network import GENERATORS
from samefold.training.replay import Replay
from samefold.training.run import Run

MOST_WEIGHTS = 300_000
"""On a CPU, a larger network's time goes into its products, and joining them would only add."""
MOST_VALUES = 2**24
"""In one member's training rows. A stack holds those of all its members at once."""


def can_stack(run: Run) -> bool:
    recipe, step = run.start.recipe, run.step
    weights = step.optimizer.weights
    changes_rows = recipe.augment or run.batches.mixers
    plain = not (changes_rows or recipe.use_sam or run.average.wanted or step.scaler.is_enabled())
    small = len(weights) <= MOST_WEIGHTS or not weights.is_cpu
    return step.network.stackable and plain and small and run.batches.X.numel() <= MOST_VALUES


class Stack:
    def __init__(self) -> None:
        self.joined: dict[tuple[Run, ...], Joined] = {}

    def step(self, batches: Mapping[Run, tuple[Tensor, Tensor]]) -> None:
        """Each run takes a step on its batch. An epoch's short last batch is mostly taken alone."""
        alike = defaultdict(list)
        for run, (X, _) in batches.items():
            alike[len(X), len(run.step.optimizer.parameters)].append(run)
        for (rows, _), runs in alike.items():
            token = GENERATORS.set([run.batches.generator for run in runs])
            try:
                losses = self._losses(tuple(runs), [batches[run] for run in runs])
            finally:
                GENERATORS.reset(token)
            for run, loss in zip(runs, losses, strict=True):
                run.count(loss, rows)

    def _losses(
        self, runs: tuple[Run, ...], batches: Sequence[tuple[Tensor, Tensor]]
    ) -> Sequence[Tensor]:
        if len(runs) == 1:
            return [runs[0].step(*batches[0])]
        if runs not in self.joined:
            self.joined[runs] = Joined(runs)
        return self.joined[runs](*zip(*batches, strict=True)).unbind()


class Joined:
    """One step of some members, on batches of one size."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.steps, self.replay = [run.step for run in runs], Replay()
        self.widths = [run.batches.X.size(1) for run in runs]
        self.widest = self.steps[self.widths.index(max(self.widths))]
        self.weights = [dict(step.network.named_parameters()) for step in self.steps]
        self.buffers = [dict(step.network.named_buffers()) for step in self.steps]
        ones = [self.widest.optimizer.weights.new_ones(width) for width in self.widths]
        self.present = _joined(ones).view(len(runs), -1)

    def __call__(self, X: Sequence[Tensor], targets: Sequence[Tensor]) -> Tensor:
        """Returns each member's loss."""
        rows = torch.cat([_padded(batch, (len(batch), max(self.widths))) for batch in X], dim=1)
        truth = torch.stack(list(targets))
        losses = self.widest.perform(self.replay, self._differentiate, rows, truth)
        self.steps[0].update(*self.steps[1:])
        return losses

    def _differentiate(self, rows: Tensor, targets: Tensor) -> Tensor:
        weights, buffers = (
            {name: _joined([member[name] for member in each]) for name in each[0]}
            for each in (self.weights, self.buffers)
        )
        with self.widest.autocast:
            tensors = weights | buffers | {"present": self.present}
            outputs = functional_call(self.widest.network, tensors, rows, tie_weights=False)
        parts = zip(self.steps, outputs.chunk(len(self.steps), dim=1), targets, strict=True)
        losses = torch.stack([step.criterion(logits, target) for step, logits, target in parts])

        parameters = [parameter for step in self.steps for parameter in step.optimizer.parameters]
        slopes = iter(torch.autograd.grad(losses.sum(), parameters))
        for step in self.steps:
            step.optimizer.take([next(slopes) for _ in step.optimizer.parameters])
        self._hand_back(buffers)
        return losses.detach()

    def _hand_back(self, buffers: Mapping[str, Tensor]) -> None:
        """Batch norm's statistics have moved."""
        pairs = [
            (buffer := torch.atleast_1d(member[name]), part[: len(buffer)])
            for name, joined in buffers.items()
            for member, part in zip(self.buffers, joined.chunk(len(self.steps)), strict=True)
        ]
        if pairs:
            torch._foreach_copy_(*zip(*pairs, strict=True))


def _joined(tensors: Sequence[Tensor]) -> Tensor:
    tensors = torch.atleast_1d(*tensors)
    shape = max(tensor.shape for tensor in tensors)
    return torch.cat([_padded(tensor, shape) for tensor in tensors])


def _padded(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    """With zeros at the end of each axis."""
    ends = [wanted - size for wanted, size in zip(shape, tensor.shape, strict=True)]
    return F.pad(tensor, [n for end in reversed(ends) for n in (0, end)]) if any(ends) else tensor
