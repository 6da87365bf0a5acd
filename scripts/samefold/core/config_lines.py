"""Lines such as `data.ignore: ["id"]`, which a user can add to the end of a config."""

import json
from collections.abc import Sequence
from functools import reduce
from typing import Any

BY_COLUMN = ("missing", "stray_text", "decimal", "day_first")
"""The keys of `data` that take one value for all columns, or a value for each."""


def config_line(key: str, value: object) -> str:
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"


def setting_of(line: str) -> tuple[str, Any]:
    """Its key and its value."""
    key, _, value = line.partition(": ")
    return key, json.loads(value)


def combined(old: Any, new: Any) -> Any:
    """The value of a key that two such lines set: lists and mappings are added to."""
    if isinstance(new, list) and old is not None:
        old = old if isinstance(old, list) else [old]
        return [*old, *(item for item in new if item not in old)]
    if isinstance(old, dict) and isinstance(new, dict):
        return old | {key: combined(old.get(key), value) for key, value in new.items()}
    return new


def added_up(offers: Sequence[list[str]]) -> list[str]:
    """One line for each key that all of these lists have a line for."""
    settings = [dict(map(setting_of, lines)) for lines in offers]
    return [
        config_line(key, reduce(combined, (setting[key] for setting in settings)))
        for key in settings[0]
        if all(key in setting for setting in settings)
    ]
