"""Top-level keys with dots, such as `data.ignore: [Reference]`, as the audit writes remedies."""

import copy
import unicodedata
from collections.abc import Mapping
from typing import Any

from samefold.core.errors import SamefoldError
from samefold.core.findings import BY_COLUMN, combined
from samefold.core.settings import OTHER_COLUMNS


def expanded(config: Mapping[Any, Any]) -> dict[str, Any]:
    """The config with each dotted key merged into its section. Lists and mappings are added to."""
    config = _composed(config)
    result = {key: value for key, value in config.items() if "." not in str(key)}
    for key in (key for key in config if key not in result):
        merge(result, key, copy.deepcopy(config[key]))
    return result


def merge(config: dict[str, Any], key: str, value: Any) -> None:
    section, *rest = key.split(".")
    path = [section, *rest]
    if section == "targets" and len(rest) > 2:  # a target's name may hold dots
        path = [section, ".".join(rest[:-1]), rest[-1]]
    node = config
    for step in path[:-1]:
        if step == "group" and isinstance(node.get(step), str | list):
            node[step] = {"column": node[step]}
        if node.get(step) is None:
            node[step] = {}
        if not isinstance(node := node[step], dict):
            raise SamefoldError(f"{key}: {step} takes no keys here.")
    old = node.get(path[-1])
    by_column = section == "data" and path[-1] in BY_COLUMN and isinstance(value, dict)
    if by_column and not (old is None or isinstance(old, dict)):
        old = {OTHER_COLUMNS: old}
    node[path[-1]] = combined(old, value)


def _composed(value: Any) -> Any:
    """A deep copy, with accents in one Unicode form whichever system saved the file."""
    if isinstance(value, Mapping):
        return {_composed(key): _composed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_composed(item) for item in value]
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value
