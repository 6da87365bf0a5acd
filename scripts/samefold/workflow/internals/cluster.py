"""Taking a study's jobs from Snakemake's scheduler, to submit them in bundles.

Snakemake's groups would not do for bundles. A group asks for the sum of its jobs' resources, loses
all their outputs if one fails, and starts Snakemake again on the node. So our jobs go to a
`Dispatcher`, and the executor only submits its bundles, asks after them and cancels them.

tests/workflow/test_cluster.py and tests/platform/test_slurm.py try all of this.
"""

import re
import shlex
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any

from snakemake.common.tbdstring import TBDString
from snakemake.deployment.conda import Conda
from snakemake.exceptions import WorkflowError
from snakemake.jobs import Job
from snakemake.rules import Rule
from snakemake.scheduling.job_scheduler import JobScheduler
from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

from samefold.workflow.cluster.dispatch import Bundle, Dispatcher, Unit, summary
from samefold.workflow.internals import LOGGER
from samefold.workflow.internals.executors import Submission, mend_executors, stuck
from samefold.workflow.recipe import Script
from samefold.workflow.resources import Needs

TICK_SECONDS = 1
_THREADS = [f"{name}_NUM_THREADS" for name in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")]

_studies: dict[str, Needs] = {}
"""By their results folders."""


def submit_in_bundles(needs: Needs) -> None:
    _studies[f"{needs.plan.folder.root}/"] = needs
    _link_schedulers()


def _study_of(job: Any) -> Needs | None:
    if job.is_group() or not _is_ours(job.rule):
        return None
    return next((needs for root, needs in _studies.items() if job.output[0].startswith(root)), None)


@cache
def _is_ours(rule: Any) -> bool:
    return any(isinstance(param, Script) for param in rule.params)


def _is_remote(job: Any) -> bool:
    """A model that learns nothing is not worth a place in the queue."""
    needs = _study_of(job)
    if not needs or job.rule.name in job.dag.workflow._localrules:
        return False
    return job.wildcards.get("model") not in needs.plan.checks


def _resources(job: Any) -> dict[str, Any]:
    """With the sizes of today's inputs. Snakemake repeats an amount in other units."""
    job._resources = None
    return {
        name: value
        for name, value in job.resources.items()
        if value is not None
        and not isinstance(value, TBDString)
        and name not in ("mem", "mem_mib", "disk", "disk_mib", "tmpdir")
    }


class Link:
    """Between Snakemake's scheduler, its executor and a `Dispatcher`."""

    def __init__(self, scheduler: Any) -> None:
        self.scheduler, self.workflow = scheduler, scheduler.workflow
        self.executor, self.dispatcher = scheduler._executor, Dispatcher(self)
        self._taken: set[Any] = set()
        self._begun: set[Any] = set()
        self._handed: set[Any] = set()
        """Snakemake takes these for running, and waits for their outcomes."""
        self._outcomes: dict[Any, bool] = {}
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._dispatch, daemon=True)
        self._limiter, scheduler.job_rate_limiter = scheduler.job_rate_limiter, None
        if self.workflow.dryrun:
            self._wrap(scheduler, "run", self._pretend)
            return
        self._wrap(scheduler, "run", self._run)
        self._wrap(scheduler, "job_selector", self._select)
        self._wrap(self.executor, "format_job_exec", self._command_of_bundle)
        self._wrap(self.executor, "report_job_submission", self._submitted)
        self._wrap(self.executor, "report_job_success", self._succeeded)
        self._wrap(self.executor, "report_job_error", self._failed)
        self._wrap(self.executor, "shutdown", self._close)
        self._wrap(self.executor, "cancel", self._close)
        settings = self.workflow.executor_settings
        self.asks_scheduler = bool(getattr(settings, "status_cmd", True))
        self._can_cancel = bool(getattr(settings, "cancel_cmd", True))
        if hasattr(settings, "submit_cmd"):  # cluster-generic drops what it prints there
            settings.submit_cmd = f"exec 2>> {{log}}; {settings.submit_cmd}"
        self._thread.start()

    @staticmethod
    def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
        method = getattr(owner, name)
        setattr(owner, name, lambda *given, **named: wrapper(method, *given, **named))

    # What the dispatcher asks

    def due_units(self) -> list[Unit]:
        """None while anything else of ours is under way, since that may add to them."""
        dag = self.workflow.dag
        with self.scheduler._lock:
            jobs = [job for job in {*self.scheduler.running, *dag.ready_jobs} if _study_of(job)]
            if not all(_is_remote(job) and job not in self._taken for job in jobs):
                return []
            return [self._unit(job) for job in sorted(jobs, key=lambda j: (-j.priority, j.jobid))]

    def _unit(self, first: Any) -> Unit:
        dag, jobs = self.workflow.dag, [first]
        jobs += [
            job
            for job in dag.depending[first]
            if dag.needrun(job)
            and _is_remote(job)
            and job.wildcards_dict == first.wildcards_dict
            and dag._n_until_ready[job] == 1
        ]
        self._taken.update(jobs)
        needs = _study_of(first)
        assert needs
        return Unit(jobs, needs, [_resources(job) for job in jobs])

    def admits(self, bundle: Bundle, live: list[Bundle]) -> bool:
        """By the profile's `jobs`, `resources` and `max-jobs-per-timespan`."""
        if self._is_ending or (self._limiter and not self._limiter.get_free_jobs()):
            return False
        return not live or all(
            sum(one.resources.get(name, 0) for one in [bundle, *live]) <= limit
            for name, limit in self.scheduler.global_resources.items()
            if not self.workflow.resource_scopes.is_local(name)
        )

    def command(self, job: Any) -> str:
        """With what Snakemake's shell would put around it. As there, old outputs go first."""
        self.workflow.async_run(job.remove_existing_output())
        job.reset_params_and_resources()
        threads = [f"{name}={job.threads}" for name in (*_THREADS, "VECLIB_MAXIMUM_THREADS")]
        text = f"export {' '.join(threads)}; {job.shellcmd}"
        if (needs := _study_of(job)) and needs.plan.conda:
            conda = Conda(prefix_path=self.workflow.conda_base_path)
            return str(conda.shellcmd(job.conda_env.address, f"unset PYTHONPATH; {text}"))
        return text

    def submit(self, bundle: Bundle) -> None:
        if self._limiter:
            self._limiter.register_jobs(1)
        self.executor.run_job(Submission(bundle, self.workflow))

    def cancel(self, bundle: Bundle) -> None:
        """If this fails, the job still ends by itself when it misses its journal."""
        if self._can_cancel:
            with suppress(OSError, WorkflowError):
                self.executor.cancel_jobs([SubmittedJobInfo(None, bundle.external)])

    def retries(self, job: Any) -> int:
        return int(job.restart_times)

    def begin(self, job: Any) -> None:
        if job not in self._begun:
            self._begun.add(job)
            job.log_info()

    def finish(self, job: Any) -> None:
        self._outcomes.setdefault(job, True)

    def fail(self, jobs: list[Any], reason: str, logs: list[str]) -> None:
        """For good. The reason is told once."""
        if jobs := [job for job in jobs if job not in self._outcomes]:
            self.begin(jobs[0])
            for job in jobs:
                job.attempt = job.restart_times + 1
            jobs[0].log_error(reason, aux_logs=logs)
            self._outcomes |= dict.fromkeys(jobs, False)

    def end_run(self) -> None:
        self.scheduler._errors, self.scheduler.keepgoing = True, False

    def tell(self, text: str) -> None:
        LOGGER.warning(text, extra={"is_news": True})

    # What Snakemake's scheduler calls

    def _select(self, select: Callable[..., Any], ready: set[Any]) -> set[Any]:
        """Its limits are for bundles. What runs here is held to `local-cores`, which it ignores."""
        ours = {job for job in ready if _study_of(job)}
        remote = set(filter(_is_remote, ours))
        free = self.workflow.resource_settings.local_cores - len(
            [job for job in self.scheduler.running if _study_of(job) and not _is_remote(job)]
        )
        chosen = {*remote, *sorted(ours - remote, key=lambda job: -job.priority)[: max(0, free)]}
        for job in chosen:
            job._scheduler_resources = {}
        return chosen.union(select(ready - ours) if ready - ours else ())

    def _run(self, run: Callable[..., None], jobs: list[Any], executor: Any = None) -> None:
        self._handed.update(filter(_is_remote, jobs))
        run([job for job in jobs if not _is_remote(job)], executor)

    def _pretend(self, run: Callable[..., None], jobs: list[Any], executor: Any = None) -> None:
        """A dry run takes all jobs that are ready, round by round. It lists bundles as groups."""
        if bundles := self.dispatcher.pack(self.due_units()):
            self.tell(f"A run would submit {summary(bundles)}.")
        for bundle in bundles:
            Submission(bundle, self.workflow).log_info()
            self._outcomes |= dict.fromkeys(bundle.jobs, True)
        early = set(filter(_is_remote, jobs)) - self._taken
        self.scheduler.running -= early
        self.workflow.dag._running -= early
        self.workflow.dag._ready_jobs |= early
        self._run(run, [job for job in jobs if job not in early], executor)
        self._report()
        self.scheduler._open_jobs.release()

    @property
    def _is_ending(self) -> bool:
        scheduler = self.scheduler
        return bool(scheduler._user_kill or (scheduler._errors and not scheduler.keepgoing))

    def _dispatch(self) -> None:
        try:
            while not self._over.wait(TICK_SECONDS):
                if self.scheduler._user_kill:  # Snakemake would wait for its jobs, maybe for days
                    self.dispatcher.stop()
                self._hear_of_stuck_jobs()
                self.dispatcher.step()
                self._report()
                if self._is_ending and not self.dispatcher.live:
                    with self.scheduler._lock:
                        self.scheduler.running -= self._handed
                        self._handed.clear()
                    self.scheduler._open_jobs.release()
        except Exception as error:
            self.scheduler.executor_error_callback(error)

    def _report(self) -> None:
        for job in self._handed & self._outcomes.keys():
            self._handed.remove(job)
            scheduler = self.scheduler
            (scheduler.finish_callback if self._outcomes[job] else scheduler.error_callback)(job)

    def _hear_of_stuck_jobs(self) -> None:
        for bundle in self.dispatcher.live:
            if reason := stuck.get(str(bundle.external)):
                bundle.refusal = f"SLURM will never start it, for the reason {reason}."

    def _close(self, close: Callable[[], None]) -> None:
        self._over.set()
        self._thread.join()
        self.dispatcher.stop()
        with self.executor.lock:
            active = self.executor.active_jobs
            active[:] = [info for info in active if not isinstance(info.job, Submission)]
        close()

    # What the executor calls

    def _command_of_bundle(self, command: Callable[[Any], str], job: Any) -> str:
        if not isinstance(job, Submission):
            return command(job)
        exports = [f"export {k}={shlex.quote(v)}" for k, v in self.executor.envvars().items()]
        parts = [*exports, job.bundle.command, self.executor.get_job_exec_suffix(job)]
        return " && ".join(filter(None, parts))

    def _submitted(self, report: Callable[..., None], info: Any, register_job: bool = True) -> None:
        """To register a bundle would mark its outputs as incomplete, also when they are done."""
        if isinstance(info.job, Submission):
            bundle, register_job = info.job.bundle, False
            bundle.external = re.sub(r"Job <(\d+)>.*", r"\1", info.external_jobid or "")  # LSF's
            bundle.output = (info.aux or {}).get("slurm_logfile", bundle.output)
        report(info, register_job)

    def _succeeded(self, report: Callable[[Any], None], info: Any) -> None:
        """Only the journal says what is done, and a file system may be slow to show it."""
        if not isinstance(info.job, Submission):
            return report(info)
        wait = self.workflow.execution_settings.latency_wait
        info.job.bundle.verdict = "The scheduler says that it is over.", time.monotonic() + wait
        return None

    def _failed(self, report: Callable[..., None], info: Any, msg: str = "", **more: Any) -> None:
        if not isinstance(info.job, Submission):
            return report(info, msg, **more)
        bundle = info.job.bundle
        words = re.split(r" Detailed failure| Reasons?:|\n +sbatch call:", msg)[0].strip()
        if bundle.external is None:
            bundle.refusal = f"{words}\n{bundle.printed}".strip()
        else:
            bundle.verdict = words, time.monotonic()
        return None


@cache
def _link_schedulers() -> None:
    start, group, is_local = JobScheduler.__init__, Rule.expand_group, Job.is_local.fget

    @wraps(start)
    def start_linked(scheduler: Any, *given: Any) -> None:
        start(scheduler, *given)
        if not scheduler.touch:
            Link(scheduler)

    JobScheduler.__init__ = start_linked
    Job.is_local = property(lambda j: not _is_remote(j) if _study_of(j) else is_local(j))
    # The first profiles put a search and its fit in a group.
    Rule.expand_group = lambda rule, wildcards: None if _is_ours(rule) else group(rule, wildcards)
    mend_executors()
