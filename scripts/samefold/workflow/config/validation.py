"""Checking a config against the schema, in words that say what would work."""

import datetime
import re
from collections.abc import Iterator, Mapping
from typing import Any

from jsonschema import Draft202012Validator, FormatChecker, ValidationError

from samefold.core.errors import SamefoldError, listed, suggestion
from samefold.models.space import parsed
from samefold.workflow.config.dotted import expanded
from samefold.workflow.config.schema import schema

_TYPES = {
    "object": "keys with values",
    "array": "a list, as in [a, b]",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "nothing",
}
_BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "more than",
    "exclusiveMaximum": "less than",
}


def validated(config: Mapping[str, Any]) -> dict[str, Any]:
    """A tidied copy of the config. Raises with every fault that the schema finds."""
    tidy = _tidied(expanded(config), schema())
    if isinstance(given := tidy.get("statistics"), dict) and given.get("test") == "corrected_t":
        raise SamefoldError(
            "statistics.test: corrected_t is no longer offered. Remove this key, and the jackknife "
            "test is used. benchmarks/check_statistics.py keeps the corrected t as a baseline."
        )
    validator = Draft202012Validator(schema(), format_checker=FormatChecker(["regex"]))
    errors = sorted(validator.iter_errors(tidy), key=lambda e: e.validator == "required")
    if faults := dict.fromkeys(fault for error in errors for fault in _explained(error)):
        raise SamefoldError("\n".join(faults))
    return tidy


def _tidied(value: Any, node: Any) -> Any:
    """Drop empty keys, and mend the types that YAML or `--config` got wrong."""
    if isinstance(value, datetime.date):
        return str(value)
    if not isinstance(node, dict) or "type" not in node:
        return value
    types = node["type"] if isinstance(node["type"], list) else [node["type"]]
    if isinstance(value, Mapping):
        known, other = node.get("properties", {}), node.get("additionalProperties")
        return {
            str(key): _tidied(item, known.get(key, other))
            for key, item in value.items()
            if item is not None or key not in known
        }
    if isinstance(value, list):
        return [_tidied(item, node.get("items")) for item in value]
    if types == ["array"] and isinstance(value, str | int | float):
        return [_tidied(value, node.get("items"))]  # a list of one, without its brackets
    if isinstance(value, str) and ("string" not in types or {*types} == {"boolean", "string"}):
        value = parsed(value)
    if isinstance(value, float) and value.is_integer() and types == ["integer"]:
        return int(value)
    if type(value) in (int, float) and "string" in types and not {"number", "integer"} & {*types}:
        return str(value)  # a column called 2024
    return value


def _explained(error: ValidationError) -> Iterator[str]:
    key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in error.absolute_path)[1:]
    inside, value = f"{key}." if key else "", error.instance
    rule: Any = error.validator_value
    node: Any = error.schema
    match error.validator:
        case "additionalProperties" if isinstance(value, dict):
            for name in [name for name in value if name not in node["properties"]]:
                yield f"{inside}{name}: unknown key. {suggestion(name, node['properties'])}"
        case "required" if isinstance(value, dict):
            yield from (
                f"{inside}{name}: this key is required." for name in rule if name not in value
            )
        case "type":
            kinds = " or ".join(
                _TYPES[kind] for kind in (rule if isinstance(rule, list) else [rule])
            )
            yield f"{key}: expected {kinds}; got {value!r}."
        case "enum":
            yield f"{key}: unknown value {value!r}. {suggestion(value, rule)}"
        case "pattern":
            yield f"{key}: {value!r} will not do. {node['description']}"
        case "format":
            cause = error.cause.msg if isinstance(error.cause, re.error) else error.cause
            yield f"{key}: {value} is not a regular expression: {cause}."
        case "minItems" | "minProperties":
            yield f"{key}: give at least {rule}."
        case "uniqueItems" if isinstance(value, list):
            yield f"{key}: {listed({str(v) for v in value if value.count(v) > 1})} is listed twice."
        case str(bound) if bound in _BOUNDS:
            yield f"{key}: expected {_BOUNDS[bound]} {rule}; got {value!r}."
        case _:
            yield f"{key}: {error.message}."
