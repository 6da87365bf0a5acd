"""The software and the device that a job ran with."""

import os
import platform
import sys
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version

PACKAGES = {
    "sklearn": "scikit-learn",
    **{name: name for name in ("samefold", "numpy", "scipy", "pandas", "optuna", "torch")},
    **{name: name for name in ("lightgbm", "xgboost", "catboost", "tabm", "tabicl")},
}


def version_of(module: str) -> str:
    """Not every package states its version, nor is every one installed under its own name."""
    try:
        return str(getattr(import_module(module), "__version__", None) or version(module))
    except PackageNotFoundError:
        return "unknown"


def software() -> dict[str, str]:
    """The versions of the packages that this process has imported."""
    versions = {
        name: version_of(module) for module, name in PACKAGES.items() if module in sys.modules
    }
    return {"python": platform.python_version(), "platform": platform.platform(), **versions}


def device_name(device: str) -> str:
    """For a GPU, call this after a fit, which has imported torch."""
    if device == "cpu":
        return f"CPU ({platform.machine()})"
    number = os.environ.get("CUDA_VISIBLE_DEVICES", "0")
    return f"GPU {number} ({sys.modules['torch'].cuda.get_device_name()})"
