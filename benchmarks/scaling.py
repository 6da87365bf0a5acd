"""How stages grow with rows and columns, and planning with jobs. All data are simulated."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from side_by_side import Run, isolated

from samefold import deep
from samefold.analysis.scorer import Scorer
from samefold.analysis.scores import pooled_scores
from samefold.data.simulate import simulate_scaffolds
from samefold.data.tables.table_file import load_table
from samefold.folds.audit.audit import audit
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.models.registry import networks
from samefold.targets.decision import fit_rule
from samefold.targets.evidence import Evidence
from samefold.targets.metrics.panel import METRICS
from samefold.targets.task import define_task
from samefold.training.fitting.ensemble_weights import select_weights
from samefold.workflow.config.study import load_study

STUDY = {
    "name": "scaling",
    "data": {"simulate": {}, "group": "Study", "ignore": ["Cell Response"]},
    "targets": {"t": {"column": "Printability"}},
    "protocols": {"p": {"kind": "grouped"}},
}


def stages(folder: Path, rows: int) -> dict[str, Callable[[], Any]]:
    study, path = load_study(STUDY), folder / f"{rows}.csv"
    simulate_scaffolds(rows, rows // 20).to_csv(path, index=False)
    table, protocol = load_table(path, study.reading), study.protocols["p"]
    task = define_task(table, study.targets["t"], study.selection)
    splits = make_splits(table, task, protocol, study.validation, 0)
    split = preprocess_fold(table, task, splits, 0, [])[0].inner[0]
    matrices = split.X, split.y, split.X_val, split.y_val
    params = networks()["MLP"].defaults | {"max_epochs": 1}
    network = deep.train("MLP", params, *matrices, 4, "cpu")[0]
    proba, groups = np.random.default_rng(0).dirichlet([1] * 4, rows), task.group_codes()
    predicted = {"y": task.y, "proba": proba, "training_y": task.y, "training_proba": proba}
    evidence = Evidence(rows=task.rows, inner=groups % 5, groups=groups, **predicted)
    classes, rule = np.array(task.classes), fit_rule(evidence, study.deciding, "macro_f1", None, 0)
    predictions = pd.DataFrame(
        {"protocol": "p", "model": "m", "fold": groups % 5, "repeat": 0, "group": groups}
        | {"row": task.rows, "y_true": classes[task.y], **task.kind.decision_columns(proba, rule)}
    )
    scorer = Scorer(task.kind, METRICS["macro_f1"], study.statistics, 0)
    return {
        "reading": lambda: load_table(path, study.reading),
        "audit": lambda: audit(table, [task], [protocol], study.validation, 0, {}),
        "folds": lambda: make_splits(table, task, protocol, study.validation, 0),
        "preprocessing": lambda: preprocess_fold(table, task, splits, 0, []),
        "an epoch of MLP": lambda: deep.train("MLP", params, *matrices, 4, "cpu"),
        "prediction": lambda: deep.predict_proba(network, split.X, "cpu"),
        "decision rule": lambda: fit_rule(evidence, study.deciding, "macro_f1", None, 0),
        "ensemble weights": lambda: select_weights(
            [evidence] * 7, np.eye(evidence.proba.shape[1])[evidence.y], 0
        ),
        "metrics, intervals": lambda: pooled_scores(predictions, scorer),
    }


def timed(_: int) -> tuple[float, float]:
    started = time.perf_counter()
    STAGE()
    return time.perf_counter() - started, np.nan


def fastest(stage: Callable[[], Any]) -> Run:
    global STAGE  # a forked process inherits it; a lambda could not be sent there
    STAGE = stage
    return min((isolated(timed, number) for number in range(3)), key=lambda run: run.seconds)


def rows(folder: Path) -> None:
    few, many = stages(folder, 5_000), stages(folder, 50_000)
    print("From 5,000 rows to 50,000, the fastest of three runs:")
    for name in few:
        a, b = fastest(few[name]), fastest(many[name])
        print(
            f"{name:20}{b.seconds / a.seconds:5.1f}× {a.seconds:7.3f} s to {b.seconds:7.3f} s"
            f"{a.megabytes:6.0f} MB to {b.megabytes:4.0f} MB",
            flush=True,
        )


def columns(folder: Path) -> None:
    """100 rows of three kinds of omics data, with one cell in a hundred `NA`."""
    rng = np.random.default_rng(0)
    kinds = {
        "intensities": lambda size: rng.normal(8, 2, size).round(4),
        "counts": lambda size: rng.negative_binomial(2, 0.05, size),
        "genotypes": lambda size: rng.binomial(2, 0.3, size),
    }
    study = load_study(STUDY | {"data": {"path": "wide.csv", "group": "Study"}})
    labels = {"Study": np.arange(100) // 4, "Printability": rng.integers(0, 2, 100)}
    print("CPU seconds at 2,000 columns and at 20,000:")
    for name, draw in kinds.items():
        seconds = []
        for width in (2_000, 20_000):
            cells = np.where(rng.random((100, width)) < 0.01, "NA", draw((100, width)).astype(str))
            wide = pd.DataFrame(cells, dtype=object).add_prefix("g").assign(**labels)
            wide.to_csv(folder / "wide.csv", index=False)
            started = time.process_time()
            table = load_table(folder / "wide.csv", study.reading)
            read = time.process_time()
            task = define_task(table, study.targets["t"], study.selection)
            audit(table, [task], list(study.protocols.values()), study.validation, 0, {})
            seconds.append((read - started, time.process_time() - read))
        for stage, few, many in zip(("reading", "audit"), *seconds, strict=True):
            print(f"{name:12}{stage:8}{many / few:5.1f}× {few:6.2f} to {many:6.2f}", flush=True)


def jobs(folder: Path) -> None:
    """10 models on 100 folds, with a job to tune and a job to train for each."""
    models = {f"m{n}": {"class": "sklearn.dummy.DummyClassifier"} for n in range(10)}
    config = STUDY | {"models": list(models), "custom_models": models}
    config["protocols"] = {f"p{n}": {"kind": "random", "folds": 10} for n in range(10)}
    config["statistics"] = {"draws": 0}
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    for run in ("The study", *["A rerun with nothing to do"] * 3):
        started = time.perf_counter()
        command = [sys.executable, "-m", "samefold", "run", "study.yaml", "tables"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        done = len(list(folder.rglob("logs/**/*.log")))
        print(f"{run}, {done} jobs: {time.perf_counter() - started:.1f} s", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=("rows", "columns", "jobs"))
    with tempfile.TemporaryDirectory() as name:
        {"rows": rows, "columns": columns, "jobs": jobs}[parser.parse_args().part](Path(name))
