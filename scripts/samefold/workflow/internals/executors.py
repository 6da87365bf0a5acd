"""What Snakemake's executors need to take a bundle, and to tell of its end in good time."""

import asyncio
import shlex
from types import SimpleNamespace
from typing import Any

import snakemake_executor_plugin_slurm as slurm
from snakemake.iocontainers import ResourceList
from snakemake.jobs import GroupJob
from snakemake_interface_executor_plugins.executors.remote import RemoteExecutor

from samefold.workflow.cluster.dispatch import Bundle
from samefold.workflow.cluster.endings import NEVER_STARTS

STATUS_SECONDS = 20

stuck: dict[str, str] = {}
"""SLURM's jobs that will never start, with its reasons."""


class Submission(GroupJob):
    """A bundle as an executor takes it."""

    # In the place of its properties
    name = jobid = ""
    resources: Any = None

    def __init__(self, bundle: Bundle, workflow: Any) -> None:
        super().__init__("samefold", frozenset(bundle.jobs), workflow.global_resources)
        self.bundle, self.name, self.jobid = bundle, bundle.name[:150], bundle.number
        self.resources = ResourceList(fromdict=bundle.resources)
        self.rule = SimpleNamespace(name=self.name)  # SLURM's executor needs it to report a fault

    def format_wildcards(self, string: str, **variables: Any) -> Any:
        queue = self.resources.get("slurm_partition") or self.resources.get("partition")
        variables["queue"] = f"-q {shlex.quote(str(queue))}" if queue else ""
        variables["log"] = shlex.quote(str(self.bundle.output))
        return super().format_wildcards(string, **variables)


def mend_executors() -> None:
    RemoteExecutor.sleep = _sleep
    _mend_slurm()


async def _sleep(executor: Any) -> None:
    """SLURM's would come to ask every three minutes, and end a run no sooner."""
    least = executor.workflow.remote_execution_settings.seconds_between_status_checks
    seconds = min(executor.next_seconds_between_status_checks, max(least, STATUS_SECONDS))
    for _ in range(max(1, int(seconds))):
        await asyncio.sleep(1 if executor.wait else 0)


def _mend_slurm() -> None:
    query, gres = slurm.query_job_status, slurm.set_gres_string

    async def query_job_status(command: str, logger: Any) -> tuple[Any, Any]:
        """It would wait for good where there is no accounting, for a job that `sacct` omits since
        it could not start, and for one that is "CANCELLED by" someone."""
        run = command.split()[-1]
        states, seconds = await query(command, logger)
        if command.startswith("sacct"):
            queued, more = await query(slurm.query_job_status_squeue(run), logger)
            if queued is not None:
                states, seconds = queued | (states or {}), more
        if states and "PENDING" in states.values():
            reasons = (await query(f"squeue --noheader --format=%i|%r --name {run}", logger))[0]
            stuck.update({j: why for j, why in (reasons or {}).items() if NEVER_STARTS.search(why)})
        return states and {job: state.split(" ")[0] for job, state in states.items()}, seconds

    def set_gres_string(job: Any) -> str:
        """It refuses a type with a hyphen, which SLURM allows."""
        if isinstance(job, Submission) and (model := job.resources.get("gpu_model")):
            return f" --gpus={shlex.quote(str(model))}:{job.resources.gpu}"
        return str(gres(job))

    slurm.query_job_status, slurm.set_gres_string = query_job_status, set_gres_string
