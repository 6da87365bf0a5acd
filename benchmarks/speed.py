"""samefold's training against the published networks and maldideepkit. See benchmarks/README.md."""

import argparse
import os
import time
from functools import partial
from typing import Any

os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # or looking for a GPU would rule out forking

import numpy as np
import optuna
import torch
import torch._dynamo  # the baselines' optimisers import it, which is not to be timed
from datasets import config_of, tasks_of
from side_by_side import alternate, isolated, published_networks, summary
from sklearn.metrics import f1_score
from torch.utils.flop_counter import FlopCounterMode

from samefold import MaldiTransformerClassifier, deep
from samefold.core.settings import Block, Deciding, Tuning, Unit
from samefold.core.software import device_name
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.unit import final_fit
from samefold.training.precision import has_bfloat16
from samefold.training.tuning.search import search

POINTS = {"small": (1, 64, 32), "middle": (3, 256, 64), "large": (6, 512, 128)}
RULES = [Block(columns="Cell Type", encode="binary"), Block(scale="minmax")]
TRIALS = 30
STACKS = {"one by one": 1, "a trial": 5, "three trials": 15}
"""Members in a stack. A study makes the first two; the last is what joining trials would gain."""
STEPS_OF_SLOW = {"middle": 4, "large": 1}
"""1D_CNN and FT_Transformer take minutes an epoch on a CPU, so they get this many batches."""


def fold_of(number: int) -> tuple[Any, ...]:
    """A random fold of Printability: its matrices, preprocessors, test rows and their classes."""
    table, task, splits = MLATE
    fold = splits.folds[number % len(splits.folds)]
    data, preprocessors = preprocess_fold(table, task, splits, fold.number, RULES)
    return data, preprocessors, table.inputs(fold.test), task.y[fold.test]


def settings(point: str) -> dict[str, Any]:
    sizes = dict(zip(("n_layers", "hidden_dim", "batch_size"), POINTS[point], strict=True))
    return sizes | {
        "optimizer": "AdamW",
        "activation": "GELU",
        "dropout": 0.2,
        "lr": 1e-3,
        "weight_decay": 1e-4,
    }


def epoch(
    side: str, name: str, params: dict, rows: tuple, device: str, seed: int
) -> tuple[float, float]:
    """The median epoch after the first, validation included."""
    ends: list[float] = []

    def report(*_: Any) -> None:
        ends.append(time.perf_counter())
        if len(ends) > 1 and ends[-1] - ends[0] > 0.7:
            raise optuna.TrialPruned

    train = deep.train if side == "ours" else PUBLISHED.train
    try:
        train(name, params | {"max_epochs": 999}, *rows, 4, device, 999, report, seed)
    except optuna.TrialPruned:
        return float(np.median(np.diff(ends))), np.nan
    raise RuntimeError(f"{name} diverged.")


def product_rate(_: int) -> tuple[float, float]:
    """Seconds per floating-point operation in a large float32 product."""
    matrix, times = torch.randn(1024, 1024), []
    for _ in range(20):
        started = time.perf_counter()
        matrix @ matrix
        times.append(time.perf_counter() - started)
    return min(times) / (2 * 1024**3), np.nan


def operations(name: str, params: dict, rows: tuple) -> float:
    """In the matrix products of one of our epochs."""
    network, counted = deep.build(name, rows[0].shape[1], 4, params), FlopCounterMode(display=False)
    with counted:
        network(torch.tensor(rows[0][:2]))
    return counted.get_total_flops() / 2 * (3 * len(rows[0]) + len(rows[2]))


def epochs(options: argparse.Namespace, device: str) -> None:
    split, per_operation = fold_of(0)[0].inner[0], isolated(product_rate, 0).seconds
    print(f"\nAn epoch. Float32 products run at {1e-9 / per_operation:.0f} GFLOP/s on a core.")
    for point in options.points:
        params, ratios = settings(point) | {"precision": options.precision}, []
        for name in options.networks:
            share = 1.0
            if device == "cpu" and name in ("1D_CNN", "FT_Transformer") and point in STEPS_OF_SLOW:
                share = STEPS_OF_SLOW[point] * params["batch_size"] / len(split.y)
            parts = (split.X, split.y, split.X_val, split.y_val)
            rows = tuple(part[: round(share * len(part))] for part in parts)
            sides = (partial(epoch, s, name, params, rows, device) for s in ("ours", "theirs"))
            ours, theirs = alternate(*sides, options.rounds)
            least = per_operation * operations(name, params, rows)
            limit = f"{least / np.median([run.seconds for run in ours]):.0%} of that rate"
            ratios.append(summary(f"{name}, {point}", ours, theirs, limit * (device == "cpu")))
        print(f"{'geometric mean':32}{np.exp(np.log(ratios).mean()):5.1f}×")


