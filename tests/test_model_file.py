"""A saved model predicts as it did, and names none of our modules."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest
import torch
from sklearn.svm import SVC

from builders import table_of, task_of
from samefold import SamefoldError, load_model
from samefold.core.settings import Block, Deciding, Preparation, Protocol, Tuning, Unit, Validation
from samefold.data.binned import BinnedSpectra
from samefold.data.simulate import simulate_scaffolds
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.preprocessing.spectrum_scaler import SpectrumScaler
from samefold.folds.protocols import make_splits
from samefold.models.registry import builtin_models
from samefold.training.fitting.ensemble import build_ensemble
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.parts import as_files, from_files
from samefold.training.fitting.unit import final_fit

# Categories that are spelled like the words of the format.
ROWS = simulate_scaffolds(90, 12).assign(word=["part", "array", "items"] * 30)
ROWS["Prints"] = ROWS["Printability"] > 1
RULES = [
    Block(columns="Speed (mm/s)", impute={"median_by": "word"}, scale="quantile"),
    Block(columns="Cell Line", encode="binary"),
]
SMALL = {"n_estimators": 3, "iterations": 3, "max_epochs": 2, "hidden_dim": 8, "n_layers": 1}
SMALL |= {"class_weight": "balanced"}
BOOSTED = ["lightgbm", "xgboost", "catboost"]


def fitted(name, column="Printability", custom=None, **search):
    table = table_of(ROWS)
    task = task_of(table, "Study", ["Cell Response", "Printability", "Prints"], column=column)
    protocol = Protocol(name="p", kind="grouped", test_fraction=0.2)
    splits = make_splits(table, task, protocol, Validation(), 0)
    data, preprocessors = preprocess_fold(table, task, splits, 0, RULES)
    unit = Unit(target="t", protocol="p", fold=0, model=name, seed=0, custom=custom)
    fitter = Fitter(unit, Tuning(trials=0), data)
    params = {key: SMALL.get(key, value) for key, value in fitter.model.defaults.items()} | search
    searched = {"best_trial": 0, "params": params, "trials": []}
    return final_fit(fitter, searched, preprocessors, task, splits, Deciding(temperature=True))[0]


def contents(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def rewrite(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("name", "column"),
    [(name, "Printability") for name in builtin_models()] + [(name, "Prints") for name in BOOSTED],
)
def test_every_model_comes_back_the_same(name, column, tmp_path, request):
    search = {"weights": str(request.getfixturevalue("tabicl_weights"))} if name == "TabICL" else {}
    model, path = fitted(name, column, **search), tmp_path / "model.zip"
    model.save(path)
    generator = torch.get_rng_state()
    load_model(path).save(path)
    loaded = load_model(path)
    np.testing.assert_array_equal(loaded.predict_proba(ROWS), model.predict_proba(ROWS))
    np.testing.assert_array_equal(loaded.evidence.proba, model.evidence.proba)
    assert (loaded.rule, loaded.unfamiliar(ROWS)) == (model.rule, model.unfamiliar(ROWS))
    assert not any(b"samefold" in content for content in contents(path).values())
    if name in BOOSTED or builtin_models()[name].family == "network":
        assert not any(part.endswith("pickle") for part in contents(path))
        assert torch.equal(generator, torch.get_rng_state())


def test_an_ensemble_comes_back_with_a_model_of_the_config(tmp_path):
    bayes = {"class": "sklearn.naive_bayes.GaussianNB"}
    models = {"knn": fitted("knn"), "MLP": fitted("MLP"), "bayes": fitted("bayes", custom=bayes)}
    paths = {name: tmp_path / f"{name}.zip" for name in models}
    for name, model in models.items():
        model.save(paths[name])
    record = build_ensemble(paths, tmp_path / "all.zip", Deciding(), "macro_f1", 0)
    expected = sum(w * models[name].predict_proba(ROWS) for name, w in record["weights"].items())
    np.testing.assert_allclose(load_model(tmp_path / "all.zip").predict_proba(ROWS), expected)
    assert (load_model(paths["bayes"]).predict(ROWS) == models["bayes"].predict(ROWS)).all()
    for name, content in contents(tmp_path / "all.zip").items():
        inner = contents(io.BytesIO(content)).values() if name.endswith(".zip") else [content]
        assert not any(b"samefold" in content for content in inner)


def test_the_scaling_of_spectra_comes_back_with_their_preparation():
    bins, how = np.random.default_rng(0).random((9, 5), "float32"), Preparation(bin_width=7)
    spectra = BinnedSpectra(matrix=bins, mz=np.arange(5.0), usable=np.ones(9), preparation=how)
    scaler = SpectrumScaler.fit(spectra, bins[:6], lambda X: X.std(axis=0))
    loaded = from_files(as_files(scaler).get)
    np.testing.assert_array_equal(loaded.transform(bins), scaler.transform(bins))
    assert (loaded.preparation, loaded.feature_names) == (how, scaler.feature_names)


@pytest.mark.parametrize("unreadable", [b"cno_longer_there\nLoss\n.", pickle.dumps(SVC())])
def test_a_pickle_of_another_version_opens_if_it_works_and_else_names_both(unreadable, tmp_path):
    model, path = fitted("svm"), tmp_path / "model.zip"
    model.save(path)
    files = contents(path)
    manifest = json.loads(files["manifest.json"])
    manifest["libraries"]["scikit-learn"] = "0.24"
    rewrite(path, files := files | {"manifest.json": json.dumps(manifest)})
    np.testing.assert_array_equal(load_model(path).predict_proba(ROWS), model.predict_proba(ROWS))
    rewrite(path, files | {"estimator_0.pickle": unreadable})
    with pytest.raises(SamefoldError, match=r"svm was saved with scikit-learn 0\.24 \(here 1\."):
        load_model(path)
