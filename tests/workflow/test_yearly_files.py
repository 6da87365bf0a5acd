"""Yearly exports, joined, filtered and tested on the future, through the workflow and predict."""

import shutil

import pandas as pd

from builders import snakemake
from samefold.analysis.results import Results
from samefold.data.simulate import simulate_scaffolds
from samefold.report.publishing import answer, methods, voice_of
from samefold.workflow.commands.predict import predict

STUDY = {
    "name": "s",
    "data": {"path": "20*.csv", "id": "Sample", "keep": {"Year": {"min": 2016}}},
    "targets": {
        "t": {
            "column": "Printability",
            "merge": {"good": [2, 3]},
            "drop_classes": [0],
            "positive": "good",
        }
    },
    "decision": {"sensitivity": 0.99},
    "protocols": {"p": {"kind": "temporal", "column": "Year", "test_from": 2018}},
    "preprocess": [{"select": 3}],
    "models": ["knn"],
    "tuning": {"trials": 0},
    "statistics": {"draws": 0},
}


def test_rows_keep_their_ids_and_the_methods_count_what_was_removed(tmp_path, warm, caplog):
    rows = simulate_scaffolds(160, 12)
    rows = rows.assign(Sample=rows.index.map("{:04}".format), Year=2015 + rows.index // 40)
    for year, of_year in rows.groupby("Year"):
        of_year.to_csv(tmp_path / f"{year}.csv", index=False)
    snakemake(tmp_path, STUDY, "tables", cores=1)
    results = Results(tmp_path / "results/s")

    tested = rows.query("Year == 2018 and Printability > 0")
    predictions = results.table("predictions_t")
    assert predictions["row"].tolist() == tested.index.tolist()
    assert predictions["id"].tolist() == tested["Sample"].tolist()
    assert ((predictions["y_true"] == "good") == (tested["Printability"] > 1).to_numpy()).all()
    chosen = results.table("selected_features")
    assert (chosen["times_chosen"].sum(), set(chosen["training_sets"])) == (6, {2})
    dropped = len(rows.query("Year > 2015 and Printability == 0"))
    assert "was at least 2016, which left out 40 of 160." in methods(results)
    assert f"class 0 were left out (n = {dropped})." in methods(results)
    assert results.table("flow")["rows"].tolist()[:4] == [160, 40, dropped, 120 - dropped]
    assert "too few positive rows to promise" in answer(voice_of(results), "t")
    inner = results.table("inner_predictions_t").query("y_true == 'good'")
    threshold = results.table("units")["threshold"].item()
    assert threshold <= inner["p_good"].min() + 1e-6
    assert (predictions["y_pred"] == "good").equals(predictions["p_good"] > threshold - 1e-9)

    shutil.rmtree(results.folder / "work")  # so the files are joined again
    rows[:5].drop(columns="Year").to_csv(tmp_path / "new.csv", index=False)
    caplog.set_level("INFO", "samefold")
    predict(results.folder, tmp_path / "new.csv", None, None, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv", dtype=str)["id"].tolist() == list(rows["Sample"][:5])
    assert "at most 1% of such rows on average, but there were too few" in caplog.text
