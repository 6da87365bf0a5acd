"""Deciding which jobs to run by their identities, in place of Snakemake's dates and metadata.

Those are kept outside the results folder, or lost in a copy. Snakemake has no interface for
another test, so this wraps `DAG.update_needrun`. tests/workflow/test_internals.py lists the names
that it relies on.
"""

import json
import logging
import re
import shlex
from dataclasses import dataclass, replace
from functools import wraps
from pathlib import Path
from typing import Any
from unittest.mock import patch

from snakemake.dag import DAG

from samefold.core.folder import Folder
from samefold.workflow.identity import identity, stamped
from samefold.workflow.job import Job

WHY = "its data, settings or code are not those that its outputs were made from"

_today: dict[str, str | None] = {}
"""The identity that each file should have. None until a checkpoint has told its job's inputs."""
_pending: set[str] = set()
"""Files that were once found outdated. A job that is running has to stay in the plan."""


@dataclass(frozen=True, repr=False)
class Command:
    """A rule's `params.job`. As text it is the command, made when the identities are known."""

    start: str
    job: Job

    def __repr__(self) -> str:
        expected = [_today.get(source) for source in self.job.sources]
        job = replace(self.job, expected=expected if all(expected) else [])
        return f"{self.start} <<< {shlex.quote(json.dumps(vars(job), ensure_ascii=False))}"


def shorten_errors(record: logging.LogRecord) -> bool:
    """Snakemake quotes a failed command twice, and its JSON would bury the job's own error."""
    if record.levelno >= logging.WARNING:
        for field in ("msg", "shellcmd"):
            if isinstance(text := getattr(record, field, None), str):
                setattr(record, field, re.sub(r"<<< '\{.*\}'", "<<< …", text))
    return True


def rerun_by_identity() -> None:
    if hasattr(original := DAG.update_needrun, "__wrapped__"):
        return

    @wraps(original)
    async def update_needrun(dag: Any, *args: Any, **options: Any) -> None:
        forced: set[str] = set()
        unsettled = [
            [job for job in level if not _is_settled(dag, job, forced)]
            for level in dag.toposorted()
        ]
        # Snakemake sees only those. Its `bfs` would spare a job its checks for being downstream
        # of one that runs, even by way of a settled one.
        with patch.multiple(dag, toposorted=lambda: unsettled, bfs=lambda *_: ()):
            await original(dag, *args, **options)

    DAG.update_needrun = update_needrun


def _is_settled(dag: Any, node: Any, forced: set[str]) -> bool:
    """Whether a job's outputs are today's. Call it for a job's sources before the job.

    An outdated job is given a reason to run. Whether to remake a missing file is for Snakemake.
    """
    if not isinstance(command := node.params.get("job"), Command):
        return False
    job, reason = command.job, dag.reason(node)
    sources = [_today.get(source) for source in job.sources]
    known = all(sources) and not any(file.flags.get("checkpoint_target") for file in node.input)
    today = identity(job.recipe, sources) if known else None
    _today.update(dict.fromkeys(job.outputs, today))
    if dag.finished(node):
        return False
    asked = node.rule in dag.forcerules or not dag.forcefiles.isdisjoint(node.output)
    if asked or not forced.isdisjoint(job.sources):
        forced.update(job.outputs)
        return False
    stored = [path for path in map(Path, job.outputs) if path.exists()]
    complete = len(stored) == len(job.outputs) and _pending.isdisjoint(job.outputs)
    if not known:  # Snakemake asks again when it has read the checkpoint, which may have to run
        waits = any(map(dag.reason, dag.dependencies[node])) or not _pending.isdisjoint(node.input)
        if complete and not waits:
            return True
        reason.params_changed = WHY
        return False
    fleeting = any(file.flags.get("temp") for file in node.output)  # made whenever it is asked for
    if fleeting or any(stamped(Folder(Path(job.folder)), path) != today for path in stored):
        reason.params_changed = WHY
    elif complete:
        reason.clear()
        return True
    _pending.update(job.outputs)
    return False
