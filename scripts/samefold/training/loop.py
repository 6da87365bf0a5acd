"""The training loop."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest

import torch
from torch import nn

from samefold.training.batches import Scale
from samefold.training.device import flushing_denormals, reproducibly
from samefold.training.recipe import Recipe
from samefold.training.run import Fit, Observe, Report, Rows, Run, Start
from samefold.training.stack import Stack, can_stack

__all__ = ["Fit", "Rows", "train", "train_many"]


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
    start = Start(build, recipe, training, validation, n_classes, seed, scale, report, observe)
    return next(train_many([start], device))


def train_many(starts: Iterable[Start], device: torch.device) -> Iterator[Fit]:
    """Fits of one architecture and recipe. They train as a stack if they can, and else each when
    it is asked for. Either way a fit gives, to rounding, what it would give alone.
    """
    stacked: list[Run] = []
    for number, start in enumerate(starts):
        with _seeded(start.seed, device) as generator:
            run = Run(start, device)
            if stacked or (number == 0 and can_stack(run)):
                run.batches.generator = generator.clone_state()
                stacked.append(run)
                continue
            fits = _train([run])
        yield from fits
    if stacked:
        with _seeded(stacked[0].start.seed, device):  # a GPU draws all members' dropout at once
            fits = _train(stacked)
        yield from fits


def _train(runs: Sequence[Run]) -> list[Fit]:
    going, stack = list(runs), Stack()
    with torch.enable_grad(), flushing_denormals():
        for epoch in range(runs[0].start.recipe.max_epochs):
            for run in going:
                run.step.start_epoch(epoch)
            for batches in zip_longest(*(run.batches for run in going)):
                stack.step({run: batch for run, batch in zip(going, batches, strict=True) if batch})
            if not (going := [run for run in going if run.end_epoch(epoch)]):
                break
        return [run.finish() for run in runs]


@contextmanager
def _seeded(seed: int, device: torch.device) -> Iterator[torch.Generator]:
    """Let `seed` decide everything, and leave torch as it was. Yields the device's generator."""
    on_gpu = device.type == "cuda"
    with torch.random.fork_rng(devices=[device] if on_gpu else []), reproducibly(device):
        generator = torch.default_generator.manual_seed(seed)
        if on_gpu:
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
                generator = torch.cuda.default_generators[torch.cuda.current_device()]
        yield generator
