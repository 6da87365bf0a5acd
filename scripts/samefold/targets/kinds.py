"""The kinds of target, by the names that a config and stored files give them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from samefold.targets.classification import Classes
from samefold.targets.kind import TargetKind
from samefold.targets.regression import Numbers

KINDS: dict[str, type[TargetKind]] = {kind.key: kind for kind in (Classes, Numbers)}


def kind_named(described: Mapping[str, Any]) -> type[TargetKind]:
    """Version 1 named no kind, since it had only classes."""
    return KINDS[described.get("kind", Classes.key)]


def kind_of(name: str, described: Mapping[str, Any]) -> TargetKind:
    kind = kind_named(described)
    own = {field.name: described[field.name] for field in fields(kind) if field.name in described}
    own.pop("name", None)
    if isinstance(own.get("positive"), str):  # provenance.json spells it
        own["positive"] = own["classes"].index(own["positive"])
    return kind(name=name, **own)
