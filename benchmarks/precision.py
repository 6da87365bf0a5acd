"""Whether training in bfloat16 costs accuracy: the same fits in both precisions, on real data."""

import argparse

import numpy as np
import torch
from datasets import CONFIGS, config_of, tasks_of
from scipy import stats
from sklearn.metrics import f1_score

from samefold import deep
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.models.registry import networks

NETWORKS = {
    "MLP": {"hidden_dim": 256, "batch_size": 128},
    "ResNet": {"hidden_dim": 256, "batch_size": 128},
    "FT_Transformer": {"hidden_dim": 32, "n_layers": 1, "batch_size": 128},
}
WIDEST = 200
"""Attention over more features than this takes too long."""


def scores(dataset: str, repeat: int) -> np.ndarray:
    """Test macro F1 of each network and fold of the first task, in float32 and in bfloat16."""
    table, task, splits = tasks_of(config_of(dataset, models=["MLP"]))[0]
    pairs, k = [], len(task.classes)
    for fold in splits.folds:
        data, preprocessors = preprocess_fold(table, task, splits, fold.number, [])
        split, test = data.inner[0], preprocessors[0].transform(table.inputs(fold.test))
        seed = repeat * len(splits.folds) + fold.number
        for name, size in NETWORKS.items():
            if name == "FT_Transformer" and test.shape[1] > WIDEST:
                continue
            params = networks()[name].defaults | size | {"max_epochs": 40}
            rows = split.X, split.y, split.X_val, split.y_val
            for precision in ("float32", "bfloat16"):
                options = {"patience": 10, "seed": seed, "precision": precision}
                network, _ = deep.train(name, params, *rows, k, "cpu", **options)
                predicted = deep.predict_proba(network, test, "cpu").argmax(axis=1)
                pairs.append(f1_score(task.y[fold.test], predicted, average="macro"))
    return np.reshape(pairs, (-1, 2))


def report(title: str, pairs: np.ndarray) -> None:
    (exact, reduced), test = pairs.mean(axis=0), stats.ttest_rel(pairs[:, 1], pairs[:, 0])
    low, high = test.confidence_interval()
    print(
        f"{title:14}{len(pairs):3} pairs: float32 {exact:.3f}, bfloat16 {reduced:.3f}, "
        f"difference {reduced - exact:+.3f} ({low:+.3f} to {high:+.3f})",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", choices=CONFIGS, default=list(CONFIGS))
    parser.add_argument("--repeats", nargs="+", type=int, default=[0], help="each has its seeds")
    options, each = parser.parse_args(), []
    torch.set_num_threads(1)
    for dataset in options.datasets:
        each.append(np.vstack([scores(dataset, repeat) for repeat in options.repeats]))
        report(dataset, each[-1])
    report("all", np.vstack(each))
