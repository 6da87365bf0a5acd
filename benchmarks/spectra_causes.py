"""What a network needs to learn from spectra, one change at a time. See benchmarks/README.md.

Besides MicroMass there are three sets made from MALDIrppa's spectra: their picked peaks, and both
forms with a SIMULATED resistance. Each model is fitted once a fold, untuned.
"""

import argparse
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from datasets import spectra_config, tasks_of
from scipy.signal import find_peaks
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from threadpoolctl import threadpool_limits

from samefold import SpectrumAugment
from samefold.folds.preprocessing import spectrum_scaler
from samefold.folds.preprocessing.matrices import Matrices
from samefold.models.registry import builtin_models
from samefold.training.fitting.member import Request, fit_many

FOLDS, PPM = 3, 500


@dataclass(frozen=True)
class Change:
    model: str = "MaldiTransformer"
    params: dict[str, Any] = field(default_factory=dict)
    without: str = ""
    """A step of the scaling, or "all"."""


CHANGES = {
    "transformer": Change(),
    "forest": Change("random_forest"),
    "forest, plain scaling": Change("random_forest", without="all"),
    "plain scaling": Change(without="all"),
    "mean pooling": Change(params={"pool": "mean"}),
    "plain scaling and mean pooling": Change(params={"pool": "mean"}, without="all"),
    **{name: Change(name) for name in ("MaldiMLP", "MaldiCNN", "MaldiResNet")},
    "MaldiResNet, mean pooling": Change("MaldiResNet", {"pool": "mean"}),
    "logistic regression": Change("logistic_regression"),
    **{f"no {step}": Change(without=step) for step in ("blur", "weights", "compression")},
    "mixup and CutMix": Change(params={"mixup_alpha": 0.4, "cutmix_alpha": 1.0}),
    "shifts": Change(params={"augment": SpectrumAugment(mz_shift_max_bins=1)}),
    **{f"patches of {n}": Change(params={"patch_size": n}) for n in (256, 32)},
    **{f"{n} epochs": Change(params={"max_epochs": n}) for n in (10, 60)},
}


def picked(X: np.ndarray, mz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each spectrum's 60 to 120 most prominent peaks, with errors of mass, in bins of 3 Da."""
    lists = []
    for row in X:
        at, found = find_peaks(row, prominence=0)
        at = at[np.argsort(-found["prominences"])[: rng.integers(60, 121)]]
        left, top, right = row[at - 1], row[at], row[at + 1]
        apex = mz[at] + (mz[1] - mz[0]) * (right - left) / (2 * (2 * top - left - right) + 1e-12)
        apex *= 1 + 1e-6 * PPM * (rng.normal() + rng.normal(0, 0.5, len(at)))
        lists.append(np.histogram(apex, np.arange(2500, 13001, 3), weights=top)[0])
    return np.array(lists) / np.sum(lists, axis=1, keepdims=True)


def marked(
    X: np.ndarray, carries: np.ndarray, height: float, width: float, rng: np.random.Generator
) -> np.ndarray:
    """With a peak for each column of `carries`, `width` bins wide, that strays by about a bin."""
    bins = np.arange(X.shape[1])
    for carriers in carries.T:
        place = rng.integers(len(bins) // 10, len(bins) * 7 // 10) + rng.normal(size=len(X)).round()
        heights = carriers * height * rng.lognormal(0, 0.4, len(X))
        X = X + heights[:, None] * np.exp(-0.5 * ((bins - place[:, None]) / width) ** 2)
    return X


def studies(folder: Path, seed: int) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    table, task, _ = tasks_of(spectra_config("rppa", folder, FOLDS))[0]
    rows = np.flatnonzero(table.spectra.usable)
    profiles, culture = table.inputs(rows), pd.factorize(task.group_codes()[rows])[0]
    peaks = picked(profiles, table.spectra.mz, rng)
    resistant = rng.permutation(culture.max() + 1) < 25
    carries = (rng.random((len(resistant), 3)) < np.where(resistant, 0.7, 0.05)[:, None])[culture]
    label = np.where(resistant, "R", "S")[culture]
    made = {
        "peaks": (peaks, task.y[rows]),
        "resistance": (marked(profiles, carries, 2 * profiles.mean(), 1.2, rng), label),
        "resistance_peaks": (marked(peaks, carries, np.median(peaks[peaks > 0]), 0.1, rng), label),
    }
    configs = {"micromass": spectra_config("micromass", folder, FOLDS)}
    for name, (X, y) in made.items():
        np.save(folder / f"{name}.npy", X)
        pd.DataFrame({"y": y, "culture": culture}).to_csv(folder / f"{name}.csv", index=False)
        configs[name] = configs["micromass"] | {
            "data": {"path": str(folder / f"{name}.csv"), "group": "culture"},
            "spectra": {"matrix": str(folder / f"{name}.npy"), "transform": "none"},
            "targets": {"y": {"column": "y"}},
        }
    return {name: tasks_of(config | {"seed": seed})[0] for name, config in configs.items()}


def scaler(table: Any, task: Any, rows: np.ndarray, without: str) -> spectrum_scaler.SpectrumScaler:
    def relevance(X: np.ndarray) -> np.ndarray:
        return np.ones(X.shape[1]) if without == "weights" else task.kind.relevance(X, task.y[rows])

    constants = {"blur": {"WIDER": 0}, "compression": {"KNEE": 1e6}}.get(without, {})
    with mock.patch.dict(vars(spectrum_scaler), constants):
        fitted = spectrum_scaler.SpectrumScaler.fit(table.spectra, table.inputs(rows), relevance)
    return replace(fitted, emphasis=None) if without == "all" else fitted


def score(change: Change, table: Any, task: Any, splits: Any) -> float:
    """The mean over the folds of balanced accuracy, or with two classes of AUROC."""
    model, scores = builtin_models()[change.model], []
    for fold in splits.folds:
        train, validation = fold.inner[0].train, fold.inner[0].validation
        scale = scaler(table, task, train, change.without).transform
        X, X_val, X_test = (scale(table.inputs(part)) for part in (train, validation, fold.test))
        request = Request(
            model=model,
            params={**model.defaults, **change.params},
            data=Matrices(X, task.y[train], X_val, task.y[validation]),
            kind=task.kind,
            seed=fold.number,
            device="cpu",
            threads=1,
            patience=15,
            stopping_metric="log_loss",
        )
        proba, y = next(fit_many([request])).outputs(X_test), task.y[fold.test]
        scores.append(
            roc_auc_score(y, proba[:, 1])
            if task.kind.width == 2
            else balanced_accuracy_score(y, proba.argmax(axis=1))
        )
    return float(np.mean(scores))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("results/spectra"))
    parser.add_argument("--changes", nargs="+", choices=CHANGES, default=list(CHANGES))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    threadpool_limits(1)
    sets = studies(options.folder, options.seed)
    print(" " * 32, *sets, "mean", "CPU seconds", sep=" | ")
    for name in options.changes:
        started = time.process_time()
        found = [score(CHANGES[name], *study) for study in sets.values()]
        shown = (f"{value:.3f}" for value in (*found, np.mean(found)))
        print(f"{name:32}", *shown, round(time.process_time() - started), sep=" | ", flush=True)
