"""Describe the rows that each target used, and account for those that it did not."""

from functools import cache
from pathlib import Path

import pandas as pd

from samefold.analysis.characteristics import characteristics
from samefold.analysis.flow import flow
from samefold.core.csv_files import write_csv
from samefold.core.settings import Block, Selection
from samefold.core.storage import read_cache
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    tasks: list[Path],
    splits: list[Path],
    tested: list[Path],
    table_1: Path,
    rows: Path,
    selection: Selection,
    subgroups: list[str],
    preprocess: list[Block],
) -> None:
    read, described, steps = cache(read_cache), [], []
    for task in map(read, tasks):
        divided = [protocol for protocol in map(read, splits) if protocol.target == task.name]
        data = read(table), task, divided, [*map(read, tested)]
        described.append(characteristics(*data, subgroups, selection.ignore, preprocess))
        steps.append(flow(*data))
    write_csv(table_1, pd.concat(described))
    write_csv(rows, pd.concat(steps))


if __name__ == "__main__":
    run(main)
