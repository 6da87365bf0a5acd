import json

import pandas as pd

import samefold
from builders import shipped, snakemake
from samefold.commands.predict import predict


def test_a_study_of_spectra_runs_from_raw_files_to_figures(tmp_path):
    config = shipped("examples/simulated_spectra.yaml") | {
        "data": {"simulate": {"rows": 48, "groups": 24}, "group": "Strain"},
        "protocols": {"p": {"kind": "grouped", "test_fraction": 0.25}},
        "models": ["logistic_regression", "MaldiTransformer"],
        "search": {"MaldiTransformer": {"embed_dim": 16, "max_epochs": 3, "use_sam": True}},
    }
    figures = [
        f"results/simulated_spectra/figures/{name}_species.pdf"
        for name in ("figure_S10", "mean_spectra")
    ]
    assert "(simulated data)" in snakemake(tmp_path, config, "tables", *figures)
    results = tmp_path / "results/simulated_spectra"
    assert {path.stem for path in results.glob("figures/*.pdf")} == {
        "figure_S10_species",
        "mean_spectra_species",
    }
    assert {"patch_size", "use_sam"} < json.loads(
        pd.read_csv(results / "tables/trials.csv")["params"].iloc[-1]
    ).keys()

    row = pd.read_csv(results / "tables/predictions_species.csv").iloc[-1]
    raw = samefold.read_spectrum(results / f"data/simulated_spectra/simulated_{row['row']:05}.txt")
    bins = samefold.prepare_spectrum(*raw, max_mz=12500, bin_width=6)
    model = samefold.load_model(results / "models/species/p/MaldiTransformer/fold_0.zip")
    assert abs(model.predict_proba([bins])[0] - row.filter(like="p_")).max() < 1e-5

    raw_files = results / "data/simulated_spectra"
    predicted = predict(results, raw_files, None, "logistic_regression", tmp_path / "out.csv")
    assert (
        predicted["y_pred"].tolist()
        == pd.read_csv(results / "data/simulated_labels.csv")["Species"].tolist()
    )
    one = predict(
        results,
        raw_files / predicted["spectrum"][0],
        None,
        "logistic_regression",
        tmp_path / "out.csv",
    )
    assert one["y_pred"].tolist() == predicted["y_pred"][:1].tolist()

    # The same files as a user's own: a changed spectrum is noticed, and a wide model refused.
    config["data"] = {"path": str(results / "data/simulated_labels.csv"), "group": "Strain"}
    config["spectra"]["root"] = str(results / "data")
    output = snakemake(tmp_path, config | {"models": ["FT_Transformer"]}, ok=False)
    assert "Error: models: FT_Transformer would need about" in output
    assert "rule tune_model" not in output
    assert "rule prepare_spectra" not in snakemake(tmp_path, config, "audit", "-n")
    (results / "data/simulated_spectra/simulated_00003.txt").write_text("")
    assert "simulated_00003 (line 5 of" in snakemake(tmp_path, config, "audit", ok=False)
