"""The presets against AutoGluon, extra trees and their first release. See benchmarks/README.md.

A study that has its results in the folder is not run again.
"""

import argparse
import json
import resource
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from datasets import CONFIGS, SUITE, config_of, tasks_of
from rival import KEPT, digest, pooled_score
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from samefold.core.csv_files import read_csv
from samefold.data.table import Table
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.splits import Fold, Splits
from samefold.targets.task import Task

FORESTS = {"classification": ExtraTreesClassifier, "regression": ExtraTreesRegressor}
BUDGETS: dict[str, dict[str, Any]] = {
    "standard": {"preset": "standard"},
    "quick": {"preset": "quick"},
    # The settings that `standard` had in the first release.
    "version_1": {"preset": "standard", "tuning": {"runners_up": 0, "budget_rows": 10**9}},
}
Row = dict[str, Any]


def run_study(folder: Path, name: str, budget: str, cores: int) -> float:
    """The CPU seconds of the workflow up to its tables, Snakemake and every import included."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (record := folder / f"{name}_seconds.json").is_file():
        config = config_of(name, **BUDGETS[budget])
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [sys.executable, *f"-m samefold run {name}.yaml tables --cores {cores}".split()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        record.write_text(str(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before))
    return json.loads(record.read_text())


def of_ensemble(tables: Path, task: Task, splits: Splits) -> Row:
    def ensemble_rows(name: str) -> pd.DataFrame:
        rows = read_csv(tables / f"{name}.csv")
        return rows[(rows["model"] == "ensemble") & (rows["protocol"] == splits.protocol)]

    tested = np.concatenate([fold.test for fold in splits.folds])
    predictions = ensemble_rows(f"predictions_{task.name}").set_index("row")
    made = task.kind.predictions(predictions.loc[tested])
    calls = made.proba[:, 0] if made.decided is None else made.decided
    coverage = ensemble_rows("coverage").set_index("target").loc[task.name]
    return {
        "score": pooled_score(task, splits, calls),
        "coverage": coverage["group_coverage" if splits.grouped else "coverage"],
    }


def extra_trees(table: Table, task: Task, splits: Splits, fold: Fold) -> np.ndarray:
    data, preprocessors = preprocess_fold(table, task, splits, fold.number, [])
    forest = FORESTS[task.kind.key](300, random_state=0).fit(data.whole.X, data.whole.y)
    return forest.predict(preprocessors[-1].transform(table.inputs(fold.test)))


def measured(folder: Path, name: str, budgets: list[str], cores: int) -> Iterator[Row]:
    """A row for each of a dataset's tasks and each contender. Seconds are for one fold."""
    tasks, kept = tasks_of(config_of(name)), pd.read_csv(KEPT, index_col="table")
    folds = sum(len(splits.folds) for *_, splits in tasks)
    for table, task, splits in tasks:
        place = {"task": name if len(tasks) == 1 else f"{name}, {task.name}, {splits.protocol}"}
        for budget in budgets:
            seconds = run_study(folder / budget, name, budget, cores) / folds
            scores = of_ensemble(folder / budget / "results" / name / "tables", task, splits)
            yield place | {"contender": budget, "seconds": seconds} | scores
        calls = np.concatenate([extra_trees(table, task, splits, fold) for fold in splits.folds])
        yield place | {"contender": "extra trees", "score": pooled_score(task, splits, calls)}
        if name in kept.index:
            if (rival := kept.loc[name])["folds"] != digest(splits):
                sys.exit(f"{KEPT} is of other folds of {name}. Run rival.py again.")
            yield place | {
                "contender": "AutoGluon",
                "score": rival["score"],
                "seconds": rival["cpu_seconds"],
                "limit": rival["limit_seconds"],
            }


def summary(scores: pd.DataFrame, first: str) -> pd.DataFrame:
    """Each contender's mean and rank, and the lead of `first` with a t interval over the tasks."""
    leads = scores.rsub(scores[first], axis=0).drop(columns=first)
    margin = stats.t.ppf(0.975, len(leads) - 1) * leads.sem()
    return pd.DataFrame(
        {
            "mean": scores.mean(),
            "mean rank": scores.rank(axis=1, ascending=False).mean(),
            f"lead of {first}": leads.mean(),
            "from": leads.mean() - margin,
            "to": leads.mean() + margin,
            "wins": (leads > 0).sum(),
            "losses": (leads < 0).sum(),
        }
    )


def main(folder: Path, names: list[str], budgets: list[str], cores: int) -> None:
    rows = pd.DataFrame(row for name in names for row in measured(folder, name, budgets, cores))
    for column in rows.columns.drop(["task", "contender"]):
        table = rows.pivot_table(column, "task", "contender", sort=False)
        print(f"\n{column}", pd.concat([table, table.mean().to_frame("mean").T]).round(3), sep="\n")
    scores = rows.pivot_table("score", "task", "contender", sort=False).dropna(axis=1)
    print("", summary(scores, budgets[0]).round(3).to_string(), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("results/accuracy"))
    parser.add_argument("--datasets", nargs="+", choices=CONFIGS | SUITE, default=list(SUITE))
    parser.add_argument("--budgets", nargs="+", choices=BUDGETS, default=list(BUDGETS))
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    main(options.folder, options.datasets, options.budgets, options.cores)
