"""`samefold diff`, on what the releases stored and on copies with one planted change."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from samefold.workflow.commands.cli import main

pytestmark = pytest.mark.xdist_group("diff")


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for version in "12":
        shutil.unpack_archive(
            Path(__file__).parent / f"released/version_{version}.zip", folder / version
        )
    return folder


@pytest.fixture
def pair(released, tmp_path):
    old = released / "2/results/table"
    caches = shutil.ignore_patterns("models", "work", "identities")
    return old, shutil.copytree(old, tmp_path / "new", ignore=caches)


@pytest.fixture
def diff(capsys):
    def run(old, new):
        with pytest.raises(SystemExit) as ended:
            main(["diff", str(old), str(new)])
        return ended.value.code, " ".join(capsys.readouterr().out.split())

    return run


def edit(folder, name, change):
    table = pd.read_csv(file := folder / f"tables/{name}.csv", engine="python")
    change(table).to_csv(file, index=False)


def test_timings_the_order_of_rows_and_a_moved_file_are_no_difference(pair, diff):
    old, new = pair
    edit(new, "units", lambda table: table.assign(fit_seconds=table["fit_seconds"] + 9))
    edit(new, "predictions_t", lambda table: table.sample(frac=1, random_state=0))
    stored = new / "provenance.json"
    stored.write_text(stored.read_text().replace("simulated.csv", "elsewhere/renamed.csv"))
    status, said = diff(old, new)
    assert status == 0
    assert said.startswith("The results are identical, and no verdict changed.")
    assert "The data are the same" in said
    assert "The settings are the same" in said


@pytest.mark.parametrize("seed", range(3))
def test_any_changed_cell_of_any_table_is_found_there_alone(pair, diff, seed):
    (old, new), rng = pair, np.random.default_rng(seed)
    name = rng.choice(["history", "predictions_t", "per_group", "gaps", "trials", "coverage"])
    table = pd.read_csv(old / f"tables/{name}.csv")
    numbers = table.select_dtypes(float).dropna(axis=1).drop(columns="seconds", errors="ignore")
    moved = table.index == rng.integers(len(table))
    column = rng.choice(numbers.columns)
    edit(new, name, lambda table: table.assign(**{column: table[column] + 1e-6 * moved}))
    status, said = diff(old, new)
    assert status == 3
    assert f"{name}.csv: 1 of {len(table):,} shared rows differs." in said
    assert said.count(".csv:") == 1


def test_a_score_is_set_beside_its_interval_and_rounding_is_told_from_a_change(pair, diff):
    old, new = pair
    edit(new, "metrics", lambda table: table.assign(value=table["value"] * (1 + 1e-12)))
    status, said = diff(old, new)
    assert (status, said.partition(",")[0]) == (0, "The results are identical but for rounding")
    shifts = {"random_forest": 0.5, "knn": 0.01}
    edit(new, "metrics", lambda t: t.assign(value=t["value"] + t["model"].map(shifts).fillna(0)))
    status, said = diff(old, new)
    assert status == 3
    assert (
        "random_forest: macro F1 was 0.054 (0.000 to 0.345), and is now 0.554 (0.000 to 0.345), a "
        "change of +0.50, outside the old interval." in said
    )
    assert "a change of +0.010, within the old interval." in said
    assert "The other 19 scores that both studies have are the same." in said


def test_the_scores_of_a_new_model_and_a_new_protocol_are_given(pair, diff):
    old, new = pair
    scores = pd.read_csv(old / "tables/metrics.csv")
    knn = scores.query("model == 'knn' and protocol == protocol.iloc[0]").assign(
        value=0.5, ci_low=0.25, ci_high=0.75
    )
    added = [knn.assign(model="mine"), knn.assign(protocol="site")]
    edit(new, "metrics", lambda table: pd.concat([table, *added]))
    said = diff(old, new)[1]
    assert "- mine: macro F1 is 0.500 (0.250 to 0.750)." in said
    assert "New for t, under site: - knn: macro F1 is 0.500" in said
    assert said.count(" is 0.") == 2


def test_changed_verdicts_data_settings_and_software_are_named(pair, diff):
    old, new = pair
    won = "better than random_forest"
    edit(
        new, "comparisons", lambda t: t.assign(verdict=t["verdict"].mask(t["model"] == "svm", won))
    )
    stored = json.loads((new / "provenance.json").read_text())
    numpy, stored["versions"]["numpy"] = stored["versions"]["numpy"], "9.9"
    stored["checksums"]["simulated.csv"] = "0" * 64
    stored["targets"]["t"]["rows_used"] = 80
    stored["config"]["validation"]["inner_folds"] = 4
    stored["config"]["preprocess"][1]["encode"] = "one_hot"
    (new / "provenance.json").write_text(json.dumps(stored))
    status, said = diff(old, new)
    assert status == 4
    for sentence in (
        f"svm was not distinguishable from random_forest, and is now {won}.",
        "simulated.csv changed. For t, the number of rows went from 90 to 80.",
        f"numpy was {numpy}, and is now 9.9.",
        "tuning.inner_folds was 2, and is now 4.",
        'preprocess (rule 2).encode was "binary", and is now "one_hot".',
    ):
        assert sentence in said


def test_two_releases_of_one_study_differ_in_their_tests_and_not_in_their_predictions(
    released, diff
):
    status, said = diff(released / "1/results/table", released / "2/results/table")
    assert status == 4
    assert 'Settings statistics.test was "corrected_t", and is now "jackknife". Software' in said
    assert "svm was untested, and is now not distinguishable from random_forest." in said
    assert "a change of" not in said
    assert "predictions_t.csv" in said.partition("Identical: ")[2].partition(". ")[0]


def test_folds_are_compared_by_their_test_rows_under_the_protocols_that_both_have(pair, diff):
    old, new = pair
    edit(new, "splits", lambda t: pd.concat([t[t["role"] != "train"], t.assign(protocol="more")]))
    assert "The test folds are the same." in diff(old, new)[1]
    edit(new, "splits", lambda table: table.assign(row=table["row"] + 1))
    assert "The test folds are not the same." in diff(old, new)[1]


def test_what_is_no_study_gets_an_error(pair, diff, tmp_path):
    old, new = pair
    (new / "tables/metrics.csv").write_text("a,b\n1,2\n")
    other = shutil.make_archive(tmp_path / "other", "zip", new / "tables")
    for path, words in {
        tmp_path / "none": "Name the folder of a finished study",
        new: "damaged or unfinished",
        other: "is no archive of a study",
        old / "provenance.json": "cannot be read as a zip",
    }.items():
        assert words in diff(old, path)[0]
