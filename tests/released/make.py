"""Store what a release stores, from simulated data, for every later release to open.

    python tests/released/make.py tests/released/version_2.zip

Run it once for each new format, with that release installed. It uses documented names alone.
version_1.zip is from commit a56cf1f, which had no numeric targets.
"""

import json
import pickle
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import samefold
from samefold.data.simulate import simulate_scaffolds

NETWORKS = ["MLP", "ResNet", "1D_CNN", "FT_Transformer", "TabNet_Lite", "NODE_Lite", "RealMLP"]
NETWORKS += ["TabM"]
TREES = ["random_forest", "extra_trees", "bagged_trees", "lightgbm", "xgboost"]
OTHERS = ["majority", "logistic_regression", "knn", "svm", "hist_gradient_boosting", "catboost"]
COMMON = {"statistics": {"draws": 20}, "figures": {"formats": ["png"], "dpi": 50}, "device": "cpu"}
TABLE = COMMON | {
    "name": "table",
    "data": {"path": "simulated.csv", "group": "Study"},
    "targets": {"t": {"column": "Printability", "ordinal": True}},
    "protocols": {"p": {"kind": "grouped", "test_fraction": 0.3}},
    "preprocess": [
        {"columns": "Speed (mm/s)", "impute": {"median_by": "Tissue"}, "scale": "quantile"},
        {"columns": "Cell Line", "encode": "binary"},
    ],
    "models": [*OTHERS, *TREES, *NETWORKS, "ensemble"],
    "final_models": ["logistic_regression", "MLP"],
    "tuning": {"trials": 0, "inner_folds": 2},
    "search": {name: {"n_layers": 1, "hidden_dim": 8, "max_epochs": 3} for name in NETWORKS}
    | {name: {"n_estimators": 3, "class_weight": "balanced"} for name in TREES}
    | {"catboost": {"iterations": 3, "depth": 2}, "hist_gradient_boosting": {"max_iter": 3}}
    | {"logistic_regression": {"trials": 3}},
}
SPECTRA = COMMON | {
    "name": "spectra",
    "data": {"simulate": {"rows": 24, "groups": 12}, "group": "Strain"},
    "spectra": {"column": "file", "max_mz": 12000, "bin_width": 100},
    "targets": {"t": {"column": "Species"}},
    "protocols": {"p": {"kind": "random", "test_fraction": 0.3}},
    "models": ["MaldiTransformer"],
    "tuning": {"trials": 0},
    "search": {"MaldiTransformer": {"embed_dim": 8, "head_dim": 8, "max_epochs": 3}},
}
NUMBERS = COMMON | {
    "name": "numbers",
    "data": {"path": "simulated.csv", "group": "Study"},
    "targets": {"t": {"column": "CaCl2 (mM)", "kind": "regression", "transform": "log"}},
    "protocols": TABLE["protocols"],
    "models": ["svm", "lightgbm", "xgboost", "catboost", "MLP", "ensemble"],
    "tuning": TABLE["tuning"],
    "search": TABLE["search"],
}


def store(folder):
    """Run the studies, save both classifiers, and note what each of them predicts."""
    simulate_scaffolds(90, 12).drop(columns=["Cell Response", "Gellan (%w/v)"]).to_csv(
        folder / "simulated.csv", index=False
    )
    for config in (TABLE, SPECTRA, NUMBERS):
        (folder / f"{config['name']}.yaml").write_text(json.dumps(config))
        command = [sys.executable, "-m", "samefold", "run", f"{config['name']}.yaml"]
        subprocess.run(command, cwd=folder, check=True)

    rows = samefold.read_table(folder / "simulated.csv")[:12]
    bins = np.random.default_rng(0).random((30, 100)) / 50
    expected = {"bins": bins}
    for path in sorted(folder.glob("results/*/[mf]*/**/*.zip")):
        name = path.relative_to(folder).as_posix()
        model, given = samefold.load_model(path), bins if "spectra" in name else rows
        expected[name] = (model.predict_proba if model.classes else model.predict_interval)(given)

    options = {"standardize": True, "calibrate_temperature": True}
    augment = samefold.SpectrumAugment(intensity_jitter=0.1)
    for model in (
        samefold.TabularNetClassifier("ResNet", hidden_dim=8, max_epochs=3, **options),
        samefold.MaldiTransformerClassifier(
            patch_size=25, embed_dim=8, depth=1, head_dim=8, epochs=3, augment=augment, **options
        ),
    ):
        name = type(model).__name__
        model.fit(bins, np.arange(30) % 3).save(folder / name)
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        expected[name] = model.predict_proba(bins)
    np.savez(folder / "expected.npz", **expected)


if __name__ == "__main__":
    left_out = {".snakemake", "logs", "figures", "previews", "report.html", "simulated_spectra"}
    with (
        tempfile.TemporaryDirectory() as scratch,
        zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_LZMA) as archive,
    ):
        store(Path(scratch))
        for file in sorted(Path(scratch).rglob("*")):
            if file.is_file() and left_out.isdisjoint(file.relative_to(scratch).parts):
                archive.write(file, file.relative_to(scratch))
