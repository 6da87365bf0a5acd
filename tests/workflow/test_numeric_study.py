"""A study with a numeric target beside one of classes, from `init` to `predict`."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from builders import snakemake
from numeric_study import COLUMN, CONFIG, rows
from samefold import load_model
from samefold.workflow.commands.predict import predict
from samefold.workflow.commands.status import status

pytestmark = [pytest.mark.xdist_group("numeric"), pytest.mark.usefixtures("warm")]


@pytest.fixture
def results(numeric):
    return numeric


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
    assert f"RMSE for {COLUMN} and macro F1 for {COLUMN} in 2 classes" in methods
    assert f"the logarithm of {COLUMN}" in methods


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
