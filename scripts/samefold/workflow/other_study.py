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
    The remembered file may gain and lose targets, as long as it keeps one.
    """
    if not files:
        return None
    name = folder.root.name
    given = next((file for file in reversed(files) if _read(file).get("name") == name), files[-1])
    remembered = recorded(folder.config_record, "config")
    held = set(recorded(folder.provenance, "targets") or ())
    targets = [_targets(_read(file)) for file in files]
    if remembered and _read(other := Path(remembered)).get("name") == name:
        if not (any(map(other.samefile, files)) or _read(other) == _read(given)):
            raise _taken(folder, other)
        if all(map(held.isdisjoint, targets)):
            _require_no_owner(folder, given.parent, held)
        return other
    if held not in targets:
        _require_no_owner(folder, given.parent, held)
    return Path(os.path.relpath(given))


def remember(folder: Folder, config: Path | None) -> None:
    """The path is relative, so that a copy of the project has its own."""
    if config and recorded(folder.config_record, "config") != str(config):
        write_json(folder.config_record, {"config": str(config)})


def _taken(folder: Folder, other: Path) -> SamefoldError:
    return SamefoldError(
        f"name: {folder.root} holds the study of {other}, and is left as it is. Give this study "
        f"another name. If it is to replace that one, remove {other} or change the name there."
    )


def _require_no_owner(folder: Folder, place: Path, held: set[str]) -> None:
    for other in sorted(place.glob("*.y*ml")) if held else ():
        if (config := _read(other)).get("name") == folder.root.name and _targets(config) == held:
            raise _taken(folder, Path(os.path.relpath(other)))


def _targets(config: dict[str, Any]) -> set[str]:
    return set(targets) if isinstance(targets := config.get("targets"), dict) else set()


def recorded(file: Path, key: str) -> Any:
    with suppress(OSError, ValueError):
        return read_json(file).get(key)
    return None


def _read(file: Path) -> dict[str, Any]:
    """With every value as text. Empty for a file that is gone, or is no config."""
    with suppress(OSError, yaml.YAMLError):
        if isinstance(config := yaml.load(file.read_bytes(), yaml.BaseLoader), dict):
            return config
    return {}
