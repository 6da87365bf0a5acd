"""Gather every model's importance, effects, Shapley values and peaks."""

from pathlib import Path

import pandas as pd

from samefold.core.csv_files import read_csv, write_csv
from samefold.workflow.job import run


def main(*, parts: list[Path], tables: list[Path]) -> None:
    for table in tables:
        matching = (part for part in parts if part.name == table.name)
        write_csv(table, pd.concat(read_csv(p, all_text=True) for p in matching))


if __name__ == "__main__":
    run(main)
