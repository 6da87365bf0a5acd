"""AutoGluon on one fold and one core. It needs an older pandas, and so an environment of its own.

It runs the `best_quality_v150` preset, bagged over the given inner folds, so that it too validates
on unseen groups.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import pandas as pd
from autogluon.tabular import TabularPredictor


def main(data: str, output: str, seconds: str, metric: str) -> None:
    rows = pd.read_csv(data)
    training, test = rows[rows["inner"] >= 0], rows[rows["inner"] < 0]
    started = time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        predictor = TabularPredictor(
            "label",
            problem_type=None if metric == "f1_macro" else "regression",
            eval_metric=metric,
            groups="inner",
            path=f"{folder}/fit",
            verbosity=0,
        ).fit(
            training,
            presets="best_quality_v150",
            time_limit=float(seconds),
            num_cpus=1,
            num_gpus=0,
            ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
        )
        record = {
            "predicted": predictor.predict(test.drop(columns="label")).tolist(),
            "models": predictor.model_names(),
            "failed": predictor.model_failures().get("model", pd.Series()).tolist(),
            "seconds": time.process_time() - started,
        }
    Path(output).write_text(json.dumps(record))


if __name__ == "__main__":
    main(*sys.argv[1:])
