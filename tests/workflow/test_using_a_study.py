"""The tutorial, from a spreadsheet to a report and to predictions, exactly as it is printed."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import samefold
from builders import ROOT, snakemake
from samefold import SamefoldError
from samefold.analysis.results import Results
from samefold.core.storage import read_cache
from samefold.data.simulate import simulate_scaffolds
from samefold.workflow.commands.predict import predict

pytestmark = [pytest.mark.xdist_group("tutorial"), pytest.mark.usefixtures("warm")]

NEW = simulate_scaffolds(12, 3, seed=5)
TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
ENV = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tutorial")
    blocks = re.findall(r"```sh\n(.*?)```", TUTORIAL, re.DOTALL)
    done = subprocess.run(
        ["bash", "-ec", "\n".join(blocks)], cwd=folder, env=ENV, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    (folder / "printed").write_text(done.stdout + done.stderr)
    return folder


@pytest.fixture
def apply(folder, tmp_path):
    def apply(rows, model="logistic_regression"):
        rows.to_csv(tmp_path / "new.csv", index=False, sep=";", decimal=",")
        return predict(
            folder / "results/scaffolds", tmp_path / "new.csv", None, model, tmp_path / "out.csv"
        )

    return apply


def test_the_tutorial_ends_in_a_report_and_predictions(folder):
    assert yaml.safe_load((folder / "study.yaml").read_text())["data"]["ignore"] == [
        "Printability",
        "Quality",
    ]
    chosen = Results(folder / "results/scaffolds").chosen("printability")
    assert (folder / f"results/scaffolds/final/printability/{chosen}.zip").is_file()
    assert "<strong>Expect:</strong>" in (folder / "results/scaffolds/report.html").read_text()
    computed = "row y_pred p_0 p_1 p_2 p_3 in_set_0 in_set_1 in_set_2 in_set_3 flagged flag_reason"
    assert list(pd.read_csv(folder / "predictions.csv")) == [
        *computed.split(),
        "unfamiliarity",
        "outside",
        "filled",
        "clipped",
        *NEW,
    ]


def test_a_run_shows_the_audit_the_answer_and_the_report_also_with_nothing_to_do(folder):
    results, first = folder / "results/scaffolds", (folder / "printed").read_text()
    (command,) = re.findall(r"^(samefold run .*?[^\\])$", TUTORIAL, re.DOTALL | re.MULTILINE)
    again = subprocess.run(["bash", "-c", command], cwd=folder, env=ENV, capture_output=True)
    assert (again.returncode, again.stderr.splitlines()[-1]) == (0, b"Everything is up to date.")
    for printed in (first, again.stdout.decode()):
        assert (results / "audit.txt").read_text() in printed
        assert (results / "answer.txt").read_text() in printed
        assert f"\n{results / 'report.html'}\n" in printed
        assert len(printed.splitlines()) < 80
        assert printed.replace("\n", "").isprintable()
    assert "rule tune_model" in (results / "logs/snakemake.log").read_text()


def test_the_final_model_saw_all_rows_and_matches_columns_by_name(folder, apply):
    shuffled = apply(NEW[NEW.columns[::-1]].rename(columns=str.upper).assign(note="x"))
    pd.testing.assert_frame_equal(*(made.loc[:, :"flag_reason"] for made in (shuffled, apply(NEW))))
    final = samefold.load_model(
        folder / "results/scaffolds/final/printability/logistic_regression.zip"
    )
    preprocessor = final.whole
    rows = samefold.read_table(folder / "scaffolds.xlsx")
    assert preprocessor.transform(rows)[
        :, preprocessor.feature_names.index("CaCl2 (mM)")
    ].mean() == pytest.approx(0, abs=1e-6)
    with pytest.raises(SamefoldError, match=r"no column 'Tissue', 'Cell Line'"):
        apply(NEW.drop(columns=["Cell Line", "Tissue"]))
    with pytest.raises(SamefoldError, match="Did you mean 'logistic_regression'"):
        apply(NEW, "logistic")


def test_rows_unlike_any_in_training_are_flagged(folder, apply):
    rows = samefold.read_table(folder / "scaffolds.xlsx").astype({"CaCl2 (mM)": float})
    rows, (low, high) = rows[:3].copy(), rows["CaCl2 (mM)"].agg(["min", "max"])
    rows.loc[1, "Cell Line"], rows.loc[2, "CaCl2 (mM)"] = "HeLa", 1e6
    assert apply(rows)["flag_reason"].tolist() == [
        "",
        "'Cell Line' was never 'HeLa' in training",
        f"'CaCl2 (mM)' is 1000000, far outside the {low:g} to {high:g} seen in training; "
        "clipped: 'CaCl2 (mM)'",
    ]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_output_carries_the_inputs_own_columns_as_they_were_typed(folder, tmp_path, suffix):
    typed = {
        "Sample": ["007", "12345678901234567890", "1.10"],
        "Barcode": ["9007199254740993", "2", "3"],
        "note": ["=1+1", "NA", ""],
        "dose": ["0.00025", "", "12"],
        "made": ["01/02/2020", "13/02/2020", ""],
        "Row": ["a", "b", "c"],
        "input_Row": ["d", "e", "f"],
        "y_pred": ["g", "h", "i"],
    }
    new, output = tmp_path / "new.csv", tmp_path / f"out.{suffix}"
    header, first, *rest = NEW[:3].assign(**typed).to_csv(index=False).splitlines(keepends=True)
    new.write_text("".join([header, first, header, *rest]))  # the second header is left out
    predict(folder / "results/scaffolds", new, None, "logistic_regression", output)
    read = pd.read_csv if suffix == "csv" else partial(pd.read_excel, engine="openpyxl")
    written = read(output, dtype=str, keep_default_na=False)
    names = ["Sample", "Barcode", "note", "dose", "made", "input_input_Row", "input_Row"]
    typed["note"][0] = "'=1+1" if suffix == "csv" else "=1+1"
    assert written[[*names, "input_y_pred"]].to_numpy().T.tolist() == list(typed.values())
    assert written["row"].tolist() == ["0", "1", "2"]
    if suffix == "xlsx":
        assert read(output, dtype=object).loc[0, ["dose", "Sample"]].tolist() == [0.00025, "007"]


def test_another_sites_table_is_tested_importance_is_measured_and_a_network_is_kept(tmp_path):
    home, away = simulate_scaffolds(150, 15), simulate_scaffolds(40, 4, seed=1)
    for rows in (home, away):
        rows["y"] = (rows["CaCl2 (mM)"] > 80).map({True: "Yes", False: "No"})
    home["Region"], away["Region"] = ["EU", "NA", "APAC"] * 50, "EU"
    away["Nozzle (µm)"] = -999
    home.to_csv(tmp_path / "home.csv", index=False)
    away.assign(y=away["y"].str.upper()).drop(columns=["Study", "Printability"]).to_excel(
        tmp_path / "away.xlsx", index=False
    )
    config = {
        "name": "s",
        "data": {"path": "home.csv", "group": "Study", "ignore": ["Printability"]},
        "data.missing": {"Nozzle (µm)": [-999], "Study": []},
        "accept.leak": ["CaCl2 (mM)"],  # the target was made from it
        "targets": {"t": {"column": "y"}},
        "protocols": {"away": {"kind": "external", "path": "away.xlsx"}},
        "models": ["random_forest", "MLP"],
        "tuning": {"trials": 0, "patience": 3},
        "explain": {"leading": 1, "shapley_rows": 0},
    }
    snakemake(tmp_path, config | {"final_models": ["MLP"]}, "tables", "results/s/final/t/MLP.zip")
    tables = tmp_path / "results/s/tables"
    tested = pd.read_csv(tables / "predictions_t.csv").query("model == 'random_forest'")
    assert tested["y_true"].tolist() == away["y"].tolist()
    assert (tested["y_pred"] == tested["y_true"]).mean() > 0.85
    assert pd.read_csv(tables / "splits.csv").query("role != 'test'")["row"].tolist() == list(
        range(150)
    )
    importance = pd.read_csv(tables / "importance.csv").set_index("feature")["importance"]
    assert importance["CaCl2 (mM)"] > 0.3 > 3 * importance.drop("CaCl2 (mM)").max()
    rise = pd.read_csv(tables / "directions.csv").set_index("class").loc["Yes"]
    assert (rise["feature"], rise["shape"]) == ("CaCl2 (mM)", "rises")

    final = tmp_path / "results/s/final/t/MLP.zip"
    written = final.stat().st_mtime_ns
    away.assign(Region="NA").to_csv(tmp_path / "new.csv", index=False)
    predicted = predict(
        tmp_path / "results/s", tmp_path / "new.csv", "t", "MLP", tmp_path / "out.xlsx"
    )
    as_read = away.assign(Region="NA", **{"Nozzle (µm)": None})
    np.testing.assert_allclose(
        predicted.filter(regex="^p_"), samefold.load_model(final).predict_proba(as_read), atol=1e-6
    )
    assert (
        read_cache(tmp_path / "results/s/work/given/away.pickle").values["Nozzle (µm)"].isna().all()
    )
    assert (final.stat().st_mtime_ns, len(samefold.load_model(final).members)) == (written, 1)
