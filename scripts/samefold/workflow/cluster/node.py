"""A bundle on its node, and the journal by which its launcher follows it.

A node is sent finished commands. It reads neither the Snakefile nor the config, and needs nothing
from the launcher's environment.
"""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from samefold.core.storage import read_json
from samefold.workflow import preload

PULSE_SECONDS = 3


@dataclass
class Journal:
    """A node adds a line as each command starts and ends, and an empty one to show that it lives.

    The launcher makes the file, and removes it to call the bundle off.
    """

    path: Path
    statuses: dict[str, int | None] = field(default_factory=dict)
    """By the jobs' numbers. None for one that is running."""
    heard: float | None = None
    """When the file was last seen to grow."""
    _offset: int = 0

    def note(self, *words: object) -> None:
        with os.fdopen(os.open(self.path, os.O_WRONLY | os.O_APPEND), "w") as file:
            file.write(" ".join(map(str, words)) + "\n")

    def read(self) -> None:
        with self.path.open("rb") as file:
            file.seek(self._offset)
            lines = [line for line in file if line.endswith(b"\n")]
        self._offset += sum(map(len, lines))
        self.heard = time.monotonic() if lines else self.heard
        for job, *status in filter(None, map(bytes.split, lines)):
            self.statuses[job.decode()] = int(status[0]) if status else None


def run_bundle(orders: Path) -> bool:
    """`orders` has the commands of each unit, by their jobs' numbers. Returns whether all ran."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    os.environ.pop(preload.FOLDER_VARIABLE, None)  # the launcher's
    journal = Journal(orders.with_suffix(".journal"))
    try:
        journal.read()  # a scheduler may start a job again
        with preload.servers(orders.with_suffix(".preload")) as servers:
            os.environ[preload.FOLDER_VARIABLE] = servers
            succeeded = [
                all(_run(job, command, journal) for job, command in unit.items())
                for unit in read_json(orders)["units"]
            ]
    except FileNotFoundError as error:
        sys.exit(f"The run that submitted this job has called it off: {error}")
    return all(succeeded)


def _run(job: str, command: str, journal: Journal) -> bool:
    if journal.statuses.get(job) == 0:
        return True
    journal.note(job)
    process = psutil.Popen(["bash", "-c", command], stdin=subprocess.DEVNULL)
    try:
        while (status := _wait(process)) is None:
            journal.note()
    except BaseException:
        with suppress(psutil.NoSuchProcess):
            for one in [*process.children(recursive=True), process]:
                one.kill()
        raise
    journal.note(job, status)
    return status == 0


def _wait(process: psutil.Popen) -> int | None:
    with suppress(psutil.TimeoutExpired):
        status = int(process.wait(PULSE_SECONDS))
        return status if status >= 0 else 128 - status  # as a shell would say
    return None
