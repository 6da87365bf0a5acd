"""All that touches Snakemake's private names. pyproject.toml pins its minor version for that.

Snakemake has no interface for these, so its own functions are wrapped:

- making a job's command from all of its rule's `params`;
- choosing jobs by their identities, in place of dates and metadata, which a copy loses;
- sparing a user's file that it would delete as an output.

tests/workflow/test_internals.py tries each of them. The files beside this one are for clusters.
"""

import logging
import re
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, wraps
from pathlib import Path
from typing import Any

from snakemake import api, io  # noqa: F401 (only after `api` can `dag` be imported)
from snakemake.dag import DAG
from snakemake.iocontainers import Wildcards
from snakemake.rules import Rule

from samefold.core.folder import Folder
from samefold.workflow.identity import identity, stamped
from samefold.workflow.job import Job
from samefold.workflow.ownership import remove
from samefold.workflow.plan import Plan
from samefold.workflow.recipe import Command, Script, command, recipe, today

WHY = "its data, settings or code are not those that its outputs were made from"
LOGGER = logging.getLogger("snakemake.logging")

_plans: dict[str, Plan] = {}
"""By their results folders. A workflow may use ours as a module more than once."""
_pending: set[str] = set()
"""Files that were once found outdated. A job that is running has to stay in the plan."""


@dataclass(frozen=True)
class Engine:
    """Snakemake's `workflow` object, as far as we ask anything of it."""

    workflow: Any

    def adopt(self, plan: Plan) -> None:
        """Run this study's rules in our way."""
        _plans[str(plan.folder.root)] = plan
        _make_commands()
        _guard_outputs()
        if self.is_launcher:
            _rerun_by_identity()
            LOGGER.addFilter(_shorten_errors)

    def submit_in_bundles(self, needs: Any) -> None:
        from samefold.workflow.internals.cluster import submit_in_bundles  # slow to import

        submit_in_bundles(needs)

    @property
    def works_here(self) -> bool:
        """For the time when the Snakefile is read. Only Snakemake's command knows its executor
        by then, and `is_local` is true whatever that is."""
        for frame, _ in traceback.walk_stack(None):
            if frame.f_code.co_name == "args_to_api":
                return frame.f_locals["executor_plugin"].common_settings.local_exec
        return self.workflow.nodes is None

    @property
    def is_launcher(self) -> bool:
        """A job of a workflow around ours may read the Snakefile again, on its node."""
        return self.workflow.is_main_process

    @property
    def is_local(self) -> bool:
        return self.workflow.local_exec

    @property
    def is_dry_run(self) -> bool:
        return self.workflow.output_settings.dryrun

    @property
    def uses_conda(self) -> bool:
        return any(m.name == "CONDA" for m in self.workflow.deployment_settings.deployment_method)

    @property
    def default_resources(self) -> dict[str, Any]:
        given = self.workflow.resource_settings.default_resources or {}
        return {name: value.raw for name, value in given.items()}

    @property
    def config_files(self) -> list[Path]:
        return list(map(Path, self.workflow.configfiles))

    @property
    def named_config_files(self) -> list[Path]:
        """Those of the command line."""
        return list(map(Path, self.workflow.overwrite_configfiles or []))

    @property
    def parallel(self) -> int:
        """This machine's cores, or a cluster's jobs."""
        return self.workflow.cores if self.is_local else self.workflow.nodes

    @property
    def was_killed(self) -> bool:
        return bool(self.workflow.scheduler and self.workflow.scheduler._user_kill)

    def due_jobs(self) -> dict[int, Any]:
        """By the numbers that the log gives them."""
        dag = self.workflow.dag
        return {dag.jobid(job): job for job in dag.needrun_jobs()}

    def makes(self, file: Path) -> bool:
        """Whether the run was asked for this file, be it up to date or not."""
        return any(str(file) in job.output for job in self.workflow.dag.jobs)

    def is_current(self) -> bool:
        """Whether the same command, given again, would find nothing to do."""
        dag, jobs = self.workflow.dag, filter(None, map(_job, self.workflow.dag.jobs))
        return not (dag.forcerules or dag.forcefiles) and all(
            today[file] and stamped(Folder(Path(job.folder)), Path(file)) == today[file]
            for job in jobs
            for file in job.outputs
        )

    def offer_gpus(self, places: int) -> None:
        """Unless the user has said how many there are."""
        if "gpu" not in self.workflow.global_resources:
            self.workflow.register_resource("gpu", places)
            self.workflow.scheduler.global_resources["gpu"] = places  # or jobs would only give back

    def lift_rate_limit(self) -> None:
        """Under one, every finished job leaves Snakemake a timer that wakes its scheduler each
        second for good. After 200 jobs that takes a third of a core."""
        self.workflow.scheduler.job_rate_limiter = None


def recipe_of(plan: Plan, rule: Any, **wildcards: str) -> str:
    """Of a job that need not be among the run's. `rule` is an attribute of `rules`."""
    given = Wildcards(fromdict=wildcards)
    params = {name: p(given) if callable(p) else p for name, p in rule.params.items()}
    return recipe(plan, params.pop("script"), wildcards, params)


def will_retry(job: Any) -> bool:
    return job.attempt <= job.restart_times


