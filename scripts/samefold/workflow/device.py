"""Choosing the device at launch, without torch."""

import os
import subprocess


def settle_device(asked: str) -> str:
    """`auto` becomes `cuda` if nvidia-smi lists a GPU that CUDA_VISIBLE_DEVICES does not hide."""
    if asked != "auto":
        return asked
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return "cpu"
    try:
        listing = subprocess.run(["nvidia-smi", "-L"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return "cpu"
    return "cuda" if listing.returncode == 0 and listing.stdout.startswith("GPU ") else "cpu"
