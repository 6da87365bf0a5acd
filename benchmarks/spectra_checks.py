"""What alignment is worth, and how often the audit raises a false alarm, on MALDIrppa's spectra.

python benchmarks/spectra_checks.py rppa    # the folder that config/examples/rppa.yaml expects
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score

from samefold.core.settings import (
    Group,
    Preparation,
    Protocol,
    Reading,
    Selection,
    Spectra,
    Target,
    Validation,
)
from samefold.data.spectra.collection import with_spectra
from samefold.data.table import Table
from samefold.data.tables.table_file import load_table
from samefold.folds.audit.batches import batch_findings
from samefold.folds.audit.drift import drift_findings
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.targets.task import Task, define_task

RNG = np.random.default_rng(1)


def drifted(table: Table, stretches: np.ndarray, align: bool = False) -> Table:
    spectra = table.spectra
    rows = [
        np.interp(spectra.mz, spectra.mz * (1 + s), x)
        for s, x in zip(stretches, spectra.matrix, strict=True)
    ]
    how = replace(spectra.preparation, align=align)
    return replace(table, spectra=replace(spectra, matrix=np.float32(rows), preparation=how))


def score(table: Table, task: Task) -> float:
    splits = make_splits(table, task, Protocol(name="p", kind="grouped"), Validation(), 1)
    predicted = task.y.copy()
    for fold in splits.folds:
        data, fitted = preprocess_fold(table, task, splits, fold.number, [])
        model = LogisticRegression(max_iter=300).fit(data.whole.X, data.whole.y)
        predicted[fold.test] = model.predict(fitted[-1].transform(table.inputs(fold.test)))
    return balanced_accuracy_score(task.y[task.rows], predicted[task.rows])


def warns_of_batch(table: Table, task: Task, effect: float) -> bool:
    """Each culture gets a made-up day, plate and instrument, and a label that the last may sway."""
    cultures, names = pd.factorize(task.groups)
    instrument = RNG.integers(0, 2, len(names))
    resistant = RNG.random(len(names)) < 0.3 + effect * (instrument - 0.5)
    made_up = {
        "instrument": instrument.astype(str),
        "plate": RNG.integers(0, 12, len(names)).astype(str),
        "date": (np.datetime64("2018-01-01") + 4 * RNG.integers(0, 30, len(names))).astype(str),
    }
    batches = {key: labels[cultures] for key, labels in made_up.items()}
    records = table.spectra.records.assign(**batches)
    table = replace(table, spectra=replace(table.spectra, records=records))
    task = replace(task, y=resistant[cultures].astype(int))
    return any(batch_findings(table, task, int(RNG.integers(1e9))))


def warns_of_drift(table: Table, task: Task, stretch: float, seed: int) -> bool:
    holdout = Protocol(name="p", kind="grouped", test_fraction=0.4)
    splits = make_splits(table, task, holdout, Validation(), seed)
    tested = drifted(table, np.full(len(table), stretch)).spectra if stretch else table.spectra
    return any(drift_findings(table.spectra, tested, task, splits, seed))


def main(folder: str) -> None:
    table = with_spectra(
        load_table(Path(folder, "labels.csv"), Reading()),
        Spectra(root=folder, column="SpectID", unusable="drop"),
        Preparation(min_mz=2500, max_mz=13000, bin_width=6),
    )
    task = define_task(
        table, Target(name="t", column="Isolate"), Selection(group=Group(column="culture"))
    )
    for most in (0, 3e-3):
        stretches = RNG.uniform(-most, most, len(table))
        without, aligned = (
            score(drifted(table, stretches, align), task) for align in (False, True)
        )
        print(f"Drift of up to {most * 1e6:.0f} ppm: {without:.3f} as it is, {aligned:.3f} aligned")
    for effect, tries in ((0, 300), (0.4, 50)):
        warned = sum(warns_of_batch(table, task, effect) for _ in range(tries))
        print(f"Instruments {effect:.0%} apart in resistance: {warned} of {tries} warned")
    seeds = np.random.default_rng(1)
    for stretch, tries in ((0, 100), (1e-3, 20)):
        warned = sum(
            warns_of_drift(table, task, stretch, int(seeds.integers(1e9))) for _ in range(tries)
        )
        print(f"Test spectra {stretch * 1e6:.0f} ppm off: {warned} of {tries} warned")


if __name__ == "__main__":
    main(*sys.argv[1:])
