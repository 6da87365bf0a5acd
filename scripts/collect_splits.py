"""Write all splits as tables."""

from pathlib import Path

import pandas as pd

from samefold.core.csv_files import write_csv
from samefold.core.storage import read_cache
from samefold.folds.listing import composition_table, rows_table
from samefold.workflow.job import run


def main(*, tasks: list[Path], splits: list[Path], rows: Path, composition: Path) -> None:
    by_name = {task.name: task for task in map(read_cache, tasks)}
    every = [read_cache(path) for path in splits]
    write_csv(rows, pd.concat(rows_table(s, by_name[s.target]) for s in every))
    write_csv(composition, pd.concat(composition_table(s, by_name[s.target]) for s in every))


if __name__ == "__main__":
    run(main)