def members_epoch(side: str, name: str, device: str, seed: int) -> tuple[float, float]:
    """CPU seconds of five inner folds' fits as a study makes them, for each member and epoch."""
    table, task, splits = tasks_of(config_of("mlate", models=[name], tuning={"inner_folds": 5}))[0]
    data = preprocess_fold(table, task, splits, seed % len(splits.folds), RULES)[0]
    params = settings("middle") | {"n_layers": 2, "hidden_dim": 128, "max_epochs": 400}
    place = {"target": task.name, "protocol": "random", "fold": 0, "model": name}
    unit = Unit(**place, seed=seed, device=device, precision="float32")
    fitter, started = Fitter(unit, Tuning(), data), time.process_time()
    if side == "theirs":
        rows = [(split.X, split.y, split.X_val, split.y_val) for split in data.inner]
        histories = [
            PUBLISHED.train(name, params, *arrays, 4, device)[1]["history"] for arrays in rows
        ]
    else:
        size, splits = STACKS[side], data.inner * max(1, STACKS[side] // len(data.inner))
        seeds, params = (
            [fitter.fit_seed(0, n) for n in range(len(splits))],
            fitter.model.defaults | params,
        )
        histories = [
            member.history
            for at in range(0, len(splits), size)
            for member in fitter.fit_many(params, splits[at : at + size], seeds[at : at + size])
        ]
    return (time.process_time() - started) / sum(map(len, histories)), np.nan


def stacks(options: argparse.Namespace, device: str) -> None:
    print("\nA member's epoch, of five inner folds that stop early. 2 × 128, batch 64, float32.")
    for side in STACKS:
        ratios = []
        for name in (n for n in ("MLP", "ResNet", "TabNet_Lite") if n in options.networks):
            sides = (partial(members_epoch, which, name, device) for which in (side, "theirs"))
            ratios.append(summary(f"{name}, {side}", *alternate(*sides, options.rounds)))
        print(f"{'geometric mean':32}{np.exp(np.log(ratios).mean()):5.1f}×")


def our_search(name: str, precision: str, device: str, number: int) -> tuple[float, float]:
    data, preprocessors, test, y = fold_of(number)
    place = {"target": "printability", "protocol": "random", "fold": number, "model": name}
    unit = Unit(**place, seed=42, device=device, precision=precision)
    fitter, started = Fitter(unit, Tuning(trials=TRIALS), data), time.perf_counter()
    model, _ = final_fit(fitter, search(fitter), preprocessors, *MLATE[1:], Deciding())
    seconds = time.perf_counter() - started
    return seconds, f1_score(y, model.predict_proba(test).argmax(axis=1), average="macro")


def their_search(name: str, device: str, number: int) -> tuple[float, float]:
    """The manuscript's: TPE with median pruning, then the best settings again."""
    data, preprocessors, test, y = fold_of(number)
    split, started = data.inner[0], time.perf_counter()
    rows = (split.X, split.y, split.X_val, split.y_val, 4, device)

    def objective(trial: optuna.Trial) -> float:
        def report(epoch: int, score: float) -> None:
            trial.report(score, epoch)
            if trial.should_prune():
                raise optuna.TrialPruned

        record = PUBLISHED.train(name, PUBLISHED.suggest(trial), *rows, report=report)[1]
        return record.get("best_val_macro_f1", 0.0)

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=42 + number),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=5, n_warmup_steps=15),
    )
    study.optimize(objective, TRIALS)
    network, _ = PUBLISHED.train(name, study.best_params, *rows)
    seconds = time.perf_counter() - started
    proba = PUBLISHED.predict_proba(network, preprocessors[0].transform(test), device)
    return seconds, f1_score(y, proba.argmax(axis=1), average="macro")


def searches(options: argparse.Namespace, device: str) -> None:
    print(f"\nA search of {TRIALS} trials and its final model. Each round is another fold.")
    for name in (name for name in ("ResNet", "MLP") if name in options.networks):
        ours, theirs = alternate(
            partial(our_search, name, options.precision, device),
            partial(their_search, name, device),
            options.rounds,
        )
        a, b = (np.mean([run.score for run in side]) for side in (ours, theirs))
        summary(name, ours, theirs, f"test macro F1 {a:.3f} against {b:.3f}")


def transformer_fit(kind: Any, extra: dict, seed: int) -> tuple[float, float]:
    """One step on 32 spectra, and the validation of 4."""
    X = np.random.default_rng(seed).random((36, 6000), dtype=np.float32)
    started = time.perf_counter()
    kind(epochs=1, warmup_epochs=0, random_state=seed, **extra).fit(X, np.arange(36) % 2)
    return time.perf_counter() - started, np.nan


def transformer(options: argparse.Namespace, device: str) -> None:
    import maldideepkit

    print("\nA step of the default transformer, 32 × 6,000 bins.")
    shared = {"device": device, "use_amp": options.precision != "float32"}
    kinds = (MaldiTransformerClassifier, maldideepkit.MaldiTransformerClassifier)
    sides = (partial(transformer_fit, kind, shared) for kind in kinds)
    summary("MaldiTransformer", *alternate(*sides, options.rounds))


PARTS = {"epochs": epochs, "stacks": stacks, "transformer": transformer, "searches": searches}
MLATE = tasks_of(config_of("mlate", models=["MLP"]))[0]
PUBLISHED = published_networks()

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--points", nargs="+", choices=POINTS, default=list(POINTS))
    parser.add_argument("--networks", nargs="+", choices=deep.names(), default=deep.names())
    parser.add_argument("--precision", choices=("auto", "float32"), default="auto")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    bfloat16 = "with" if has_bfloat16(torch.device("cpu")) else "without"
    print(f"torch {torch.__version__} on {device_name('cpu')}, {bfloat16} bfloat16.")
    for device in ["cuda"] * torch.cuda.is_available() + ["cpu"]:
        print(f"\n== {device}: how many times faster samefold is, and the range over rounds")
        for part in options.parts:
            PARTS[part](options, device)
