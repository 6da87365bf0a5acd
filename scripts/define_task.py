"""Settle one target's rows, classes, groups and features."""

from pathlib import Path

from samefold.data.task import define_task
from samefold.settings import Group, Target
from samefold.storage import read_cache, write_cache
from samefold.workflow.job import run


def main(
    *, table: Path, output: Path, target: Target, group: Group | None, reserved: list[str]
) -> None:
    write_cache(output, define_task(read_cache(table), target, group, reserved))


if __name__ == "__main__":
    run(main)
