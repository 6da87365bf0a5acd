"""Keeping a study out of the results folder of another that has the same name."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.storage import read_json, write_json


def config_of_folder(folder: Folder, files: list[Path]) -> Path | None:
    """The config that a folder belongs to, if a run of these config files may use it.

    It is another study's while the config that it remembers is another file, which still has this
    name and differs from the one given. Failing that, as after a config was renamed, it is if the
    folder holds the targets of a config that lies beside the given one, and not those of this one.
    """
    if not files:
        return None
    name = folder.root.name
    given = next((file for file in reversed(files) if _read(file).get("name") == name), files[-1])
    remembered = _recorded(folder.config_record, "config")
    if remembered and _read(other := Path(remembered)).get("name") == name:
        if any(map(other.samefile, files)) or _read(other) == _read(given):
            return other
        raise _taken(folder, other)
    held = set(_recorded(folder.provenance, "targets") or ())
    if held and not any(_has_targets(_read(file), held) for file in files):
        for other in sorted(given.parent.glob("*.y*ml")):
            if (config := _read(other)).get("name") == name and _has_targets(config, held):
                raise _taken(folder, Path(os.path.relpath(other)))
    return Path(os.path.relpath(given))


def remember(folder: Folder, config: Path | None) -> None:
    """The path is relative, so that a copy of the project has its own."""
    if config and _recorded(folder.config_record, "config") != str(config):
        write_json(folder.config_record, {"config": str(config)})


def _taken(folder: Folder, other: Path) -> SamefoldError:
    return SamefoldError(
        f"name: {folder.root} holds the study of {other}, and is left as it is. Give this study "
        f"another name. If it is to replace that one, remove {other} or change the name there."
    )


def _has_targets(config: dict[str, Any], names: set[str]) -> bool:
    return isinstance(targets := config.get("targets"), dict) and set(targets) == names


def _recorded(file: Path, key: str) -> Any:
    with suppress(OSError, ValueError):
        return read_json(file).get(key)
    return None


def _read(file: Path) -> dict[str, Any]:
    """With every value as text. Empty for a file that is gone, or is no config."""
    with suppress(OSError, yaml.YAMLError):
        if isinstance(config := yaml.load(file.read_bytes(), yaml.BaseLoader), dict):
            return config
    return {}
