"""The standard preset against AutoGluon and untuned extra trees. See docs/accuracy.md.

Each stage keeps its results in the folder, and is skipped when they are there.
"""

import argparse
import json
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from datasets import CONFIGS, NUMERIC, config_of, tasks_of
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from samefold.core.csv_files import read_csv
from samefold.data.table import Table
from samefold.folds.splits import Fold, Splits
from samefold.metrics.panel import METRICS, Predictions
from samefold.metrics.resampling import resampled_weights
from samefold.preprocessing.fold import preprocess_fold
from samefold.targets.task import Task

DRAWS = 2000
RIVALS = {
    "classification": (ExtraTreesClassifier, "macro_f1", "f1_macro"),
    "regression": (ExtraTreesRegressor, "r2", "root_mean_squared_error"),
}
"""For each kind of target: the forest, the metric that is reported, and AutoGluon's goal."""


def run_samefold(folder: Path, name: str, cores: int) -> float:
    """The CPU seconds of the whole workflow, Snakemake and every import included."""
    if not (record := folder / f"{name}_seconds.json").is_file():
        (folder / f"{name}.yaml").write_text(yaml.safe_dump(config_of(name), sort_keys=False))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = f"-m samefold run {name}.yaml tables --cores {cores} --quiet rules progress"
        subprocess.run([sys.executable, *command.split()], cwd=folder, check=True)
        record.write_text(str(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before))
    return json.loads(record.read_text())


def autogluon(
    path: Path, python: Path, table: Table, task: Task, fold: Fold, seconds: float
) -> np.ndarray:
    """It gets the columns as they were read, and our inner folds to bag over."""
    if not path.is_file():
        rows = np.concatenate([fold.train, fold.test])
        inputs = pd.DataFrame(table.inputs(rows))
        inputs = inputs[task.features] if table.spectra is None else inputs
        inner = np.full(len(task.y), -1)
        for number, split in enumerate(fold.inner):
            inner[split.validation] = number
        given = inputs.set_axis([f"x{n}" for n in range(inputs.shape[1])], axis=1).assign(
            label=np.where(inner[rows] < 0, -1, task.y[rows]), inner=inner[rows]
        )
        given.to_csv(path.with_suffix(".csv"), index=False)
        script = Path(__file__).with_name("fit_autogluon.py")
        # Isolated, or the file datasets.py beside the script would pass for a package of that name.
        arguments = path.with_suffix(".csv"), path, str(seconds), RIVALS[task.kind.key][2]
        subprocess.run([python, "-I", script, *arguments], check=True)
    return np.array(json.loads(path.read_text())["predicted"])


def extra_trees(table: Table, task: Task, splits: Splits, fold: Fold) -> np.ndarray:
    data, preprocessors = preprocess_fold(table, task, splits, fold.number, [])
    forest = RIVALS[task.kind.key][0](300, random_state=0).fit(data.whole.X, data.whole.y)
    return forest.predict(preprocessors[-1].transform(table.inputs(fold.test)))


def report(title: str, task: Task, rows: np.ndarray, calls: dict[str, np.ndarray]) -> None:
    """Pooled scores, and the ensemble's lead, with intervals from the same resampled groups."""
    draws = resampled_weights(task.group_codes()[rows], DRAWS, np.random.default_rng(0))
    weights, scores = np.vstack([np.ones(len(rows)), *draws]), {}
    for model, decided in calls.items():
        proba = task.kind.as_outputs(decided)
        scores[model] = METRICS[RIVALS[task.kind.key][1]](
            Predictions(y=task.y[rows], proba=proba, weights=weights)
        )

    def shown(values: np.ndarray, sign: str = "") -> str:
        low, high = np.quantile(values[1:], [0.025, 0.975])
        return f"{values[0]:{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"

    print(title)
    for model, own in scores.items():
        lead = "" if model == "ensemble" else f"  lead {shown(scores['ensemble'] - own, '+')}"
        print(f"  {model:12}{shown(own)}{lead}", flush=True)


def main(folder: Path, names: list[str], python: Path | None, cores: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        seconds, tasks = run_samefold(folder, name, cores), tasks_of(config_of(name))
        per_fold = seconds / sum(len(splits.folds) for *_, splits in tasks)
        tables = folder / "results" / name / "tables"
        fitting = read_csv(tables / "units.csv")[["tuning_seconds", "fit_seconds"]].sum(axis=None)
        print(f"{name}: {per_fold:.0f} CPU seconds a fold, {fitting / seconds:.0%} in fitting")
        for table, task, splits in tasks:
            rows = np.concatenate([fold.test for fold in splits.folds])
            ours = read_csv(tables / f"predictions_{task.name}.csv")
            ours = ours[(ours["model"] == "ensemble") & (ours["protocol"] == splits.protocol)]
            ours = ours.set_index("row").loc[rows]
            own = task.kind.predictions(ours)
            calls = {
                "ensemble": [own.proba[:, 0] if own.decided is None else own.decided],
                "extra trees": [extra_trees(table, task, splits, fold) for fold in splits.folds],
            }
            for fold in splits.folds if python else []:
                path = folder / f"autogluon_{name}_{task.name}_{splits.protocol}_{fold.number}.json"
                predicted = autogluon(path, python, table, task, fold, per_fold)
                calls.setdefault("AutoGluon", []).append(predicted)
            pooled = {model: np.concatenate(each) for model, each in calls.items()}
            report(f"{name}, {task.name}, {splits.protocol}", task, rows, pooled)
            coverage = read_csv(tables / "coverage.csv").set_index(["target", "protocol", "model"])
            own_coverage = coverage.loc[task.name, splits.protocol, "ensemble"]
            print("  " + ", ".join(f"{key} {value:.3f}" for key, value in own_coverage.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("results/accuracy"))
    parser.add_argument("--datasets", nargs="+", choices=CONFIGS | NUMERIC, default=list(CONFIGS))
    parser.add_argument("--autogluon", type=Path, help="the Python of an environment that has it")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--numeric", action="store_true", help="the tables with a numeric target")
    options = parser.parse_args()
    main(
        options.folder,
        list(NUMERIC) if options.numeric else options.datasets,
        options.autogluon,
        options.cores,
    )
