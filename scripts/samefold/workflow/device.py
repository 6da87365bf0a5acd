"""Choosing the device at launch, and sharing a machine's GPUs among jobs. Neither needs torch."""

import fcntl
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

SLOTS_VARIABLE = "SAMEFOLD_JOBS_PER_GPU"
"""Set for jobs that run beside the launcher. A cluster's scheduler hands out GPUs by itself."""


def visible_gpus() -> list[str]:
    """The GPUs that nvidia-smi lists, or those of them that CUDA_VISIBLE_DEVICES names."""
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return []
    count = sum(line.startswith("GPU ") for line in listing.stdout.splitlines())
    if (named := os.environ.get("CUDA_VISIBLE_DEVICES")) is None or not count:
        return [str(number) for number in range(count)]
    return [name for name in map(str.strip, named.split(",")) if name and name[0] != "-"]


def settle_device(asked: str, gpu_partition: str | None = None) -> str:
    if asked != "auto":
        return asked
    return "cuda" if gpu_partition or visible_gpus() else "cpu"


@contextmanager
def leased_gpu(device: str) -> Iterator[None]:
    """Wait for a free place on a GPU, and hide all others. Enter this before CUDA starts.

    The lease is a file lock, so it ends with the process, however that ends.
    """
    gpus = visible_gpus() if device == "cuda" and SLOTS_VARIABLE in os.environ else []
    if not gpus:  # if one is needed, the first fit says that there is none
        yield
        return
    folder = Path(tempfile.gettempdir()) / f"samefold-gpus-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    while True:
        # Every GPU gets a first job before any gets a second.
        for slot, gpu in product(range(int(os.environ[SLOTS_VARIABLE])), gpus):
            with (folder / f"{gpu.replace('/', '_')}.{slot}.lock").open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                os.environ["CUDA_VISIBLE_DEVICES"] = gpu
                yield
                return
        time.sleep(0.2)
