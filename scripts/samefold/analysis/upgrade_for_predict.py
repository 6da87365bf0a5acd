"""The part of the upgrade that only `samefold predict` asks for: how a stored study read its rows,
and what its final models are made from."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from samefold.analysis.results import Results
from samefold.core.settings import FINAL, Reading
from samefold.core.storage import checksum
from samefold.data.form import Form


@dataclass(frozen=True, kw_only=True)
class StoredSources:
    """Of one target."""

    config: dict[str, Any]
    """For `recorded_study`."""
    reading: Reading
    forms: dict[str, Form] | None = None
    """How each feature was read. Earlier releases stored only `gaps_among_text`."""
    gaps_among_text: dict[str, list[Any]] = field(default_factory=dict)
    spectra_digest: str | None = None
    files: list[Path]
    """The table and the task, under work/."""
    data: list[str | None]
    """Their identities. Version 1 had none."""
    final: dict[str, str]
    """The identity of each model, if it can be told."""


def upgraded_sources(results: Results, target: str) -> StoredSources:
    provenance, folder = results.provenance, results.files
    config = provenance["config"] | {"preparation": asdict(results.study.preparation)}
    files = [folder.rows(bool(results.study.spectra)), folder.task(target)]
    if "identities" in provenance:
        identities = provenance["identities"][target]
    else:
        identities = {"data": [None, None], "final": _version_1_bases(config, target, files)}
    given = provenance | identities | {"config": config, "reading": config["reading"]}
    return msgspec.convert(given | {"files": files}, StoredSources)


def upgraded_basis(basis: Any) -> str | None:
    """From a final model's manifest. An ensemble of version 1 lists its members'."""
    if isinstance(basis, dict):
        return json.dumps({name: basis[name] for name in sorted(basis) if name != "ensemble"})
    return basis


def _version_1_bases(config: dict[str, Any], target: str, files: list[Path]) -> dict[str, str]:
    """What that version took each final model to be made from."""
    if not all(map(Path.is_file, files)):
        return {}
    data, bases, members = list(map(checksum, files)), {}, {}
    for name, entry in config["models"].items():
        if (family := entry["model"]["family"]) == "ensemble":
            continue
        unit = {"target": target, "protocol": FINAL, "model": name, "fold": 0}
        unit |= {"seed": config["seed"], "search": entry["search"], "custom": entry["custom"]}
        unit |= {"device": "", "threads": 0}
        unit["precision"] = config["precision"] if family == "network" else "auto"
        settings = [config["validation"], config["deciding"], *config["preprocess"]]
        text = json.dumps([entry["code"], *data, unit, entry["tuning"], *settings], sort_keys=True)
        bases[name] = hashlib.sha256(text.encode()).hexdigest()
        if entry["model"]["learns"]:
            members[name] = bases[name]
    return bases | {"ensemble": str(upgraded_basis(members))}
