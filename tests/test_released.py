"""What each release stored opens, and predicts the same. released/make.py made the files."""

import json
import pickle
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import samefold
from made_up import with_provenance
from samefold.analysis.results import Results
from samefold.report.publishing import answer, methods, voice_of
from samefold.workflow.commands.cli import main

pytestmark = pytest.mark.xdist_group("released")

RELEASES = sorted(Path(__file__).parent.glob("released/version_*.zip"))
MODELS = [
    (release, name)
    for release in RELEASES
    for name in zipfile.ZipFile(release).namelist()
    if name.endswith(".zip")
]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folders = {release: tmp_path_factory.mktemp(release.stem) for release in RELEASES}
    for release, folder in folders.items():
        shutil.unpack_archive(release, folder)
    return folders


@pytest.fixture(params=RELEASES, ids=lambda release: release.stem)
def folder(request, unpacked, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(unpacked[request.param], tmp_path / "copy"))
    return Path.cwd()


@pytest.mark.parametrize(("release", "name"), MODELS, ids=[f"{r.stem}/{n}" for r, n in MODELS])
def test_a_stored_model_predicts_the_same(unpacked, release, name):
    folder, model = unpacked[release], samefold.load_model(unpacked[release] / name)
    expected = np.load(folder / "expected.npz")
    rows = (
        expected["bins"]
        if "spectra" in name
        else samefold.read_table(folder / "simulated.csv")[:12]
    )
    if "numbers" in name:
        np.testing.assert_allclose(model.predict_interval(rows), expected[name], rtol=1e-5)
        return
    np.testing.assert_allclose(model.predict_proba(rows), expected[name], atol=1e-5)
    assert set(model.predict(rows)) <= set(model.classes)
    assert model.predict_set(rows).shape == expected[name].shape
    assert len(model.unfamiliar(rows)) == len(rows)


def test_a_model_of_format_3_predicts_the_same(tmp_path):
    """models_3.zip has one of each way of saving, as test_model_file.py fits them."""
    shutil.unpack_archive(Path(__file__).parent / "released/models_3.zip", tmp_path)
    rows = samefold.read_table(tmp_path / "simulated.csv")
    for name, expected in np.load(tmp_path / "expected.npz").items():
        model = samefold.load_model(tmp_path / f"{name}.zip")
        np.testing.assert_allclose(model.outputs(rows), expected, rtol=1e-5, err_msg=name)


@pytest.mark.parametrize("name", ["TabularNetClassifier", "MaldiTransformerClassifier"])
def test_a_saved_or_pickled_classifier_predicts_the_same(folder, name):
    expected = np.load("expected.npz")
    for model in (
        getattr(samefold, name).load(name),
        pickle.loads(Path(f"{name}.pickle").read_bytes()),
    ):
        np.testing.assert_allclose(model.predict_proba(expected["bins"]), expected[name], atol=1e-6)
        model.fit(expected["bins"], np.arange(30) % 3, warm_start=True)


def test_a_stored_folder_is_redrawn_and_its_searches_are_read(folder, capsys):
    Path("style.yaml").write_text(Path("spectra.yaml").read_text())
    main(["figures", "results/spectra", "--config", "style.yaml"])
    assert "MaldiTransformer" in Path("results/spectra/report.html").read_text()
    assert Path("results/spectra/figures/figure_S10_t.png").is_file()
    main(["status", "results/table"])
    assert "finished; 20 of 20 units done" in capsys.readouterr().out
    trials = sorted(Path("results/table/searches/t/p").rglob("trial_*.json"))
    assert [json.loads(path.read_text())["trial"] for path in trials] == [0, 1, 2]


@pytest.mark.parametrize(
    ("release", "test", "words"),
    [(RELEASES[0], "corrected_t", "percentiles of 20"), (RELEASES[1], "jackknife", "a jackknife")],
)
def test_a_stored_study_says_how_its_release_tested(unpacked, release, test, words):
    results = Results(unpacked[release] / "results/table")
    assert results.study.test == test
    assert words in methods(results)
    assert not re.search("Šidák|McCaffrey|could be best|Brier score, a proper", methods(results))
    assert "could be best;" not in answer(voice_of(results), "t")


def test_a_stored_study_keeps_the_protocol_that_it_led_with(folder):
    results = Results(Path("results/table"))
    protocols = results.provenance["config"]["protocols"]
    later = protocols["p"] | {"name": "later", "kind": "temporal", "column": "year"}
    moved = with_provenance(results, "config.protocols", {"later": later} | protocols)
    assert moved.headline == "later"


def test_predict_keeps_a_stored_final_model_and_fits_one_that_was_not_stored(folder):
    command = ["predict", "results/table", "simulated.csv", "--output", "out.csv", "--model"]
    final = Path("results/table/final/t/MLP.zip")
    stored = final.read_bytes()
    main([*command, "MLP"])
    proba = pd.read_csv("out.csv").filter(regex="^p_")[:12]
    np.testing.assert_allclose(proba, np.load("expected.npz")[final.as_posix()], atol=1e-5)
    assert final.read_bytes() == stored
    main([*command, "knn"])
    assert len(pd.read_csv("out.csv")) == 90
