"""How units are packed for a cluster, and what becomes of a bundle that ends early."""

import random
import subprocess
import sys
import time
from dataclasses import dataclass, field
from types import SimpleNamespace

import psutil
import pytest

from builders import ROOT
from samefold.core.folder import Folder
from samefold.core.storage import write_json
from samefold.workflow.cluster.dispatch import Dispatcher, Unit
from samefold.workflow.cluster.endings import Ending
from samefold.workflow.cluster.node import Journal
from samefold.workflow.cost import bundled
from samefold.workflow.resources import Site


@pytest.mark.parametrize("seed", range(20))
def test_every_unit_is_in_one_bundle_and_no_two_bundles_are_short(seed):
    draw = random.Random(seed)
    seconds = [draw.lognormvariate(draw.choice([1, 5]), 2) for _ in range(draw.randint(1, 300))]
    bundles = bundled(seconds, 1800)
    assert sorted(place for bundle in bundles for place in bundle) == list(range(len(seconds)))
    assert len(bundles) <= 1 + sum(seconds) / 1800
    assert all(len(b) == 1 or sum(seconds[place] for place in b) <= 3600 for b in bundles)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("slurmstepd: error: Detected 1 oom_kill event in StepId=7.batch.", "ran out of memory"),
        ("=>> PBS: job killed: mem 2100000kb exceeded limit 1536000kb", "ran out of memory"),
        ("TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.", "ran out of memory"),
        ("=>> PBS: job killed: walltime 661 exceeded limit 600", "ran out of time"),
        ("TERM_RUNLIMIT: job killed after reaching LSF run time limit.", "ran out of time"),
        ("TERM_OWNER: job killed by owner.", "ended before its work was done"),
    ],
)
def test_a_schedulers_line_is_found_and_understood(words, cause):
    ending = Ending.of([], f"Trial 3 of 30\n{words}\n    Max Memory : 212 MB\n")
    assert (ending.words, ending.cause) == (words, cause)


def test_the_settings_of_a_killed_command_are_neither_shown_nor_taken_for_a_cause():
    ending = Ending.of([], """bash: 7 Killed python fit.py <<< '{"target": "TIMEOUT"}'\n""")
    assert (ending.words, ending.time) == ("bash: 7 Killed python fit.py <<< …", False)


@dataclass(frozen=True)
class Job:
    jobid: int
    name: str = "tune_model"
    log: tuple = ()
    input: tuple = ()
    wildcards: dict = field(default_factory=dict, hash=False)


class Cluster:
    """In the place of Snakemake and a scheduler. It has six units of ten minutes."""

    def __init__(self, folder, asks_scheduler=True, places=99, **site):
        plan = SimpleNamespace(folder=Folder(folder))
        needs = SimpleNamespace(plan=plan, site=Site(**site), expected_seconds=lambda *_: 600)
        asked = {"mem_mb": 1000, "runtime": 20, "_cores": 1, "gpu": 1}
        self.due = [Unit([Job(number)], needs, [asked]) for number in range(6)]
        self.asks_scheduler, self.places = asks_scheduler, places
        self.submitted, self.finished, self.failed, self.told = [], set(), [], []
        self.dispatcher = Dispatcher(self)
        self.dispatcher.step()

    def due_units(self):
        due, self.due = self.due, []
        return due

    def submit(self, bundle):
        if len(self.dispatcher.live) > self.places:
            bundle.refusal = "sbatch: error: QOSMaxSubmitJobPerUserLimit"
        else:
            self.submitted.append(bundle)
            bundle.external = str(len(self.submitted))

    def end(self, bundle, words, finished=0):
        for job in bundle.jobs[:finished]:
            bundle.journal.note(job.jobid, 0)
        bundle.verdict = words, 0
        self.dispatcher.step()
        return self.submitted[-1]

    def finish(self, job):
        self.finished.add(job.jobid)

    def fail(self, jobs, reason, logs):
        self.failed.append(reason)

    def tell(self, text):
        self.told.append(text)

    def __getattr__(self, name):
        return lambda *_: {"retries": 2, "admits": True, "command": "true"}.get(name)


def test_a_bundle_asks_for_one_units_resources_and_then_for_more_of_what_it_lacked(tmp_path):
    cluster = Cluster(tmp_path, max_mem_mb=3000)
    first, _ = cluster.submitted
    assert first.request == "130 min, 1000 MB, 1 core, a GPU"
    second = cluster.end(first, "OUT_OF_MEMORY", finished=1)
    assert (second.jobs, cluster.finished) == (first.jobs[1:], {first.jobs[0].jobid})
    assert second.request == "90 min, 2000 MB, 1 core, a GPU"
    third = cluster.end(second, "OUT_OF_MEMORY")
    assert third.resources["mem_mb"] == 3000
    assert cluster.end(third, "OUT_OF_MEMORY") is third
    (reason,) = cluster.failed
    assert reason.endswith("OUT_OF_MEMORY\n  Raise max_mem_mb or retries in the profile.")


def test_a_time_out_uses_up_a_retry_only_if_nothing_was_finished(tmp_path):
    cluster = Cluster(tmp_path, max_runtime=200)
    bundle = cluster.end(cluster.submitted[0], "TIMEOUT", finished=2)
    asked = []
    while not cluster.failed:
        asked.append((bundle.resources["runtime"], bundle.resources["mem_mb"]))
        bundle = cluster.end(bundle, "TIMEOUT")
    assert asked == [(90, 1000), (170, 1000), (200, 1000)]


def test_a_full_queue_is_waited_for(tmp_path):
    cluster = Cluster(tmp_path, places=1)
    (first,) = cluster.submitted
    cluster.end(cluster.end(first, "", finished=3), "", finished=3)
    assert (cluster.finished, cluster.failed) == (set(range(6)), [])


@pytest.mark.parametrize("asks_scheduler", [True, False])
def test_silence_is_death_only_if_no_scheduler_can_be_asked(asks_scheduler, tmp_path, monkeypatch):
    cluster = Cluster(tmp_path, asks_scheduler)
    cluster.submitted[0].journal.note()  # the other is still in the queue
    cluster.dispatcher.step()
    later = time.monotonic() + 50
    monkeypatch.setattr(time, "monotonic", lambda: later)
    cluster.dispatcher.step()
    assert sum("silent for 50 s" in text for text in cluster.told) == (not asks_scheduler)


@pytest.mark.long
def test_a_node_goes_on_after_a_failed_unit_and_stops_when_it_is_called_off(tmp_path):
    units = [{1: "kill -9 $$", 2: "true"}, {3: "true", 4: "sleep 600 & echo $! > pid; wait"}]
    write_json(tmp_path / "a.json", {"units": units})
    (journal := Journal(tmp_path / "a.journal")).path.touch()
    script = ROOT / "scripts/run_bundle.py"
    node = subprocess.Popen([sys.executable, script, "a.json"], cwd=tmp_path, env={})
    while not ((tmp_path / "pid").exists() and (pid := (tmp_path / "pid").read_text())):
        assert node.poll() is None
        time.sleep(0.1)
    sleeper = psutil.Process(int(pid))
    journal.read()
    assert journal.statuses == {"1": 137, "3": 0, "4": None}
    journal.path.unlink()
    assert node.wait(60) == 1
    assert not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE
