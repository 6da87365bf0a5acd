"""From a rule's script, files and `params` to its job's recipe, and to the command that runs it."""

import json
import secrets
import shlex
import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from samefold.core.location import WORKFLOW
from samefold.report.figures.catalogue import DRAWN_BY
from samefold.workflow import preload
from samefold.workflow.digests.libraries import environment_text, of_job
from samefold.workflow.identity import digest
from samefold.workflow.job import Job
from samefold.workflow.plan import Plan

_LOCATIONS = ("path", "root", "matrix")
"""Settings that say where a file is. Its content counts, so that a study can be moved."""

LAUNCH = secrets.token_hex(12)
"""Tells what this run's jobs have left for each other from what a folder came with."""

today: dict[str, str | None] = {}
"""The identity that each file should have. None until a checkpoint has told its job's inputs."""


@dataclass(frozen=True)
class Script:
    """A file in scripts/, whose `main` takes its rule's inputs, outputs and other `params`."""

    file: str
    libraries: str = "tables"
    """Which fork server has imported what it needs."""

    @property
    def name(self) -> str:
        return Path(self.file).stem


@dataclass(frozen=True, repr=False)
class Command:
    """What a `Script` is for one job. Its text is made late, when the identities are known."""

    start: str
    job: Job

    def __repr__(self) -> str:
        expected = [today.get(source) for source in self.job.sources]
        job = vars(self.job) | {"expected": expected if all(expected) else []}
        text = json.dumps(job, ensure_ascii=False, default=_plain)
        return f"{self.start} <<< {shlex.quote(text)}"


def command(
    plan: Plan,
    script: Script,
    wildcards: Mapping[str, str],
    inputs: Mapping[str, Any],
    outputs: Mapping[str, Any],
    params: Mapping[str, Any],
) -> Command:
    """The input `after` is only waited for. All else is part of the job's identity."""
    inputs = {name: files for name, files in inputs.items() if name != "after"}
    root, code = str(plan.folder.root), _code(plan, script, wildcards)
    trust = [entry.model.import_path or name for name, entry in plan.study.models.items()]
    given = {"code": code, "folder": root, "trust": trust, "launch": LAUNCH}
    job = Job(
        folder=root,
        arguments={**inputs, **outputs, **params, **given},
        recipe=recipe(plan, script, wildcards, params),
        sources=_flat(inputs),
        outputs=_flat(outputs),
        code_folders=sorted({str(code.root) for code in plan.own_code.values() if code.root}),
        metrics=plan.study.metrics,
    )
    return Command(_start(plan, script, wildcards.get("model")), job)


def recipe(
    plan: Plan, script: Script, wildcards: Mapping[str, str], params: Mapping[str, Any]
) -> str:
    """A digest of all that a job depends on, except what other jobs make."""
    model, environment = wildcards.get("model"), ""
    if plan.conda:
        environment = environment_text(plan.environment(model, script.name) if model else "base")
    return digest([_code(plan, script, wildcards), environment, described(plan, params)])


def described(plan: Plan, setting: Any) -> str:
    """A `Path` is one of the user's files, and stands for its name and content. Such a file is no
    input of its rule, since Snakemake would take braces in its path for wildcards."""

    def parts(value: Any) -> Any:
        if isinstance(value, Path):
            return value.name, None if value in plan.made_data else plan.checksum(value)
        return {key: bool(v) if key in _LOCATIONS else v for key, v in vars(value).items()}

    return json.dumps(setting, default=parts)


def _code(plan: Plan, script: Script, wildcards: Mapping[str, str]) -> str:
    """Our own, and the versions of the libraries that it computes with."""
    if model := wildcards.get("model"):
        own = plan.code(script.name, model, wildcards.get("target"))
    else:
        drawn_by = DRAWN_BY[plan.figures[wildcards["figure"]]] if "figure" in wildcards else ""
        own = plan.fingerprint(script.name, drawn_by.split(":")[0])
    return digest([own, of_job(plan, script.name, model)])


def _start(plan: Plan, script: Script, model: str | None) -> str:
    """Unlike `script:`, this keeps the launcher's packages out of a conda environment."""
    words, libraries = ["python", "-s"] if plan.conda else [sys.executable], script.libraries
    if model in plan.networks:
        words, libraries = ["env", *map("=".join, preload.ALLOCATOR.items()), *words], "torch"
    elif model in plan.trained:
        libraries = "fits"
    start = shlex.join(words)
    if plan.preloads and not (model and plan.uses_gpu(model)):
        server = f'"${{{preload.FOLDER_VARIABLE}:-/dev/null}}/{libraries}"'
        start += f" {preload.CLIENT_OPTIONS} {shlex.quote(str(preload.CLIENT))} {server}"
    return f"{start} {shlex.quote(str(WORKFLOW / 'scripts' / script.file))}"


def _flat(named: Mapping[str, Any]) -> list[str]:
    return [f for files in named.values() for f in ([files] if isinstance(files, str) else files)]


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else asdict(value)
