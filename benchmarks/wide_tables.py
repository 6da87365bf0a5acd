"""CPU seconds to preprocess one fold of a SIMULATED wide table: 100 rows, 5% of cells empty.

python benchmarks/wide_tables.py
"""

import time

import numpy as np
import pandas as pd

from samefold.core import settings
from samefold.data.table import Table
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.targets.task import define_task

ROWS, WIDTHS = 100, (2_000, 20_000)


def seconds(width: int) -> float:
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((ROWS, width)) < 0.05, np.nan, rng.normal(size=(ROWS, width)))
    values = pd.DataFrame(cells).add_prefix("gene ").assign(y=np.arange(ROWS) % 2)
    table = Table("simulated", values, values[["y"]].astype(str), np.arange(ROWS))
    task = define_task(table, settings.Target(name="y", column="y"), settings.Selection())
    protocol = settings.Protocol(name="p", kind="random")
    splits = make_splits(table, task, protocol, settings.Validation(), seed=0)
    started = time.process_time()
    preprocess_fold(table, task, splits, 0, [])
    return time.process_time() - started


if __name__ == "__main__":
    for width in WIDTHS:
        print(f"{width:>6,} columns: {seconds(width):.2f} s", flush=True)
