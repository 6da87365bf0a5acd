"""Deciding which jobs to run by their identities, in place of Snakemake's dates and metadata.

Those are kept outside the results folder, or lost in a copy. Snakemake has no interface for
another test, so this wraps `DAG.update_needrun`. Nor has it one for sparing an output that it
would delete. tests/workflow/test_internals.py lists the names that this relies on.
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

from snakemake import io
from snakemake.dag import DAG

from samefold.core.folder import Folder
from samefold.workflow.identity import identity, stamped
from samefold.workflow.job import Job
from samefold.workflow.ownership import remove

WHY = "its data, settings or code are not those that its outputs were made from"

_today: dict[str, str | None] = {}
"""The identity that each file should have. None until a checkpoint has told its job's inputs."""
_pending: set[str] = set()
"""Files that were once found outdated. A job that is running has to stay in the plan."""
_folders: set[Folder] = set()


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


def guard_outputs(folder: Folder) -> None:
    """Snakemake deletes a job's outputs before it runs and after it fails, and checks their dates.

    In this folder it is to delete only what is ours, and to leave the dates alone.
    """
    _folders.add(folder)
    if hasattr(delete := io.remove, "__wrapped__"):
        return
    check = DAG.check_and_touch_output

    @wraps(delete)
    async def delete_ours(file: Any, **options: Any) -> None:
        if holder := next((one for one in _folders if one.is_stamped(Path(file))), None):
            remove(holder, Path(file))
        else:
            await delete(file, **options)

    @wraps(check)
    async def check_without_dates(dag: Any, node: Any, **options: Any) -> None:
        dateless = {"no_touch": True, "check_output_mtime": False} if _job(node) else {}
        await check(dag, node, **options | dateless)

    io.remove, DAG.check_and_touch_output = delete_ours, check_without_dates


def rerun_by_identity() -> None:
    if hasattr(original := DAG.update_needrun, "__wrapped__"):
        return

    @wraps(original)
    async def update_needrun(dag: Any, *args: Any, **options: Any) -> None:
        forced: set[str] = set()
        levels = [list(level) for level in dag.toposorted()]
        due = {node for level in levels for node in level if _is_due(dag, node, forced)}
        for node in (node for level in reversed(levels) for node in level):
            if node in due or _is_missed(dag, node, due):
                due.add(node)
                _pending.update(file for file in node.output if _today.get(file))
            elif not dag.finished(node):
                dag.reason(node).clear()
        unsettled = [[node for node in level if node in due] for level in levels]
        # Snakemake sees only those. Its `bfs` would spare a job its checks for being downstream
        # of one that runs, even by way of a settled one.
        with patch.multiple(dag, toposorted=lambda: unsettled, bfs=lambda *_: ()):
            await original(dag, *args, **options)

    DAG.update_needrun = update_needrun


def _job(node: Any) -> Job | None:
    return command.job if isinstance(command := node.params.get("job"), Command) else None


def _is_due(dag: Any, node: Any, forced: set[str]) -> bool:
    """Whether a job is forced, outdated or not ours to judge. Call it for a job's sources first.

    An outdated job is given a reason to run.
    """
    if not (job := _job(node)):
        return True
    sources = [_today.get(source) for source in job.sources]
    known = all(sources) and not any(file.flags.get("checkpoint_target") for file in node.input)
    today = identity(job.recipe, sources) if known else None
    _today.update(dict.fromkeys(job.outputs, today))
    if dag.finished(node):
        return False
    asked = node.rule in dag.forcerules or not dag.forcefiles.isdisjoint(node.output)
    if asked or not forced.isdisjoint(job.sources):
        forced.update(job.outputs)
        return True
    stored = [path for path in map(Path, job.outputs) if path.exists()]
    if not known:  # Snakemake asks again when it has read the checkpoint, which may have to run
        outdated = any(map(dag.reason, dag.dependencies[node])) or not _pending.isdisjoint(
            node.input
        )
    else:
        outdated = (
            any(file.flags.get("temp") for file in node.output)  # made whenever it is asked for
            or (node.is_checkpoint and not stored)
            or any(stamped(Folder(Path(job.folder)), path) != today for path in stored)
        )
    if outdated:
        dag.reason(node).params_changed = WHY
    return outdated or not _pending.isdisjoint(job.outputs)


def _is_missed(dag: Any, node: Any, due: set[Any]) -> bool:
    """Whether an output is gone that was asked for, or that a job in `due` needs.

    Any other may stay away. Snakemake would make it again whenever one of its inputs is made.
    """
    needed = [
        file for other, files in dag.depending[node].items() if other in due for file in files
    ]
    needed += node.output if node in dag.targetjobs else []
    return not dag.finished(node) and not all(Path(file).exists() for file in needed)
