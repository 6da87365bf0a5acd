"""Packing a run's jobs into bundles, following those, and deciding what is tried again.

Snakemake still sees every job by itself, and is told of each as it starts and ends. So a bundle
that is killed loses only the job that it was in.
"""

from __future__ import annotations

import shlex
import sys
import time
from collections import defaultdict, deque
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from samefold.core.location import WORKFLOW
from samefold.core.phrases import counted
from samefold.core.storage import write_json
from samefold.workflow.cluster.endings import QUEUE_IS_FULL, Ending, is_for_memory
from samefold.workflow.cluster.node import Journal
from samefold.workflow.cost import bundled
from samefold.workflow.job import notes_of
from samefold.workflow.resources import Needs

if TYPE_CHECKING:
    from samefold.workflow.internals.cluster import Link

SILENCE_SECONDS = 45
"""After this a job is taken for dead, if there is no way to ask its scheduler."""


@dataclass(frozen=True)
class Unit:
    """Jobs that follow one another: a search and its fit, or importance and its explanation."""

    jobs: list[Any]
    needs: Needs
    resources: list[dict[str, Any]]
    """Of each job."""
    failures: int = 0
    more_time: int = 1
    more_memory: int = 1

    @cached_property
    def seconds(self) -> float:
        each = (self.needs.expected_seconds(j.name, j.wildcards, j.input) for j in self.jobs)
        return self.more_time * sum(each)

    @property
    def kind(self) -> tuple[Any, ...]:
        """Units share a bundle only if they go to the same place."""
        asked = self.resources[0]
        names = sorted(item for item in asked.items() if isinstance(item[1], str))
        return self.needs.plan.folder.root, asked.get("gpu", 0), *names


@dataclass(eq=False)
class Bundle:
    """One job of the cluster's."""

    units: list[Unit]
    number: str
    external: str | None = None
    """The scheduler's number for it."""
    verdict: tuple[str, float] | None = None
    """What the scheduler said of its end, and when to stop waiting for its journal."""
    refusal: str | None = None

    def __post_init__(self) -> None:
        first, self.jobs = self.units[0], [job for unit in self.units for job in unit.jobs]
        self.log = first.needs.plan.folder.log("cluster")
        self.orders = self.log.with_suffix("").absolute() / f"{self.number}.json"
        self.output = self.orders.with_suffix(".log")
        self.journal = Journal(self.orders.with_suffix(".journal"))
        self.seconds = sum(unit.seconds for unit in self.units)
        self.resources = first.needs.site.of_bundle(
            [unit.resources for unit in self.units],
            self.seconds,
            first.more_time,
            first.more_memory,
        )

    @property
    def printed(self) -> str:
        return self.output.read_text(errors="replace") if self.output.is_file() else ""

    @property
    def name(self) -> str:
        return "-".join(dict.fromkeys(job.wildcards.get("model", job.name) for job in self.jobs))

    @property
    def command(self) -> str:
        script = WORKFLOW / "scripts/run_bundle.py"
        start = shlex.join([sys.executable, str(script), str(self.orders)])
        return f"cd {shlex.quote(str(Path.cwd()))} && {start}"

    @property
    def request(self) -> str:
        asked = self.resources
        parts = [f"{asked['runtime']} min", f"{asked['mem_mb']} MB"]
        parts += [counted(asked["_cores"], "core"), *["a GPU"] * bool(asked.get("gpu"))]
        return ", ".join(parts)

    def call_off(self) -> None:
        for suffix in (".journal", ".json", ".preload"):
            self.orders.with_suffix(suffix).unlink(missing_ok=True)


