"""How a config's sections fit together, and the JSON schema that is generated from that.

`make schema` writes it to config/schema.yaml, for editors and Snakemake's catalog.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Annotated, Any, Literal, NotRequired, TypedDict, TypeVar

import msgspec
import yaml
from msgspec import Meta

from samefold.core import settings
from samefold.core.settings import Filled, Name, Names, Positive, Text

T = TypeVar("T")
Node = dict[str, Any]
Search = Annotated[
    dict, Meta(extra_json_schema={"properties": {"trials": {"type": "integer", "minimum": 0}}})
]
Custom = TypedDict(
    "Custom", {"class": Text, "params": NotRequired[dict], "space": NotRequired[dict]}
)


class Accept(TypedDict, total=False):
    """What a study goes on in spite of, by the kind of finding."""

    unreadable: list[Text]
    leak: list[Text]


@dataclass(frozen=True, kw_only=True)
class General:
    """The keys that belong to no section."""

    name: Name
    seed: Annotated[int, Meta(ge=0, le=2**32 - 1)] = 42
    device: Literal["auto", "cpu", "cuda"] = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    threads: Positive = 1
    preload: bool = True
    memory_mb: Positive = 16_000
    jobs_per_gpu: Positive = 1
    final_models: list[Text] = field(default_factory=list)
    chosen_model: Text | None = None


@dataclass(frozen=True, kw_only=True)
class TargetSection(settings.Target):
    unit: Text | None = None
    """It is only printed, and so no part of the target that a job is given."""


@dataclass(frozen=True, kw_only=True)
class DataSection(settings.Source, settings.Reading, settings.Selection):
    group: Text | Names | settings.Group | None = None  # type: ignore[assignment]


@dataclass(frozen=True, kw_only=True)
class SpectraSection(settings.Spectra, settings.Preparation):
    pass


@dataclass(frozen=True, kw_only=True)
class TuningSection(settings.Tuning, settings.Validation):
    pass


@dataclass(frozen=True, kw_only=True)
class Config(General):
    """A samefold study. config/README.md explains every key."""

    data: DataSection
    targets: Annotated[dict[Name, TargetSection], Filled]
    protocols: Annotated[dict[Name, settings.Protocol], Filled] | None = None
    spectra: SpectraSection | None = None
    accept: Accept | None = None
    preset: Literal["quick", "standard", "thorough"] | None = None
    models: Names | None = None
    add_models: Names | None = None
    custom_models: dict[Name, Custom] | None = None
    metrics: dict[Name, Text | settings.OwnMetric] | None = None
    tuning: TuningSection | None = None
    decision: settings.Deciding | None = None
    search: dict[str, Search | None] | None = None
    preprocess: list[settings.Block] | None = None
    statistics: settings.Statistics | None = None
    importance: bool | settings.Importance = False
    explain: bool | settings.Explain = False
    ablations: settings.Ablations | None = None
    learning_curve: bool | settings.LearningCurve = False
    subgroups: Names | None = None
    labels: dict[str, Text] | None = None
    figures: settings.Style | None = None
    manuscript: settings.Manuscript | None = None


def section(kind: type[T], values: Mapping[str, Any]) -> T:
    """Settings from those of a section's `values` that belong to them."""
    names = {key.name for key in fields(kind)}  # type: ignore[arg-type]
    return kind(**{key: value for key, value in values.items() if key in names})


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
        keys = {key: rule for key, rule in node["properties"].items() if not rule.get("readOnly")}
        node["properties"] = {key: _plain(_given(rule), classes) for key, rule in keys.items()}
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
    print("# Generated from the settings' classes by `make schema`.")
    print(yaml.safe_dump(schema(), sort_keys=False, default_flow_style=None, width=100), end="")
