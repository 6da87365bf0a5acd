"""Gather every unit's permutation importance."""

from pathlib import Path

import pandas as pd

from samefold.core.csv_files import read_csv, write_csv
from samefold.workflow.job import run


def main(*, units: list[Path], table: Path) -> None:
    write_csv(table, pd.concat(map(read_csv, units)))


if __name__ == "__main__":
    run(main)
