"""The kinds of target, by the names that a config and stored files give them."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from samefold.targets.classification import Classes
from samefold.targets.kind import TargetKind
from samefold.targets.regression import Numbers

KINDS: dict[str, type[TargetKind]] = {kind.key: kind for kind in (Classes, Numbers)}


def kind_of(name: str, described: Mapping[str, Any]) -> TargetKind:
    """From a model's manifest or a stored target. A manifest of version 1 names no kind."""
    kind = KINDS[described.get("kind", Classes.key)]
    given = {field.name: described[field.name] for field in fields(kind) if field.name in described}
    if isinstance(given.get("positive"), str):  # provenance.json spells it
        given["positive"] = given["classes"].index(given["positive"])
    given["name"] = name
    return kind(**given)
