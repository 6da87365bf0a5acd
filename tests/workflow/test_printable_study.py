"""One model is headlined and explained, and no edit of how a study is printed trains anything."""

import re

import pytest

from builders import snakemake
from samefold.analysis.results import Results
from samefold.core.storage import read_json
from samefold.data.simulate import simulate_scaffolds

STUDY = {
    "name": "s",
    "data": {"path": "rows.csv"},
    "targets": {"t": {"column": "y", "kind": "regression"}},
    "protocols": {"p": {"kind": "random", "test_fraction": 0.3}},
    "models": ["knn", "logistic_regression"],
    "tuning": {"trials": 0},
    "statistics": {"draws": 50, "reference": "knn"},
    "explain": {"shapley_rows": 0, "leading": 1},
}


@pytest.mark.long
def test_the_chosen_model_is_explained_and_labels_units_and_choices_train_nothing(tmp_path):
    def run(edits, *options, **others):
        return snakemake(tmp_path, STUDY | edits, *options, **others)

    def explained():
        return set(Results(tmp_path / "results/s").table("effects")["model"])

    rows = simulate_scaffolds(80, 8).select_dtypes("number").iloc[:, :3].fillna(0)
    rows.assign(y=rows.sum(axis=1) + rows.index % 7 / 10).to_csv(tmp_path / "rows.csv", index=False)
    refused = run({"labels": {"tt": "Strength"}}, "tables", ok=False)
    assert "labels: the study has no target, protocol, column, class or model 'tt'" in refused
    assert "rule train_model" not in refused

    run({}, "tables")
    assert explained() == {Results(tmp_path / "results/s").chosen("t")} == {"logistic_regression"}
    assert "Nothing to be done" in run({}, "tables")

    edits = {
        "targets": {"t": STUDY["targets"]["t"] | {"unit": "MPa"}},
        "labels": {"t": "Strength"},
        "manuscript": {"decimals": 1},
        "chosen_model": "knn",
    }
    jobs = set(re.findall(r"rule (\w+):", run(edits, "tables")))
    explaining = {"measure_importance", "explain_model", "collect_explanations"}
    assert explaining <= jobs <= explaining | {"check_labels", "record_provenance", "tables"}
    assert explained() == {Results(tmp_path / "results/s").chosen("t")} == {"knn"}
    assert read_json(tmp_path / "results/s/provenance.json")["config"]["chosen_model"] == "knn"

    assert "rule train_model" not in run({}, "tables")
    assert explained() == {"logistic_regression"}
