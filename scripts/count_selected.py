"""Count how often each column was chosen, over all training sets of a target and protocol."""

from collections import defaultdict
from pathlib import Path

import pandas as pd

from samefold.core.csv_files import write_csv
from samefold.core.storage import read_cache
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.folds.preprocessing.selection import selection_table
from samefold.workflow.job import run


def main(*, splits: list[Path], preprocessors: list[Path], table: Path) -> None:
    files = iter(preprocessors)
    fitted: dict[tuple[str, str], list[Preprocessor]] = defaultdict(list)
    for split in map(read_cache, splits):  # in the same order as the folds' files
        for _ in split.folds:
            fitted[split.target, split.protocol] += read_cache(next(files))
    counts = {place: selection_table(each) for place, each in fitted.items()}
    write_csv(table, pd.concat(counts, names=["target", "protocol"]).reset_index([0, 1]))


if __name__ == "__main__":
    run(main)
