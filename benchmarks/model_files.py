"""Ways to store a fitted estimator: their size, exactness and CPU time.

    pip install treelite skl2onnx onnxruntime skops
    python benchmarks/model_files.py

Every file is deflated as a model's archive is. A method that lacks a model has no row for it.
"""

import io
import os
import pickle
import time
import zipfile
import zlib
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd
import skl2onnx
import skops.io
import treelite

from samefold.core.zips import Zip
from samefold.models.registry import builtin_models, file_of
from samefold.targets.classification import Classes
from samefold.training.fitting.conventional_member import as_data, from_data
from samefold.training.fitting.parts import as_files, from_files

MODELS = ["random_forest", "extra_trees", "hist_gradient_boosting", "svm", "knn"]
ROWS = 20_000
KIND = Classes(name="strength", classes=["low", "middle", "high"])


def methods(model, X):
    """For each, a function that saves an estimator and one that gives back its predict_proba."""

    def to_arrays(estimator):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
            for name, content in as_files(as_data(model, estimator)).items():
                archive.writestr(name, content)
        return file.getvalue()

    def from_arrays(content):
        data = from_files(Zip(io.BytesIO(content)))
        return from_data(model, KIND, data, None, False).estimator

    def from_skops(content):
        return skops.io.loads(content, trusted=skops.io.get_untrusted_types(data=content))

    def from_treelite(content):
        trees = treelite.Model.deserialize_bytes(content)
        return lambda rows: treelite.gtil.predict(trees, rows, nthread=1)[:, 0]

    def to_onnx(estimator):
        options = {"raw_scores": True} if model.name == "svm" else {}
        return skl2onnx.to_onnx(estimator, X[:1], options={"zipmap": False} | options)

    def from_onnx(content):
        (options := onnxruntime.SessionOptions()).intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(content, options)
        return lambda rows: session.run(None, {"X": rows})[1]

    return {
        "pickle": (pickle.dumps, lambda content: scores(pickle.loads(content))),
        "arrays": (to_arrays, lambda content: scores(from_arrays(content))),
        "skops": (skops.io.dumps, lambda content: scores(from_skops(content))),
        "treelite": (lambda e: treelite.sklearn.import_model(e).serialize_bytes(), from_treelite),
        "ONNX": (lambda estimator: to_onnx(estimator).SerializeToString(), from_onnx),
    }


def scores(estimator):
    return getattr(estimator, "predict_proba", None) or estimator.decision_function


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), round(1000 * (time.process_time() - started))


def measured(name, X, y, new):
    model = builtin_models()[name]
    estimator = file_of(model).build(dict(model.defaults), 0, 1).fit(X, y)
    expected = scores(estimator)(new)
    for method, (save, load) in methods(model, X).items():
        try:
            file, saving = timed(lambda save=save: zlib.compress(save(estimator), 1))
            predict, loading = timed(lambda load=load, file=file: load(zlib.decompress(file)))
            found, predicting = timed(predict, new)
        except Exception as error:
            print(f"{method} lacks {name}: {str(error)[:80]!r}")
            continue
        times = {"save ms": saving, "load ms": loading, "predict ms": predicting}
        error = f"{np.abs(found - expected).max():.0e}"
        yield {"model": name, "method": method, "kB": len(file) // 1000, "error": error} | times


if __name__ == "__main__":
    table = pd.read_csv(Path(os.environ["SAMEFOLD_SHARED"], "data/suite/steel_fatigue.csv"))
    X, y = table.loc[:, "NT":"Mo"].to_numpy(np.float32), pd.qcut(table["Fatigue"], 3, labels=False)
    X, rng = (X - X.mean(axis=0)) / X.std(axis=0), np.random.default_rng(0)
    new = np.column_stack([rng.choice(column, ROWS) for column in X.T])
    rows = [row for name in MODELS for row in measured(name, X, y.to_numpy(), new)]
    print(pd.DataFrame(rows).to_string(index=False))
