"""AutoGluon's scores on the suite, which take hours and are kept. See benchmarks/README.md.

A fold that has its predictions in the folder is not run again.
"""

import argparse
import hashlib
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from datasets import SUITE, config_of, tasks_of

from samefold.data.table import Table
from samefold.folds.splits import Fold, Splits
from samefold.targets.metrics.panel import METRICS, Predictions
from samefold.targets.task import Task

KEPT = Path(__file__).with_name("autogluon.csv")
GOALS = {"classification": ("macro_f1", "f1_macro"), "regression": ("r2", "rmse")}
"""For each kind of target, the metric that is reported and AutoGluon's goal."""


def pooled_score(task: Task, splits: Splits, calls: np.ndarray) -> float:
    """`calls` are the predicted classes or numbers, of one test fold after another."""
    y = task.y[np.concatenate([fold.test for fold in splits.folds])]
    pooled = Predictions(y=y, proba=task.kind.as_outputs(calls), weights=np.ones((1, len(y))))
    return float(METRICS[GOALS[task.kind.key][0]](pooled)[0])


def digest(splits: Splits) -> str:
    """Kept scores hold only for the test folds that they were measured on."""
    rows = json.dumps([fold.test.tolist() for fold in splits.folds])
    return hashlib.sha256(rows.encode()).hexdigest()[:12]


def fitted(
    path: Path, python: Path, table: Table, task: Task, fold: Fold, limit: float
) -> dict[str, Any]:
    """It gets the columns as they were read, and our inner folds to bag over."""
    if not path.is_file():
        rows = np.concatenate([fold.train, fold.test])
        inputs = table.inputs(rows)[task.features]
        inner = np.full(len(task.y), -1)
        for number, split in enumerate(fold.inner):
            inner[split.validation] = number
        given = inputs.set_axis([f"x{n}" for n in range(inputs.shape[1])], axis=1).assign(
            label=np.where(inner[rows] < 0, -1, task.y[rows]), inner=inner[rows]
        )
        given.to_csv(path.with_suffix(".csv"), index=False)
        script = Path(__file__).with_name("fit_autogluon.py")
        # Isolated, or the file datasets.py beside the script would pass for a package of that name.
        arguments = path.with_suffix(".csv"), path, str(limit), GOALS[task.kind.key][1]
        subprocess.run([python, "-I", script, *arguments], check=True)
    return json.loads(path.read_text())


def main(folder: Path, names: list[str], python: Path, seconds: float) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        [(table, task, splits)] = tasks_of(config_of(name, tuning={"inner_folds": 5}))
        each = pd.DataFrame(
            fitted(folder / f"{name}_{n}_{seconds:g}.json", python, table, task, fold, seconds)
            for n, fold in enumerate(splits.folds)
        )
        kept = pd.read_csv(KEPT).set_index("table").to_dict("index") if KEPT.is_file() else {}
        kept[name] = {
            "folds": digest(splits),
            "score": round(pooled_score(task, splits, np.concatenate(each["predicted"])), 4),
            "limit_seconds": round(seconds),
            "cpu_seconds": round(each["seconds"].mean()),
            "models": round(each["models"].map(len).mean() - 1, 1),  # the last is their ensemble
        }
        pd.DataFrame.from_dict(kept, orient="index").sort_index().to_csv(KEPT, index_label="table")
        print(name, kept[name], "failed:", each["failed"].sum(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="that of an environment with AutoGluon")
    parser.add_argument("seconds", type=float, help="its time limit for a fold")
    parser.add_argument("--folder", type=Path, default=Path("results/autogluon"))
    parser.add_argument("--datasets", nargs="+", choices=SUITE, default=list(SUITE))
    options = parser.parse_args()
    main(options.folder, options.datasets, options.python, options.seconds)