def is_opening_remark(record: logging.LogRecord) -> bool:
    """The one that comes between reading the Snakefile and the event that starts a run."""
    return (record.funcName, record.levelno) == ("execute_workflow", logging.INFO)


def remove_locks(folder: Path) -> None:
    """Those that a killed run of this study has left."""
    for outputs in Path(".snakemake/locks").glob("*.output.lock"):
        pair = [outputs, outputs.with_name(outputs.name.replace("output", "input"))]
        locked = (line for lock in pair if lock.exists() for line in lock.read_text().splitlines())
        if any(line.startswith(f"{folder}/") for line in locked):
            for lock in pair:
                lock.unlink(missing_ok=True)


def _shorten_errors(record: logging.LogRecord) -> bool:
    """Snakemake quotes a failed command twice, and its JSON would bury the job's own error."""
    if record.levelno >= logging.WARNING:
        for field in ("msg", "shellcmd"):
            if isinstance(text := getattr(record, field, None), str):
                setattr(record, field, re.sub(r"<<< '\{.*\}'", "<<< …", text))
    return True


def _plan_of(files: Iterable[str]) -> Plan | None:
    """The study whose results folder these are in."""
    return next((_plans[r] for f in files for r in _plans if f.startswith(f"{r}/")), None)


@cache
def _make_commands() -> None:
    """No `params` function is told the rule's other `params`, and `shell:` can only print them."""
    expand = Rule.expand_params

    @wraps(expand)
    def with_command(
        rule: Any, wildcards: Mapping[str, str], input: Any, output: Any, *more: Any, **options: Any
    ) -> Any:
        params, tracked = expand(rule, wildcards, input, output, *more, **options)
        for index, (name, script) in enumerate(list(params.items())):
            if isinstance(script, Script) and (plan := _plan_of(output)):
                settings = {key: value for key, value in params.items() if key != name}
                inputs, outputs = (dict(f._plainstrings().items()) for f in (input, output))
                params[index] = command(plan, script, wildcards, inputs, outputs, settings)
                params._set_name(name, index)
                tracked = []  # the job's identity has them
        return params, tracked

    Rule.expand_params = with_command


@cache
def _guard_outputs() -> None:
    """Snakemake deletes a job's outputs before it runs and after it fails, and checks their dates.

    In a results folder it is to delete only what is ours, and to leave the dates alone.
    """
    delete, check = io.remove, DAG.check_and_touch_output

    @wraps(delete)
    async def delete_ours(file: Any, **options: Any) -> None:
        if (plan := _plan_of([str(file)])) and plan.folder.is_stamped(Path(file)):
            remove(plan.folder, Path(file))
        else:
            await delete(file, **options)

    @wraps(check)
    async def check_without_dates(dag: Any, node: Any, **options: Any) -> None:
        dateless = {"no_touch": True, "check_output_mtime": False} if _job(node) else {}
        await check(dag, node, **options | dateless)

    io.remove, DAG.check_and_touch_output = delete_ours, check_without_dates


@cache
def _rerun_by_identity() -> None:
    update = DAG.update_needrun

    @wraps(update)
    async def update_needrun(dag: Any, *args: Any, **options: Any) -> None:
        forced: set[str] = set()
        levels = [list(level) for level in dag.toposorted()]
        due = {node for level in levels for node in level if _is_due(dag, node, forced)}
        for node in (node for level in reversed(levels) for node in level):
            if node in due or _is_missed(dag, node, due):
                due.add(node)
                _pending.update(file for file in node.output if today.get(file))
            elif not dag.finished(node):
                dag.reason(node).clear()
        # Snakemake sees only those. Its `bfs` would spare a job its checks for being downstream
        # of one that runs, even by way of a settled one.
        dag.toposorted = lambda: [[node for node in level if node in due] for level in levels]
        dag.bfs = lambda *_: ()
        try:
            await update(dag, *args, **options)
        finally:
            del dag.toposorted, dag.bfs

    DAG.update_needrun = update_needrun


def _job(node: Any) -> Job | None:
    return next((param.job for param in node.params if isinstance(param, Command)), None)


def _is_due(dag: Any, node: Any, forced: set[str]) -> bool:
    """Whether a job is forced, outdated or not ours to judge. Call it for a job's sources first.

    An outdated job is given a reason to run.
    """
    if not (job := _job(node)):
        return True
    sources = [today.get(source) for source in job.sources]
    known = all(sources) and not any(file.flags.get("checkpoint_target") for file in node.input)
    current = identity(job.recipe, sources) if known else None
    today.update(dict.fromkeys(job.outputs, current))
    if dag.finished(node):
        return False
    asked = node.rule in dag.forcerules or not dag.forcefiles.isdisjoint(node.output)
    if asked or not forced.isdisjoint(job.sources):
        forced.update(job.outputs)
        return True
    stored = [path for path in map(Path, job.outputs) if path.exists()]
    if not known:  # Snakemake asks again when it has read the checkpoint, which may have to run
        waits = any(map(dag.reason, dag.dependencies[node]))
        outdated = waits or not _pending.isdisjoint(node.input)
    else:
        outdated = (
            any(file.flags.get("temp") for file in node.output)  # made whenever it is asked for
            or (node.is_checkpoint and not stored)
            or any(stamped(Folder(Path(job.folder)), path) != current for path in stored)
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
