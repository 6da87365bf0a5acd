"""All that a run was given. `samefold archive` takes it only as it was then."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from samefold.core.origin import source_digest
from samefold.core.storage import checksum
from samefold.models.checkpoints import weights_file
from samefold.workflow.config.validation import validated
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.plan import Plan


def given_to(
    settings: JobSettings, config: Mapping[str, Any], config_files: Sequence[Path]
) -> dict[str, Any]:
    """As records/inputs.json has it. `config` has what the command line overrode."""
    plan, configs = settings.plan, [*map(_spelled, config_files)]
    modules = {place: _spelled(file) for place, file in plan.code_files.items()}
    others = [
        *configs,
        *modules.values(),
        *map(_spelled, named_files(plan).values()),
    ]
    return {
        "config": yaml.safe_dump(validated(config), sort_keys=False, allow_unicode=True),
        "config_files": configs,
        "modules": modules,
        "files": plan.checksums | {name: checksum(Path(name)) for name in others},
        "spectra": spectra_digests(settings),
        "source": source_digest(),
    }


def named_files(plan: Plan) -> dict[tuple[str, ...], Path]:
    """Those that are no data, by the key that names each."""
    files: dict[tuple[str, ...], Path] = {}
    if plan.manuscript_text:
        files["manuscript", "text"] = plan.manuscript_text
    if name := plan.study.style.style_file:
        files["figures", "style_file"] = plan.own_files[name]
    for name, entry in plan.study.models.items():
        if entry.model.takes_gpu and (weights := entry.model.defaults.get("weights")):
            usual = entry.model.defaults["checkpoint"]
            files["search", name, "weights"] = weights_file(name, weights, usual)
    return files


def spectra_digests(settings: JobSettings) -> dict[str, str | None]:
    """Of each external set, and under no name of the study's own spectra."""
    plan = settings.plan
    sites = ["", *(name for name in plan.study.protocols if plan.kind(name).is_external)]
    return {site: settings.spectra_digest({"protocol": site or None}) for site in sites}


def _spelled(file: Path) -> str:
    """So that a copy of the project has its own files, and still finds those outside it."""
    full = file.absolute()
    return str(full.relative_to(Path.cwd()) if full.is_relative_to(Path.cwd()) else full)
