"""Running samefold and a baseline in turn, each time in a fresh process on one thread."""

import importlib.util
import multiprocessing
import resource
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np
import psutil
import torch
from datasets import SHARED
from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    """The process's peak above its size at the start; on a GPU, the device's peak."""
    score: float


Work = Callable[[int], tuple[float, float]]
"""From the number of a round to the seconds that count, and a score."""


def alternate(ours: Work, theirs: Work, rounds: int) -> tuple[list[Run], list[Run]]:
    runs: tuple[list[Run], list[Run]] = [], []
    for number in range(rounds):
        for side in (0, 1) if number % 2 else (1, 0):
            runs[side].append(isolated((ours, theirs)[side], number))
    return runs


def isolated(work: Work, number: int) -> Run:
    """Forked, so that imports are not timed, and neither side inherits the other's allocator."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_measured, work, number).result()


def _measured(work: Work, number: int) -> Run:
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    torch.set_num_threads(1)
    before = psutil.Process().memory_info().rss
    seconds, score = work(number)
    unit = 1 if sys.platform == "darwin" else 1024
    grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit - before
    peak = torch.cuda.max_memory_allocated() if torch.cuda.is_initialized() else grown
    return Run(seconds, peak / 1e6, score)


def summary(name: str, ours: list[Run], theirs: list[Run], extra: str = "") -> float:
    """Print a line, and return the median of the rounds' ratios."""
    ratios = [b.seconds / a.seconds for a, b in zip(ours, theirs, strict=True)]
    (a, a_mb), (b, b_mb) = (
        np.median([(run.seconds, run.megabytes) for run in side], axis=0) for side in (ours, theirs)
    )
    print(
        f"{name:32}{np.median(ratios):5.1f}× ({min(ratios):.1f} to {max(ratios):.1f})"
        f"{a:10.3f} s against {b:8.3f} s{a_mb:7.0f} MB against {b_mb:5.0f} MB  {extra}",
        flush=True,
    )
    return float(np.median(ratios))


def published_networks() -> Any:
    folder = SHARED / "reference"
    sys.path.append(str(folder))
    sys.dont_write_bytecode = True
    spec: Any = importlib.util.spec_from_file_location("published", folder / "tabular_networks.py")
    module: ModuleType = sys.modules.setdefault(spec.name, importlib.util.module_from_spec(spec))
    spec.loader.exec_module(module)
    return module
