import json

import pandas as pd

import samefold
from builders import shipped, snakemake
from driams_folder import write_site
from samefold.analysis.results import Results
from samefold.report.publishing import answer, methods, voice_of
from samefold.workflow.commands.predict import predict


def test_a_study_of_spectra_runs_from_raw_files_to_figures(tmp_path):
    config = shipped("examples/simulated_spectra.yaml") | {
        "data": {"simulate": {"rows": 48, "groups": 24}, "group": "Strain"},
        "protocols": {"p": {"kind": "grouped", "test_fraction": 0.25}},
        "models": ["MaldiTransformer"],
        "search": {"MaldiTransformer": {"embed_dim": 16, "max_epochs": 3, "use_sam": True}},
        "explain": {"leading": 2},
    }
    figures = [
        f"results/simulated_spectra/figures/{name}_species.pdf"
        for name in ("figure_S10", "mean_spectra", "peaks")
    ]
    assert "(simulated data)" in snakemake(tmp_path, config, "tables", *figures)
    results = tmp_path / "results/simulated_spectra"
    assert {path.stem for path in results.glob("figures/*.pdf")} == {
        "figure_S10_species",
        "mean_spectra_species",
        "peaks_species",
    }
    assert {"patch_size", "use_sam"} < json.loads(
        pd.read_csv(results / "tables/trials.csv")["params"].iloc[-1]
    ).keys()

    row = pd.read_csv(results / "tables/predictions_species.csv").iloc[-1]
    raw = samefold.read_spectrum(results / f"data/simulated_spectra/simulated_{row['row']:05}.txt")
    bins = samefold.prepare_spectrum(*raw, max_mz=12500, bin_width=6)
    model = samefold.load_model(results / "models/species/p/MaldiTransformer/fold_0.zip")
    assert abs(model.predict_proba([bins])[0] - row.filter(like="p_")).max() < 1e-5


def test_the_driams_example_runs_on_a_simulated_folder_of_its_layout(tmp_path, warm):
    site_a, site_b = (tmp_path / f"DRIAMS/DRIAMS-{site}" for site in "AB")
    write_site(site_a, [2017, 2018], stages=["binned_6000"])
    write_site(site_b, [2018], stages=["binned_6000"], patients=False, drift=2e-3)
    config = shipped("examples/driams.yaml") | {"models": ["logistic_regression"], "decision": {}}
    config["tuning"] |= {"trials": 0, "inner_folds": 2}
    config["spectra"] |= {"align": True, "replicates": "patient_no"}
    config["protocols"]["site_b"]["leave_out"] = ["simulated-DRIAMS-B-2018-24"]
    figure = "results/driams/figures/spectrum_quality_ceftriaxone.pdf"
    snakemake(tmp_path, config, "tables", figure, cores=1)
    results = Results(tmp_path / "results/driams")

    # Site A has two spectra for each patient. Site B names no patients, and its masses are off.
    predictions = results.table("predictions_ceftriaxone")
    assert predictions.groupby("protocol")["id"].agg(list).to_dict() == {
        "later_year": [f"simulated-DRIAMS-A-2018-{n}" for n in range(0, 24, 2)],
        "site_b": [f"simulated-DRIAMS-B-2018-{n}" for n in range(24)],
    }
    assert (predictions["y_pred"] == predictions["y_true"]).all()
    assert len(results.table("spectrum_quality")) == 3 * 26
    ours, theirs = methods(results).split("The test table for external validation had ")
    assert "24 isolates of 48" in ours
    assert "2 rows (a mixed result in Ceftriaxone)" in ours
    assert "external" not in ours
    assert "a new number in each year" in methods(results)
    assert "1 row (a spectrum of poor quality)" in theirs
    assert "24 of its rows were tested. Spectra of poor quality were picked by hand" in theirs
    assert "came preprocessed and binned" in theirs
    assert "square root" not in methods(results)
    away = answer(voice_of(results), "ceftriaxone").split("On the external rows")[1]
    assert away.startswith(", 1.00 (")
    assert "very major error rate 0.0%" in away

    def predicted(data):
        return predict(results.folder, data, None, None, tmp_path / "out.csv")

    of_b = predicted(site_b / "binned_6000").set_index("spectrum")["y_pred"]
    tested = predictions[predictions["protocol"] == "site_b"]
    assert of_b["2018/" + tested["id"] + ".txt"].tolist() == tested["y_true"].tolist()
    listed = predicted(site_b / "id/2018/2018_clean.csv").set_index("spectrum")["y_pred"]
    assert listed[tested["id"]].tolist() == tested["y_true"].tolist()
    assert predicted(site_b / "binned_6000" / of_b.index[0])["y_pred"].tolist() == [of_b.iloc[0]]
    pd.read_csv(site_a / "id/2018/2018_strat.csv")[:4].to_csv(site_a / "new.csv", index=False)
    isolates = predicted(site_a / "new.csv")
    assert isolates[["row", "y_pred"]].values.tolist() == [[0, "R"], [2, "S"]]

    # A wide model is refused, and a changed spectrum is noticed at its own site alone.
    output = snakemake(tmp_path, config | {"models": ["FT_Transformer"]}, ok=False)
    assert "Error: models: FT_Transformer would need about" in output
    assert "rule tune_model" not in output
    (site_b / "binned_6000/2018/simulated-DRIAMS-B-2018-3.txt").write_text("")
    output = snakemake(tmp_path, config, "audit")
    assert "rule prepare_spectra" not in output
    assert "simulated-DRIAMS-B-2018-3 (line 5 of" in (results.folder / "audit.json").read_text()
