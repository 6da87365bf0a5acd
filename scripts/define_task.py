"""Settle one target's rows, classes, groups and features."""

from pathlib import Path

from samefold.core.settings import Selection, Target
from samefold.core.storage import read_cache, write_cache
from samefold.targets.task import define_task
from samefold.workflow.job import run


def main(*, table: Path, task: Path, target: Target, selection: Selection) -> None:
    write_cache(task, define_task(read_cache(table), target, selection))


if __name__ == "__main__":
    run(main)
