"""The JSON schema of a config, generated from `settings.Config`.

`make schema` writes it to config/schema.yaml, for editors and Snakemake's catalog.
"""

from functools import cache
from typing import Any

import msgspec
import yaml

from samefold.core.settings import Config

Node = dict[str, Any]


@cache
def schema() -> Node:
    generated = msgspec.json.schema(Config)
    return _plain({"$ref": generated["$ref"]}, generated["$defs"])


def _plain(node: Node, classes: Node) -> Node:
    """Without references or alternatives, whose errors would not name the key at fault."""
    node = dict(node)
    if "$ref" in node:
        node = classes[node.pop("$ref").split("/")[-1]] | {"additionalProperties": False} | node
        del node["title"]
        node.pop("description", None)
    if "anyOf" in node:
        return _merged([_plain(option, classes) for option in node.pop("anyOf")]) | node
    if "enum" in node:
        node["type"] = "string"
    for key in ("items", "additionalProperties"):
        if isinstance(node.get(key), dict):
            node[key] = _plain(node[key], classes)
    if "properties" in node:
        keys = {key: own for key, own in node["properties"].items() if not own.get("readOnly")}
        node["properties"] = {key: _plain(_given(own), classes) for key, own in keys.items()}
        node["required"] = [key for key in node.get("required", []) if key in keys]
    return node


def _given(node: Node) -> Node:
    """A key without a value counts as left out, so an error need not offer `null`."""
    node = {key: value for key, value in node.items() if value is not None}
    if "anyOf" not in node:
        return node
    return node | {"anyOf": [option for option in node["anyOf"] if option.get("type") != "null"]}


def _merged(options: list[Node]) -> Node:
    types = [option["type"] for option in options]
    merged = {key: value for option in options for key, value in option.items()}
    if "number" in types and "integer" in types:
        types.remove("integer")
    if "enum" in merged and len(types) > 1:
        merged |= {"if": {"type": "string"}, "then": {"enum": merged.pop("enum")}}
    return merged | {"type": types if len(types) > 1 else types[0]}


if __name__ == "__main__":
    print("# Generated from scripts/samefold/core/settings.py by `make schema`.")
    print(yaml.safe_dump(schema(), sort_keys=False, default_flow_style=None, width=100), end="")
