"""A study with inner folds and an ensemble, run for real."""

import numpy as np
import pandas as pd
import pytest

import samefold
from builders import snakemake
from samefold.analysis.results import Results
from samefold.core.storage import read_json
from samefold.data.simulate import simulate_scaffolds
from samefold.report.publishing import methods
from samefold.training.fitting.model_file import read_manifest
from samefold.workflow.commands.predict import predict

pytestmark = [pytest.mark.xdist_group("ensemble"), pytest.mark.usefixtures("warm")]

ROWS = simulate_scaffolds(300, 30).drop(columns="Cell Response")
TEST = ROWS["Study"] > "simulated study 24"
MEMBERS = ["logistic_regression", "knn", "RealMLP"]
CONFIG = {
    "name": "s",
    "data": {"path": "rows.csv", "group": "Study"},
    "targets": {"t": {"column": "Printability"}},
    "protocols": {"p": {"kind": "given", "path": "folds.csv", "column": "f", "grouped": True}},
    "models": ["majority", *MEMBERS, "ensemble"],
    "tuning": {"trials": 2, "inner_folds": 3},
    "search": {"RealMLP": {"trials": 0, "hidden_dim": 16, "max_epochs": 8}},
    "statistics": {"draws": 50},
    "figures": {"formats": ["png"], "dpi": 50},
}
EXPLAIN = {"models": ["ensemble"], "leading": 2, "shapley_rows": 5}


def run(folder, rows, *options, **changes):
    rows.to_csv(folder / "rows.csv", index=False)
    pd.DataFrame({"f": np.where(TEST, 0, -1)}).to_csv(folder / "folds.csv", index=False)
    snakemake(folder, CONFIG | changes, *options)
    return folder / "results/s"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return run(tmp_path_factory.mktemp("ensemble"), ROWS, explain=EXPLAIN)


def table(results, name):
    return pd.read_csv(results / "tables" / f"{name}.csv")


def test_it_is_a_row_of_every_table_and_the_report_shows_its_weights(results):
    for name in (
        "metrics",
        "comparisons",
        "gaps",
        "per_class",
        "coverage",
        "compute",
        "importance",
        "effects",
        "shapley",
    ):
        assert "ensemble" in set(table(results, name)["model"]), name
    assert "The ensemble's weights" in (results / "report.html").read_text()
    assert "greedy selection" in (results / "methods.md").read_text()
    assert "RealMLP" in (results / "figures/data/figure_S10_t.csv").read_text()


@pytest.mark.parametrize("name", ["predictions_t", "inner_predictions_t"])
def test_it_is_the_weighted_mean_of_the_models_that_learn(results, name):
    weights = table(results, "ensemble_weights").set_index("member")["weight"]
    assert (set(weights.index), weights.sum()) == (set(MEMBERS), pytest.approx(1))
    proba = table(results, name).set_index(["model", "row"]).filter(regex="^p_")
    expected = sum(weight * proba.loc[member] for member, weight in weights.items())
    np.testing.assert_allclose(proba.loc["ensemble"], expected, atol=1e-5)
    assert set(TEST[expected.index]) == {name == "predictions_t"}


def test_the_saved_one_repeats_its_predictions_and_sets_and_their_coverage_is_counted(results):
    saved = samefold.load_model(results / "models/t/p/ensemble/fold_0.zip")
    tested = table(results, "predictions_t").query("model == 'ensemble'")
    assert saved.predict(ROWS[TEST]).astype(int).tolist() == tested["y_pred"].tolist()
    sets = saved.predict_set(ROWS[TEST])
    np.testing.assert_array_equal(sets, tested.filter(regex="^in_set_"))
    covered = pd.Series(sets[np.arange(len(tested)), tested["y_true"]], ROWS["Study"][TEST])
    counted = table(results, "coverage").set_index("model").loc["ensemble"]
    assert counted["coverage"] == pytest.approx(covered.mean())
    assert counted["group_coverage"] == pytest.approx(covered.groupby("Study").mean().mean())


def test_scrambled_test_rows_change_neither_its_weights_nor_its_rule(results, tmp_path):
    scrambled = ROWS.copy()
    scrambled.loc[TEST, "Printability"] = 3 - ROWS["Printability"]
    scrambled.loc[TEST, "CaCl2 (mM)"] *= 9
    path = "models/t/p/ensemble/fold_0.zip"
    ours, other = (
        samefold.load_model(folder / path)
        for folder in (results, run(tmp_path, scrambled, f"results/s/{path}"))
    )
    assert (ours.weights, ours.rule) == (other.weights, other.rule)
    np.testing.assert_array_equal(ours.predict_proba(ROWS), other.predict_proba(ROWS))


def test_with_runners_up_the_tables_are_those_of_the_saved_one(tmp_path):
    tuning = {"trials": 4, "runners_up": 2, "pruning": False}
    wider = run(tmp_path, ROWS, "tables", tuning=CONFIG["tuning"] | tuning)
    saved = samefold.load_model(wider / "models/t/p/ensemble/fold_0.zip")
    tested = table(wider, "predictions_t").query("model == 'ensemble'").filter(regex="^p_")
    np.testing.assert_allclose(saved.predict_proba(ROWS[TEST]), tested, atol=1e-5)
    weights = table(wider, "ensemble_weights").set_index("member")
    assert (set(weights.index), weights["weight"].sum()) == (set(MEMBERS), pytest.approx(1))
    of_runners_up = sum(w for name, w in saved.weights.items() if name not in MEMBERS)
    assert weights["best_trial_weight"].sum() == pytest.approx(1 - of_runners_up)
    assert of_runners_up > 0
    assert "up to 2 next best trials" in methods(Results(wider))


def test_predict_takes_the_ensemble_and_makes_the_one_that_the_workflow_would(results, tmp_path):
    ROWS[:9].to_csv(tmp_path / "new.csv", index=False)
    predicted = predict(results, tmp_path / "new.csv", None, None, tmp_path / "out.csv")
    expected = samefold.load_model(results / "final/t/ensemble.zip").predict_proba(ROWS[:9])
    np.testing.assert_allclose(predicted.filter(regex="^p_"), expected, atol=1e-6)
    # Its job had the code, settings and inputs that the study's run would have given it.
    identities = read_json(results / "provenance.json")["identities"]["t"]["final"]
    assert read_manifest(results / "final/t/ensemble.zip")["basis"] == identities["ensemble"]
    planned = snakemake(results.parents[1], CONFIG, "-n", "results/s/records/final/t/ensemble.zip")
    assert "Nothing to be done" in planned