class Dispatcher:
    """`link` is its way to Snakemake and the cluster. One thread calls `step` again and again."""

    def __init__(self, link: Link) -> None:
        self.link, self.started = link, time.time()
        self.waiting: deque[Bundle] = deque()
        self.live: list[Bundle] = []
        self._numbers, self._at_once = count(1), sys.maxsize

    def step(self) -> None:
        for bundle in list(self.live):
            self._follow(bundle)
        if bundles := self.pack(self.link.due_units()):
            self.waiting += bundles
            for journal in bundles[0].orders.parent.glob("*.journal"):
                journal.unlink()  # a launcher was killed, and its jobs may still be there
            self._tell(bundles[0], f"Submitting {summary(bundles)}.")
        while self.waiting and len(self.live) < self._at_once:
            if not self.link.admits(self.waiting[0], self.live):
                break
            self._submit(self.waiting.popleft())

    def pack(self, units: list[Unit]) -> list[Bundle]:
        kinds = defaultdict(list)
        for unit in units:
            kinds[unit.kind].append(unit)
        bundles = []
        for alike in kinds.values():
            limit = alike[0].needs.site.bundle_seconds
            for places in bundled([unit.seconds for unit in alike], limit):
                bundles.append(self._bundle([alike[place] for place in places]))
        return sorted(bundles, key=lambda bundle: -bundle.seconds)

    def _bundle(self, units: list[Unit]) -> Bundle:
        return Bundle(units, f"{self.started:.0f}_{next(self._numbers)}")

    def stop(self) -> None:
        self.waiting.clear()
        for bundle in list(self.live):
            self._note(bundle, f"Cancelled job {bundle.external}, since the run has ended.")
            self._drop(bundle, cancel=True)

    def _submit(self, bundle: Bundle) -> None:
        commands = [{job.jobid: self.link.command(job) for job in u.jobs} for u in bundle.units]
        write_json(bundle.orders, {"units": commands})
        bundle.journal.path.touch()
        self.live.append(bundle)
        self.link.submit(bundle)
        if bundle.refusal is not None:
            return self._refused(bundle)
        self._note(
            bundle,
            f"Job {bundle.external} asks for {bundle.request}. It has "
            f"{counted(len(bundle.units), 'unit')} of {bundle.name}, and prints to {bundle.output}",
        )
        return None

    def _refused(self, bundle: Bundle) -> None:
        self._drop(bundle, cancel=True)
        words = str(bundle.refusal)
        if self.live and QUEUE_IS_FULL.search(words):
            self._at_once = len(self.live)
            self._note(bundle, f"The queue takes {self._at_once} of our jobs at once:\n{words}")
            self.waiting.appendleft(self._bundle(bundle.units))
            return
        text = f"The cluster refused a job that asked for {bundle.request}:\n{words}"
        self._fail(bundle, bundle.units, text)
        if not bundle.units[0].failures:  # the profile is at fault, and so for the others too
            self.stop()
            self.link.end_run()

    def _follow(self, bundle: Bundle) -> None:
        if bundle not in self.live:
            return None
        if bundle.refusal is not None:
            return self._refused(bundle)
        verdict = bundle.verdict  # before the journal, which then has all that came earlier
        bundle.journal.read()
        left: list[Unit] = []
        said: list[str] = []
        for unit in bundle.units:
            if jobs := self._open_jobs(bundle, unit, said):
                left.append(replace(unit, jobs=jobs, resources=unit.resources[-len(jobs) :]))
        silence = time.monotonic() - (bundle.journal.heard or time.monotonic())
        if not left:
            self._drop(bundle, cancel=False)
        elif verdict and time.monotonic() >= verdict[1]:
            self._ended(bundle, left, [verdict[0], *said], cancel=False)
        elif silence > SILENCE_SECONDS and not self.link.asks_scheduler:
            self._ended(bundle, left, [f"It has been silent for {silence:.0f} s.", *said], True)
        return None

    def _open_jobs(self, bundle: Bundle, unit: Unit, said: list[str]) -> list[Any]:
        """Passes on what the journal has, and returns the unit's jobs that may yet run.

        A job that gave its own reason for failing would give it again.
        """
        statuses = bundle.journal.statuses
        for place, job in enumerate(unit.jobs):
            if str(job.jobid) in statuses:
                self.link.begin(job)
            if (status := statuses.get(str(job.jobid))) == 0:
                self.link.finish(job)
                continue
            if status is not None:
                errors = [e for log in job.log for e in notes_of(Path(log), "ERROR", self.started)]
                if errors and not is_for_memory(errors[0]):
                    self.link.fail([job], errors[0].removeprefix("Error: "), [])
                    return []
                said += errors[:1] or [f"A job of {job.name} ended with status {status}."]
            return unit.jobs[place:]
        return []

    def _ended(self, bundle: Bundle, left: list[Unit], said: list[str], cancel: bool) -> None:
        self._drop(bundle, cancel)
        ending = Ending.of(said, bundle.printed)
        text = f"The cluster's job {bundle.external} {ending.cause}. It had {bundle.request}."
        text += f"\n{ending.words}"
        # A kill that nobody explains may be for either.
        more_time, more_memory = ending.time or not ending.memory, ending.memory or not ending.time
        first, retries = left[0], self.link.retries(bundle.jobs[0])
        has_advanced = ending.time and not ending.memory and 0 in bundle.journal.statuses.values()
        is_at_limit = ending.memory and bundle.resources["mem_mb"] >= first.needs.site.max_mem_mb
        if is_at_limit or first.failures >= retries:
            return self._fail(bundle, left, f"{text}\n{ending.remedy}")
        grown: dict[str, Any] = {
            "failures": first.failures + (not has_advanced),
            "more_time": first.more_time * (1 + more_time),
            "more_memory": first.more_memory * (1 + more_memory),
        }
        again = self.pack([replace(unit, **grown) for unit in left])
        self.waiting.extendleft(again)
        jobs = counted(len(again), "job")
        return self._tell(bundle, f"{text}\nThe rest goes on in {jobs} with {again[0].request}.")

    def _fail(self, bundle: Bundle, units: list[Unit], text: str) -> None:
        self._note(bundle, text)
        self.link.fail([unit.jobs[0] for unit in units], _indented(text), [str(bundle.log)])

    def _drop(self, bundle: Bundle, cancel: bool) -> None:
        self.live.remove(bundle)
        bundle.call_off()
        if cancel and bundle.external:
            self.link.cancel(bundle)

    def _tell(self, bundle: Bundle, text: str) -> None:
        self._note(bundle, text)
        self.link.tell(_indented(text))

    def _note(self, bundle: Bundle, text: str) -> None:
        bundle.log.parent.mkdir(parents=True, exist_ok=True)
        with bundle.log.open("a", encoding="utf-8") as file:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), _indented(text), file=file)


def summary(bundles: list[Bundle]) -> str:
    units = counted(sum(len(bundle.units) for bundle in bundles), "unit")
    return f"{units} of work to the cluster, in {counted(len(bundles), 'job')}"


def _indented(text: str) -> str:
    return text.strip().replace("\n", "\n  ")
