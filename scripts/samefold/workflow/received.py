"""Running jobs in a results folder that may be someone else's."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from samefold.core.folder import Folder
from samefold.core.trust import UntrustedError
from samefold.models.registry import builtin_models

_STEERING = ("tuning", "targets", "models")


def screened(config: dict[str, Any], models: Iterable[str], trust: bool) -> dict[str, Any]:
    """Without trust, a config by which `models` are fitted with nothing but samefold's own code."""
    if trust:
        return config
    for name in models:
        if custom := config["models"][name]["custom"]:
            raise UntrustedError(f"Fitting {name} would run {custom['class']}, a user's own class.")
        if "checkpoint" in builtin_models()[name].defaults:
            raise UntrustedError(f"Fitting {name} would read or download its pretrained weights.")
    steering = json.dumps([config[section] for section in _STEERING], ensure_ascii=False)
    for name in (name for name in config.get("metrics", {}) if f'metric": "{name}"' in steering):
        raise UntrustedError(f"Fitting a model would run {name}, a user's own metric.")
    return {key: section for key, section in config.items() if key not in ("metrics", "folders")}


def unlink_logs(folder: Folder) -> None:
    """Logs alone are written in place, so a link among them would have any file overwritten."""
    for path in filter(Path.is_symlink, [*folder.log("").parent.rglob("*")]):
        path.unlink()
