"""Our RealMLP against its authors' package, pytabkit: both at their defaults, on the same rows.

It needs `pip install pytabkit==1.8.*`.
"""

import sys

import numpy as np
import torch
from datasets import config_of, tasks_of
from pytabkit import RealMLP_TD_Classifier
from sklearn.metrics import f1_score

from samefold import deep
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.models.registry import networks


def compare(dataset: str) -> None:
    """On its first task. Both keep the epoch with the best validation accuracy."""
    table, task, splits = tasks_of(config_of(dataset, models=["MLP"]))[0]
    params = networks()["RealMLP"].defaults | {"stopping_metric": "accuracy"}
    truth, ours, theirs = [], [], []
    for fold in splits.folds:
        data, preprocessors = preprocess_fold(table, task, splits, fold.number, [])
        split, test = data.inner[0], preprocessors[0].transform(table.inputs(fold.test))
        rows = split.X, split.y, split.X_val, split.y_val
        network, _ = deep.train("RealMLP", params, *rows, len(task.classes), "cpu")
        ours += deep.predict_proba(network, test, "cpu").argmax(axis=1).tolist()
        published = RealMLP_TD_Classifier(device="cpu", n_threads=1, random_state=0).fit(*rows)
        theirs += np.asarray(published.predict(test)).tolist()
        truth += task.y[fold.test].tolist()
    a, b = (f1_score(truth, calls, average="macro") for calls in (ours, theirs))
    print(f"{dataset}: macro F1 {a:.3f} against pytabkit's {b:.3f}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:] or ["mlate", "ctg", "qsar_biodeg"]:
        compare(name)
