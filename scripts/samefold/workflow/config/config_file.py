"""Reading a config file as it was written, where YAML's own rules would change or lose a value."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from samefold.core.errors import SamefoldError
from samefold.core.findings import combined
from samefold.workflow.config.schema import Node, schema

_TAG = "tag:yaml.org,2002:"
_TYPES = {"int": {"integer", "number"}, "float": {"number"}, "bool": {"boolean"}, "null": {"null"}}
"""The schema's types that admit each of YAML's."""


def read_config(path: Path) -> dict[str, Any]:
    """A name such as `027` stays as it was typed, and a repeated dotted key has all its values."""
    root = _composed(path, "config", "name, data and targets")
    config: dict[str, Any] = {}
    _refuse_repeats(root, path, top=True)
    (loader := yaml.SafeLoader("")).flatten_mapping(root)
    for key, node in root.value:
        name = str(key.value)
        if node.tag != f"{_TAG}null":
            _keep_as_typed(node, reduce(_within, name.split("."), schema()))
        value = loader.construct_object(node, deep=True)
        config[name] = combined(config.get(name), value) if "." in name else value
    return config


def read_as_text(path: Path, what: str, needs: str) -> dict[str, Any]:
    """Another YAML file of the user's, with every value as it was typed."""
    _refuse_repeats(root := _composed(path, what, needs), path)
    return yaml.BaseLoader("").construct_document(root)


def as_written(config: dict[str, Any], path: Path) -> dict[str, Any]:
    """Snakemake's `config`, with what it took from this file and nothing overrode read again."""

    def mended(given: Any, loaded: Any, written: Any) -> Any:
        if given == loaded:
            return written
        if not all(isinstance(value, Mapping) for value in (given, loaded, written)):
            return given
        return {key: mended(v, loaded.get(key), written.get(key)) for key, v in given.items()}

    written = read_config(path)
    return mended(config, yaml.safe_load(path.read_text(encoding="utf-8-sig")), written)


def _composed(path: Path, what: str, needs: str) -> yaml.MappingNode:
    try:
        root = yaml.compose(path.read_text(encoding="utf-8-sig"), Loader=yaml.SafeLoader)
    except OSError as error:
        raise SamefoldError(f"The {what} {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SamefoldError(f"The {what} {path} is not UTF-8 text. Save it as UTF-8.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"Line {mark.line + 1} of {path}" if mark else str(path)
        raise SamefoldError(
            f"{where} is not valid YAML: {getattr(error, 'problem', error)}. Indent with spaces, "
            "put a space after each key's colon, and quote text that holds : , # [ or {."
        ) from None
    if not isinstance(root, yaml.MappingNode):
        raise SamefoldError(f"The {what} {path} has no keys. It needs {needs}.")
    return root


def _within(node: Node, key: str) -> Node:
    return node.get("properties", {}).get(key) or node.get("additionalProperties") or {}


def _keep_as_typed(node: yaml.Node, allowed: Node) -> None:
    """Where the schema takes text, make text of what YAML would respell: it reads `027` as 23,
    `2019_01` as 201901, `1.10` as 1.1 and `no` as false."""
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            is_boolean = str(key.value).lower() in ("true", "false")
            if allowed.get("additionalProperties") and not is_boolean:
                _keep_as_typed(key, {"type": "string"})
            if value.tag != f"{_TAG}null":  # a key without a value is left out
                _keep_as_typed(value, _within(allowed, str(key.value)))
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _keep_as_typed(item, allowed.get("items", {}))
    elif (kind := node.tag.removeprefix(_TAG)) in _TYPES:
        types = allowed.get("type", [])
        if types == "array":  # a list of one, without its brackets
            return _keep_as_typed(node, allowed.get("items", {}))
        types = {types} if isinstance(types, str) else set(types)
        respelled = kind == "int" and node.value != str(yaml.safe_load(node.value))
        if "string" in types and (respelled or types.isdisjoint(_TYPES[kind])):
            node.tag = f"{_TAG}str"
        elif respelled and node.value.isdecimal():
            node.value = str(int(node.value))  # not octal


def _refuse_repeats(node: yaml.Node, path: Path, top: bool = False) -> None:
    """YAML keeps the last of two equal keys without a word."""
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _refuse_repeats(item, path)
    elif isinstance(node, yaml.MappingNode):
        lines: dict[str, int] = {}
        for key, value in node.value:
            name, line = str(key.value), key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise SamefoldError(f"Line {line} of {path} has a key in brackets. Quote it.")
            if name in lines and not (top and "." in name):
                raise SamefoldError(
                    f"{name}: this key is on lines {lines[name]} and {line} of {path}. "
                    "Put both values under one."
                )
            lines[name] = line
            _refuse_repeats(value, path)
