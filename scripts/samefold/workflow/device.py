"""Choosing the device at launch, and sharing a machine's GPUs among jobs. Neither needs torch."""

import fcntl
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product, takewhile
from pathlib import Path

SLOTS_VARIABLE = "SAMEFOLD_JOBS_PER_GPU"
"""Set for jobs that run beside the launcher. A cluster's scheduler hands out GPUs by itself."""


def visible_gpus() -> list[str]:
    """The GPUs and MIG slices that nvidia-smi lists, or those that CUDA_VISIBLE_DEVICES names.

    As for CUDA, that variable ends at the first entry that names no device.
    """
    return list(_visible())


def _visible() -> dict[str, str]:
    """Each with its UUID. Its number will not do for a lock: every allocation has a GPU 0."""
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return {}
    gpus = re.split(r"^GPU (?=\d)", listing.stdout, flags=re.MULTILINE)[1:]

    def uuid(name: str) -> str:
        """Empty if there is no such device."""
        if name.isdecimal() and int(name) < len(gpus):
            return [*re.findall(r"UUID: ([^)]+)", gpus[int(name)]), name][0]
        found = re.findall(rf"UUID: ({re.escape(name)}[^)]*)", listing.stdout)
        return found[0] if found and name.startswith(("GPU-", "MIG-")) else ""

    if (named := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        slices = [re.findall(r"UUID: (MIG-[^)]+)", gpu) for gpu in gpus]
        names = [name for number, names in enumerate(slices) for name in names or [str(number)]]
    else:
        names = list(takewhile(uuid, map(str.strip, named.split(","))))
    return {name: uuid(name) for name in names}


def settle_device(asked: str, gpu_partition: str | None = None, here: bool = True) -> str:
    """This machine's GPUs count only if the jobs run `here`."""
    if asked != "auto":
        return asked
    return "cuda" if gpu_partition or (here and visible_gpus()) else "cpu"


@contextmanager
def leased_gpu(device: str) -> Iterator[None]:
    """Wait for a free place on a GPU, and hide all others. Enter this before CUDA starts.

    The lease is a file lock, so it ends with the process, however that ends.
    """
    gpus = _visible() if device == "cuda" and SLOTS_VARIABLE in os.environ else {}
    if not gpus:  # if one is needed, the first fit says that there is none
        yield
        return
    folder = Path(tempfile.gettempdir()) / f"samefold-gpus-{os.getuid()}"
    folder.mkdir(exist_ok=True)
    while True:
        # Every GPU gets a first job before any gets a second.
        for slot, gpu in product(range(int(os.environ[SLOTS_VARIABLE])), gpus):
            with (folder / f"{gpus[gpu].replace('/', '_')}.{slot}.lock").open("a") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                os.environ["CUDA_VISIBLE_DEVICES"] = gpu
                yield
                return
        time.sleep(0.2)
