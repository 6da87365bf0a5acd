"""`samefold run`: Snakemake, with its log in a file and the study's own news on the terminal."""

import io
import logging
import os
import re
import signal
import sys
import time
from contextlib import ExitStack, redirect_stderr, suppress
from pathlib import Path
from typing import Any, NoReturn

from snakemake.cli import args_to_api, parse_args
from snakemake.exceptions import InputFunctionException, LockException, MissingRuleException
from snakemake.settings.enums import Quietness
from snakemake_interface_logger_plugins.common import LogEvent

from samefold.core.location import WORKFLOW
from samefold.core.phrases import counted
from samefold.core.printing import duration
from samefold.workflow.commands.screen import Screen
from samefold.workflow.commands.time_left import TimeLeft, Work
from samefold.workflow.config.config_file import read_config
from samefold.workflow.internals import LOGGER, is_opening_remark, will_retry
from samefold.workflow.job import notes_of
from samefold.workflow.launch import Launch
from samefold.workflow.ownership import left_alone
from samefold.workflow.settled import Witness

MOST_FAILURES, MOST_WARNINGS = 3, 5
KEPT = "finished jobs and trials are kept."
UP_TO_DATE = "Everything is up to date."
_PLAIN = re.compile(r"( (-c ?|--cores[ =])\w+| (all|audit|folds|tables|figures))*")
"""The options with which a run that has nothing to do has no effect."""


def run(config: Path, options: list[str], verbose: bool, witness: Witness) -> int:
    """Returns the exit status."""
    read_config(config)
    if not verbose and (verbose := "--verbose" in options):
        options.remove("--verbose")  # a second one is Snakemake's own
    words = _command(config, options)
    try:
        with redirect_stderr(said := io.StringIO()):  # it names the profiles that it reads
            parser, arguments = parse_args(words)
    except SystemExit as exit:  # after --help, or after its whole usage and then the fault
        print(*said.getvalue().splitlines()[-1:], file=sys.stderr)
        return int(exit.code or 0)
    except Exception as error:
        sys.exit(f"Error: {error}")
    LOGGER.propagate = False
    if arguments.dryrun or arguments.touch:
        return 0 if args_to_api(arguments, parser) else 1

    quiet = not {Quietness.PROGRESS, Quietness.ALL}.isdisjoint(arguments.quiet or ())
    arguments.quiet = None  # or Snakemake would not tell when a job ends
    with ExitStack() as stack:
        watcher = _Watcher(stack, verbose, quiet)
        LOGGER.addFilter(watcher)
        signal.signal(signal.SIGINT, watcher.interrupt)
        succeeded = False
        with suppress(KeyboardInterrupt):
            succeeded = args_to_api(arguments, parser)
        if watcher.following:
            watcher.following.conclude(succeeded, watcher.interrupted)
            if succeeded and not verbose and _PLAIN.fullmatch(" ".join(["", *options])):
                watcher.following.settle(witness)
        elif watcher.interrupted:
            raise KeyboardInterrupt
    return 0 if succeeded else 128 + signal.SIGINT if watcher.interrupted else 1


def _command(config: Path, options: list[str]) -> list[str]:
    # --snakefile comes between, or --configfile would take a stage's name for a second file.
    command = ["--configfile", str(config.resolve()), "--snakefile", str(WORKFLOW / "Snakefile")]
    if "--profile" in options[:-1]:
        at = options.index("--profile") + 1
        name = options[at].removeprefix("profiles/")
        if name in ("slurm", "generic") and not Path(options[at]).is_dir():
            profile = Path("profiles", name)
            options[at] = str(profile if profile.is_dir() else WORKFLOW / profile)
    elif not any(re.match(r"-[cje]|--(cores|jobs|executor|profile)", word) for word in options):
        command += ["--cores", "all"] * ("SNAKEMAKE_PROFILE" not in os.environ)
    return [*command, *options]


class _Watcher(logging.Filter):
    """Follows Snakemake's log events. It takes the terminal only when Snakemake sets out to run
    jobs, so options such as --dag and --unlock print what they always do."""

    def __init__(self, stack: ExitStack, verbose: bool, quiet: bool) -> None:
        super().__init__()
        self.stack, self.verbose, self.quiet = stack, verbose, quiet
        self.interrupted = False
        self.following: _Run | None = None

    def filter(self, record: Any) -> bool:
        event, launch = getattr(record, "event", None), Launch.current
        if event == LogEvent.WORKFLOW_STARTED and launch:
            self.following = _Run(launch, self.verbose, self.quiet)
            self.stack.enter_context(self.following.screen)
        if self.following and not self.interrupted:
            self.following.handle(event, record)
        return not is_opening_remark(record)

    def interrupt(self, *_: object) -> NoReturn:
        """Ctrl-C reaches the jobs too, and their ending is no failure."""
        self.interrupted = True
        raise KeyboardInterrupt


