"""A study with a numeric target beside one of classes, from `init` to `predict`."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from builders import snakemake
from samefold import load_model
from samefold.data.simulate import simulate_scaffolds
from samefold.workflow.commands.predict import predict
from samefold.workflow.commands.status import status

pytestmark = [pytest.mark.xdist_group("numeric"), pytest.mark.usefixtures("warm")]

COLUMN = "Modulus (kPa)"
CONFIG = {
    "name": "s",
    "data": {"path": "rows.csv", "group": "Study", "ignore": ["Viability (%)", "Printability"]},
    "targets": {
        "modulus": {"column": COLUMN, "kind": "regression", "transform": "log"},
        "stiff": {"column": COLUMN, "cut": [25]},
    },
    "protocols": {"p": {"kind": "given", "path": "rows.csv", "column": "fold", "grouped": True}},
    "preprocess": [{"clip": True}],
    "models": ["logistic_regression", "MLP", "ensemble"],
    "tuning": {"trials": 1, "inner_folds": 2},
    "search": {"MLP": {"n_layers": 1, "hidden_dim": 16, "max_epochs": 5}},
    "figures": {"formats": ["png"], "dpi": 50},
    "importance": {"repeats": 1, "models": ["logistic_regression"]},
    "subgroups": ["Tissue"],
    "statistics": {"draws": 50},
}


def rows():
    table = simulate_scaffolds(240, 24, measured=True)
    return table.assign(fold=np.where(table["Study"].str[-2:].astype(int) % 3, "train", "test"))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numeric")
    rows().to_csv(folder / "rows.csv", index=False)
    snakemake(folder, CONFIG)
    return folder / "results/s"


def test_each_target_gets_the_scores_and_figures_of_its_kind(results):
    predictions = pd.read_csv(results / "tables/predictions_modulus.csv")
    assert predictions["y_true"].tolist() == rows()[COLUMN][predictions["row"]].tolist()
    assert predictions.eval("0 < y_low < y_pred < y_high").all()
    scores = pd.read_csv(results / "tables/metrics.csv").set_index(["target", "metric", "model"])
    for model, predicted in predictions.groupby("model"):
        expected = r2_score(predicted["y_true"], predicted["y_pred"])
        assert scores["value"]["modulus", "r2", model] == pytest.approx(expected)
    assert scores["value"]["modulus", "r2", "logistic_regression"] > 0.3
    figures = {path.stem for path in results.glob("figures/*.png")}
    assert {"figure_S10_modulus", "bland_altman_modulus", "roc_stiff"} <= figures
    assert not {"bland_altman_stiff", "roc_modulus"} & figures
    assert re.search("validation rmse .* validation macro_f1", status(results))
    methods = (results / "methods.md").read_text(encoding="utf-8")
    assert "RMSE for modulus and macro F1 for stiff" in methods
    assert "the logarithm of modulus" in methods


def test_a_saved_model_gives_the_tested_predictions_and_intervals(results):
    table = pd.read_csv(results / "tables/predictions_modulus.csv")
    for name, predicted in table.groupby("model"):
        model = load_model(next(results.glob(f"models/modulus/p/{name}/*.zip")))
        tested = rows().iloc[predicted["row"]]
        np.testing.assert_allclose(model.predict(tested), predicted["y_pred"], rtol=1e-6)
        np.testing.assert_allclose(
            model.predict_interval(tested), predicted[["y_low", "y_high"]], 1e-6
        )


def test_predict_writes_a_number_and_its_interval(results, tmp_path):
    rows().drop(columns=COLUMN).head(50).to_csv(tmp_path / "new.csv", index=False)
    made = predict(results, tmp_path / "new.csv", "modulus", None, tmp_path / "out.csv")
    assert list(made)[:4] == ["row", "y_pred", "y_low", "y_high"]
    assert r2_score(np.log(rows()[COLUMN].head(50)), np.log(made["y_pred"])) > 0.8


def test_the_values_of_test_rows_reach_no_prediction(results, tmp_path):
    changed = rows()
    changed.loc[changed["fold"] == "test", COLUMN] *= 1000
    changed.to_csv(tmp_path / "rows.csv", index=False)
    table = "tables/predictions_modulus.csv"
    snakemake(tmp_path, CONFIG, f"results/s/{table}")
    before, after = (pd.read_csv(folder / table) for folder in (results, tmp_path / "results/s"))
    pd.testing.assert_frame_equal(before.drop(columns="y_true"), after.drop(columns="y_true"))
