"""Gather every model's importance, effects, Shapley values and peaks, and adjust for them all."""

from pathlib import Path

import pandas as pd

from samefold.analysis.explaining.simultaneous import simultaneous
from samefold.core.csv_files import read_csv, write_csv
from samefold.workflow.job import run


def main(*, parts: list[Path], tables: list[Path], confidence: float) -> None:
    for table in tables:
        matching = (part for part in parts if part.name == table.name)
        rows = pd.concat((read_csv(p, all_text=True) for p in matching), ignore_index=True)
        write_csv(table, simultaneous(rows, confidence) if "family" in rows else rows)


if __name__ == "__main__":
    run(main)