class _Run:
    """What to tell of one run."""

    def __init__(self, launch: Launch, verbose: bool, quiet: bool) -> None:
        self.launch, self.started = launch, time.time()
        self.here = Path.cwd()  # Snakemake leaves a --directory before the run is concluded
        self.log = self.here / launch.folder.log("snakemake")
        self.left = TimeLeft()
        self.screen = Screen(self.log, None if quiet else self.left.progress, echo=verbose)
        self.jobs: dict[int, Any] = {}
        self.planned = self.stopped = False
        self.failures: list[str] = []
        self.warnings: set[str] = set()
        self.audit = self.fault = ""
        self.screen.remark(launch.news.title)

    def handle(self, event: LogEvent | None, record: Any) -> None:
        match event:
            case LogEvent.JOB_INFO:
                if not self.planned or record.jobid not in self.jobs:
                    self._read_plan()
                self.left.start(record.jobid)
            case LogEvent.JOB_FINISHED:
                self._finished(record.job_id)
            case LogEvent.JOB_ERROR:
                self._failed(record.jobid, record.log, record.rule_msg)
            case None if hasattr(record, "is_news"):
                self.screen.remark(record.getMessage())
            case LogEvent.ERROR:
                self.fault = self.fault or _explained(sys.exception() or record.getMessage())

    def conclude(self, succeeded: bool, interrupted: bool) -> None:
        screen, news = self.screen, self.launch.news
        screen.end_progress()
        if (more := len(self.warnings) - MOST_WARNINGS) > 0:
            screen.remark(f"Snakemake's log has {counted(more, 'more warning')}: {self.log}")
        if succeeded:
            self.launch.finish()
            self._show_audit()
            took = f"Ran {counted(self.left.done, 'job')} in {duration(time.time() - self.started)}"
            screen.remark(f"{took}." if self.jobs else UP_TO_DATE)
            screen.tell(news.outcome())
        elif interrupted or self.launch.engine.was_killed:
            screen.remark(f"Stopped. To go on, run the same command again; {KEPT}")
        elif self.stopped:
            screen.remark(f"The whole audit is in {news.folder.audit_text}")
            if news.folder.provenance.is_file():
                screen.remark("The tables, figures and drafts beside it are an earlier run's.")
        elif self.failures:
            screen.remark(
                f"{counted(len(self.failures), 'job')} failed. Put that right and run again; {KEPT}"
            )
        else:
            screen.remark(f"Error: {self.fault}\n  Log: {self.log}")
        for line in news.of_users_files():
            screen.tell(line)

    def settle(self, witness: Witness) -> None:
        """Leave what the same command would say next."""
        launch, news = self.launch, self.launch.news
        if launch.engine.is_local and not launch.plan.conda:
            said = [(2, news.title.splitlines()[0]), (1, self.audit), (2, UP_TO_DATE)]
            said += [(1, text) for text in (news.outcome(), *left_alone(news.folder))]
            witness.keep(launch.folder, launch.engine.is_current, [s for s in said if s[1]])

    def _read_plan(self) -> None:
        """As the first job starts, and again when the folds' sizes or more jobs are known."""
        jobs, plan = self.launch.engine.due_jobs(), self.launch.plan
        self.jobs, self.planned = self.jobs | jobs, True
        self.left.plan(
            {
                n: Work.of(j.name, j.wildcards_dict, plan, j.name == "list_folds")
                for n, j in jobs.items()
            }
        )
        if not any(job.name in ("audit_data", "require_answers") for job in jobs.values()):
            self._show_audit()

    def _show_audit(self) -> None:
        """Also one from an earlier run, since its findings still hold."""
        text = self.launch.folder.audit_text
        if not self.audit and self.launch.engine.makes(text) and (self.here / text).is_file():
            self.audit = "\n" + (self.here / text).read_text(encoding="utf-8")
            self.screen.tell(self.audit)

    def _finished(self, number: int) -> None:
        self.left.finish(number)
        job, estimate = self.jobs[number], self.launch.folder.estimate
        self.planned &= not (job.is_checkpoint or job.name == "collect_splits")
        for warning in (w for log in job.log for w in notes_of(Path(log), "WARNING", self.started)):
            if warning not in self.warnings and len(self.warnings) < MOST_WARNINGS:
                self.screen.remark(f"Warning: {warning}")
            self.warnings.add(warning)
        if job.name == "require_answers":  # if it fails, it tells the findings that matter
            self._show_audit()
        if str(estimate) in job.output:  # which is about to be deleted
            self.screen.tell(estimate.read_text(encoding="utf-8"))

    def _failed(self, number: int, logs: list[str], reason: str | None) -> None:
        """A job on a cluster comes with a `reason`, and its last log is the one that has it."""
        job = self.jobs[number]
        self.fault = ""  # it was this failure
        self.left.fail(number, again := will_retry(job))
        if again:
            return
        told = [error for log in job.log for error in notes_of(Path(log), "ERROR", self.started)]
        silent = "Error: the job ended without a message, as one does that runs out of memory."
        cause = f"Error: {reason}" if reason else told[0] if told else silent
        if told and job.name == "require_answers":
            self.stopped = True
            self.screen.remark(cause)
        elif cause not in self.failures and len(set(self.failures)) < MOST_FAILURES:
            where = logs[-1:] if told or reason else [*logs, str(self.log)]
            lines = [cause, *(f"  Log: {self.here / log}" for log in where)]
            self.screen.remark("\n".join(lines))
        self.failures.append(cause)


def _explained(error: BaseException | str) -> str:
    """One of Snakemake's own faults."""
    if isinstance(error, LockException):
        return "This study is running already. If it is not, add --unlock once, then run it again."
    if isinstance(error, MissingRuleException):
        return f"{error} The stages are audit, folds, check, tables and figures."
    if isinstance(error, InputFunctionException):  # whose own text holds a traceback
        return repr(error.__context__)
    return str(error).strip().removeprefix("Error: ") or repr(error)
