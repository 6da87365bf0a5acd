"""One miniature study, run for real: what it writes, and what a rerun does."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import samefold
from builders import MINIATURE, snakemake
from samefold.core.storage import checksum
from samefold.workflow.commands.status import status

pytestmark = pytest.mark.xdist_group("miniature")


def table(folder, name):
    path = folder / "results/mini/tables" / f"{name}.csv"
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def planned(folder, *options, **changes):
    """The jobs that a rerun would do, as (rule, model) with counts."""
    output = snakemake(folder, MINIATURE | changes, "-n", *options, workflow=folder / "checkout")
    jobs = re.findall(
        r"^(?:local)?(?:rule|checkpoint) (\w+):\n((?:    .*\n)+)", output, re.MULTILINE
    )
    return Counter(
        (rule, "".join(re.findall(r"wildcards:.*model=(\w+)", body))) for rule, body in jobs
    )


def training(jobs):
    return {job: count for job, count in jobs.items() if job[1]}


def append_to(path):
    path.write_text(path.read_text() + "\nEDITED = True\n")


def test_the_run_ends_with_the_leaderboard_and_the_folder(finished):
    folder, output = finished
    assert re.search(r"quality, by_site\n  model +macro_f1.*\n  (MLP|bayes) +0\.\d{3}", output)
    assert f"Results are in {folder / 'results/mini'}" in output
    assert (folder / "results/mini/answer.txt").read_text() in output
    assert "networks train on cpu" in output
    figures = {path.name for path in (folder / "results/mini/figures").glob("figure_S10*")}
    assert figures == {f"figure_S10_quality.{suffix}" for suffix in ("pdf", "svg", "png")}


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("splits", "target protocol fold inner row role"),
        ("predictions_quality", "protocol model fold row y_true y_pred"),
        ("metrics", "target protocol model metric value fold_mean fold_sd ci_low ci_high"),
        ("trials", "target protocol model fold trial state value params seconds"),
        ("history", "target protocol model fold epoch train_loss val_loss val_macro_f1 selected"),
    ],
)
def test_tables_start_with_their_public_columns(finished, name, columns):
    assert " ".join(table(finished[0], name)).startswith(columns)


def test_all_models_are_tested_on_the_written_folds_under_the_users_labels(finished):
    folder = finished[0]
    splits, predictions = table(folder, "splits"), table(folder, "predictions_quality")
    tested = splits.query("role == 'test'")[["protocol", "fold", "row"]].to_numpy().tolist()
    for model in MINIATURE["models"]:
        predicted = predictions[predictions["model"] == model]
        assert predicted[["protocol", "fold", "row"]].to_numpy().tolist() == tested
    labels = pd.read_csv(folder / "my data.csv", keep_default_na=False)["Quality"]
    labels = labels.replace("=1+1", "'=1+1")  # a spreadsheet would compute it
    assert predictions["y_true"].tolist() == labels[predictions["row"]].tolist()
    likeliest = predictions.filter(regex="^p_").idxmax(axis=1)
    assert ("p_" + predictions["y_pred"].str.lstrip("'") == likeliest).all()
    assert set(table(folder, "fold_composition")["held_out"].dropna()) == {"a/b", "it's {c}"}


def test_metrics_follow_from_the_predictions(finished):
    metrics = (
        table(finished[0], "metrics").query("metric == 'macro_f1'").set_index(["protocol", "model"])
    )
    for key, rows in table(finished[0], "predictions_quality").groupby(["protocol", "model"]):
        expected = f1_score(rows["y_true"], rows["y_pred"], average="macro")
        assert metrics.loc[key, "value"] == pytest.approx(expected)


def test_the_selected_epoch_is_the_best_and_belongs_to_the_best_trial(finished):
    trials = table(finished[0], "trials").query("model == 'MLP'").groupby(["protocol", "fold"])
    for key, epochs in table(finished[0], "history").groupby(["protocol", "fold"]):
        (selected,) = epochs.index[epochs["selected"]]
        assert selected == epochs["val_macro_f1"].idxmax()
        assert epochs["val_macro_f1"].max() == pytest.approx(trials["value"].max()[key])


def test_a_saved_model_repeats_its_predictions(finished):
    folder = finished[0]
    model = samefold.load_model(folder / "results/mini/models/quality/by_site/MLP/fold_1.zip")
    predicted = table(folder, "predictions_quality").query("model == 'MLP' and fold == 1")
    rows = samefold.read_table(folder / "my data.csv").iloc[predicted["row"]]
    np.testing.assert_allclose(model.predict_proba(rows), predicted.filter(regex="^p_"), atol=1e-6)


def test_provenance_has_versions_seeds_devices_and_checksums(finished):
    record = json.loads((finished[0] / "results/mini/provenance.json").read_text())
    assert record["format_version"] == 1
    assert {"python", "torch", "optuna", "scikit-learn", "snakemake"} <= set(record["versions"])
    assert record["checksums"]["my data.csv"] == checksum(finished[0] / "my data.csv")
    assert len({unit["seed"] for unit in record["units"]}) == len(record["units"]) == 6
    assert {unit["device"] for unit in record["units"]} == {"cpu"}


@pytest.mark.long
def test_one_core_in_another_order_without_preloading_gives_the_same_bytes(finished, tmp_path):
    shutil.copy(finished[0] / "my data.csv", tmp_path)
    figure = "results/mini/figures/figure_S10_quality.pdf"
    snakemake(
        tmp_path,
        MINIATURE | {"preload": False},
        figure,
        "--prioritize",
        "collect_training",
        cores=1,
    )
    first, second = (folder / "results/mini" for folder in (finished[0], tmp_path))
    for path in [*first.glob("figures/figure_S10*"), *first.glob("tables/*")]:
        if path.stem not in ("trials", "units", "compute"):  # these hold timings
            assert path.read_bytes() == (second / path.relative_to(first)).read_bytes(), path.name
    trials = [table(folder, "trials").drop(columns="seconds") for folder in (finished[0], tmp_path)]
    pd.testing.assert_frame_equal(*trials)


def test_nothing_reruns_after_a_copy_a_touch_or_a_comment(copied):
    shutil.rmtree(copied / ".snakemake")
    for number, path in enumerate(sorted((copied / "results").rglob("*"))):
        os.utime(path, (1e9 + number % 7,) * 2)
    for path in (copied / "checkout/scripts").rglob("*.py"):
        path.write_text("# A comment.\n" + path.read_text().replace('"""', '"""Reworded. ', 1))
    (copied / "my data.csv").touch()
    (copied / "checkout/scripts/samefold/models/networks/mlp.py").touch()
    assert not planned(copied)


def test_without_its_cache_a_study_is_finished_and_repeats_no_search_or_fit(copied):
    shutil.rmtree(copied / "results/mini/work")
    assert "finished; 6 of 6 units done" in status(copied / "results/mini")
    assert not planned(copied)
    restyled = planned(copied, figures={"width_mm": 89})
    assert {rule for rule, _ in restyled} == {"draw_figure", "write_report", "all"}
    jobs = planned(copied, models=[*MINIATURE["models"], "knn"])
    assert training(jobs) == {("tune_model", "knn"): 3, ("train_model", "knn"): 3}


def test_adding_a_model_runs_it_alone_and_removing_one_only_rewrites_the_tables(copied):
    jobs = planned(copied, models=[*MINIATURE["models"], "knn"])
    assert training(jobs) == {("tune_model", "knn"): 3, ("train_model", "knn"): 3}
    jobs = planned(copied, models=["MLP"])
    assert not training(jobs)
    assert jobs["score_models", ""]


@pytest.mark.parametrize("file", ["models/networks/mlp.py", "training/loop.py"])
def test_editing_a_networks_code_reruns_that_network_alone(copied, file):
    append_to(copied / "checkout/scripts/samefold" / file)
    assert training(planned(copied)) == {("tune_model", "MLP"): 3, ("train_model", "MLP"): 3}


def test_restyling_redraws_and_does_nothing_else(copied):
    redraw = {("draw_figure", ""): 13, ("write_report", ""): 1, ("all", ""): 1}
    assert planned(copied, figures={"width_mm": 89}) == redraw
    append_to(copied / "checkout/scripts/samefold/report/figures/style.py")
    append_to(copied / "checkout/scripts/samefold/models/networks/resnet.py")
    assert planned(copied) == redraw


def test_a_changed_data_file_reruns_everything_even_with_its_old_date(copied):
    path = copied / "my data.csv"
    before = path.stat()
    path.write_text("\n".join(path.read_text().splitlines()[:-1]))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    config = MINIATURE | {"models": ["bayes"]}
    output = snakemake(copied, config, "tables", workflow=copied / "checkout")
    assert len(re.findall(r"rule train_model:", output)) == 3
    assert table(copied, "predictions_quality")["row"].max() == 148


def test_adding_a_protocol_leaves_finished_units_alone(copied):
    pd.DataFrame({"f": [-1] * 120 + [4] * 30}).to_csv(copied / "folds.csv", index=False)
    given = {"kind": "given", "path": "folds.csv", "column": "f"}
    config = MINIATURE | {"protocols": MINIATURE["protocols"] | {"frozen": given}}
    output = snakemake(copied, config, "tables", workflow=copied / "checkout")
    assert set(re.findall(r"wildcards: .*protocol=(\w+), fold=(\d)", output)) == {("frozen", "4")}
    assert set(table(copied, "metrics")["protocol"]) == {"holdout", "by_site", "frozen"}


def test_only_networks_ask_for_a_gpu_and_every_job_declares_its_needs(copied):
    config = MINIATURE | {"device": "cuda", "protocols": {"random": {"kind": "random"}}}
    output = snakemake(copied, config, "-n", "--forceall")
    jobs = re.findall(
        r"^(?:local)?(?:rule|checkpoint) (?!all)\w+:\n((?:    .*\n)+)", output, re.MULTILINE
    )
    assert any("model=MLP" in job for job in jobs)
    for job in jobs:
        assert f"gpu={int('model=MLP' in job)}" in job
        assert all(need in job for need in ("log: ", "mem_mb=", "runtime="))


@pytest.mark.long
def test_torch_is_imported_only_by_a_networks_jobs(copied):
    (copied / "trap/torch").mkdir(parents=True)
    (copied / "trap/torch/__init__.py").write_text("raise SystemExit('torch was imported')")
    env = os.environ | {"PYTHONPATH": str(copied / "trap")}
    subprocess.run([sys.executable, "-c", "import samefold.deep"], env=env, check=True)
    options = {"workflow": copied / "checkout", "env": env}
    for model, ok in (("bayes", True), ("MLP", False)):
        saved = f"results/mini/models/quality/holdout/{model}/fold_0.zip"
        forced = [saved, "--forcerun", "tune_model", "--allowed-rules", "tune_model", "train_model"]
        assert "rule tune_model" in snakemake(copied, MINIATURE, *forced, ok=ok, **options)


def test_a_failed_unit_fails_the_run_and_is_never_averaged_away(copied):
    broken = {"class": "sklearn.svm.SVC", "params": {"C": -1}}
    config = MINIATURE | {"models": ["bayes", "broken"]}
    config["custom_models"] = MINIATURE["custom_models"] | {"broken": broken}
    (copied / "results/mini/tables/metrics.csv").unlink()
    output = snakemake(copied, config, "--keep-going", workflow=copied / "checkout", ok=False)
    assert "Error: broken on quality, holdout fold 0: broken could not be fitted" in output
    assert "Traceback" not in output
    assert not (copied / "results/mini/tables/metrics.csv").exists()


def test_more_trials_run_only_the_new_ones(copied):
    def stored():
        return {path: path.stat().st_mtime_ns for path in copied.rglob("bayes/fold_0/*/trial_*")}

    before, search = (
        stored(),
        "results/mini/work/targets/quality/protocols/holdout/fold_0/models/bayes/search.json",
    )
    snakemake(copied, MINIATURE | {"tuning": {"trials": 5}}, search, workflow=copied / "checkout")
    assert before.items() < stored().items()
    assert len(stored()) == len(before) + 3


def test_making_a_target_of_an_ignored_column_leaves_the_other_targets_alone(copied):
    targets = MINIATURE["targets"] | {"cells": {"column": "Cell Response"}}
    config = MINIATURE | {
        "targets": targets,
        "protocols": {"holdout": MINIATURE["protocols"]["holdout"]},
    }
    output = snakemake(copied, config, "-n", workflow=copied / "checkout")
    assert set(re.findall(r"wildcards: target=(\w+), protocol", output)) == {"cells"}


def test_snakemakes_own_report_has_the_figures_with_their_captions(copied):
    snakemake(copied, MINIATURE, "--report", "report.html", workflow=copied / "checkout")
    assert "Training (solid) and validation (dashed) loss" in (copied / "report.html").read_text()
