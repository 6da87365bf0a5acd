"""The three other spectral classifiers against maldideepkit's, on MicroMass and on a CPU.

Each round is another fold. See benchmarks/README.md.
"""

import time
from functools import partial
from typing import Any

import maldideepkit
import numpy as np
import torch._dynamo  # noqa: F401 (the baseline's optimiser imports it, which is not to be timed)
from datasets import config_of, tasks_of
from side_by_side import alternate, summary
from sklearn.metrics import balanced_accuracy_score

import samefold

# At their default sizes the convolutional two take from minutes to hours a fit.
SETTINGS = {
    "MaldiMLPClassifier": {"epochs": 15},
    "MaldiCNNClassifier": {"epochs": 10, "channels": (8, 16)},
    "MaldiResNetClassifier": {
        "epochs": 10,
        "warmup_epochs": 1,
        "learning_rate": 0.01,
        "stem_channels": 16,
        "stem_stride": 2,
        "use_stem_pool": True,
        "stage_channels": (16, 32),
        "blocks_per_stage": (1, 1),
    },
}


def fit(kind: Any, number: int) -> tuple[float, float]:
    fold = SPLITS.folds[number]
    X, X_test = (100 * TABLE.inputs(rows) for rows in (fold.train, fold.test))
    classifier = kind(**SETTINGS[kind.__name__], device="cpu", random_state=number)
    started = time.process_time()
    classifier.fit(X, TASK.y[fold.train])
    seconds = time.process_time() - started
    return seconds, balanced_accuracy_score(TASK.y[fold.test], classifier.predict(X_test))


TABLE, TASK, SPLITS = tasks_of(config_of("micromass"))[0]

if __name__ == "__main__":
    for name in SETTINGS:
        fits = (partial(fit, getattr(package, name)) for package in (samefold, maldideepkit))
        sides = alternate(*fits, 3)
        ours, theirs = (np.mean([run.score for run in side]) for side in sides)
        summary(name, *sides, f"balanced accuracy {ours:.3f} against {theirs:.3f}")
