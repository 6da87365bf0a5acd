"""Faults of a config file that are lost, or poorly told, once it has been loaded."""

from pathlib import Path
from typing import Any

import yaml

from samefold.core.errors import SamefoldError
from samefold.core.findings import combined


def check_config_file(path: Path) -> dict[str, Any]:
    """Returns the dotted keys that the file has more than once, each with all its values."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except OSError as error:
        raise SamefoldError(f"The config {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SamefoldError(f"The config {path} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"Line {mark.line + 1} of {path}" if mark else str(path)
        raise SamefoldError(
            f"{where} is not valid YAML: {getattr(error, 'problem', error)}. Indent with spaces, "
            "put a space after each key's colon, and quote text that holds : , # [ or {."
        ) from None
    if not isinstance(root, yaml.MappingNode):
        raise SamefoldError(f"The config {path} has no keys. It needs name, data and targets.")
    dotted = [(key, value) for key, value in root.value if "." in str(key.value)]
    root.value = [pair for pair in root.value if pair not in dotted]
    _refuse_repeats(root, path)
    values: dict[str, Any] = {}
    for key, node in dotted:
        values[key.value] = combined(
            values.get(key.value), yaml.SafeLoader("").construct_object(node, True)
        )
    names = [key.value for key, _ in dotted]
    return {name: value for name, value in values.items() if names.count(name) > 1}


def _refuse_repeats(node: yaml.Node, path: Path) -> None:
    """YAML keeps the last of two equal keys without a word."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeats(item, path)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if name in lines:
                raise SamefoldError(
                    f"{name}: this key is on lines {lines[name]} and {line} of {path}. "
                    "Put both values under one."
                )
            lines[name] = line
            _refuse_repeats(value, path)
