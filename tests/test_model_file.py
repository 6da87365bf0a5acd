"""A saved model is data: it predicts as it did, and no file can make it run code."""

import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.ensemble import ExtraTreesRegressor

from builders import table_of, task_of
from samefold import SamefoldError, load_model
from samefold.core.settings import Block, Deciding, Preparation, Protocol, Tuning, Unit, Validation
from samefold.core.zips import Zip
from samefold.data.binned import BinnedSpectra
from samefold.data.simulate import simulate_scaffolds
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.preprocessing.spectrum_scaler import SpectrumScaler
from samefold.folds.protocols import make_splits
from samefold.models.conventional.trees import of_forest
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
CONVENTIONAL = [
    n
    for n, model in builtin_models().items()
    if "regression" in model.forms and model.family == "conventional"
]
NUMBER, BAYES = "CaCl2 (mM)", {"class": "sklearn.naive_bayes.GaussianNB"}


def fitted(name, column="Printability", custom=None, **search):
    table = table_of(ROWS)
    kind = "regression" if column == NUMBER else "classification"
    others = ["Cell Response", "Printability", "Prints"]
    task = task_of(table, "Study", others, column=column, kind=kind)
    protocol = Protocol(name="p", kind="grouped", test_fraction=0.2)
    splits = make_splits(table, task, protocol, Validation(), 0)
    data, preprocessors = preprocess_fold(table, task, splits, 0, RULES)
    unit = Unit(target="t", protocol="p", fold=0, model=name, seed=0, custom=custom)
    fitter = Fitter(unit, Tuning(trials=0, metric="rmse" if column == NUMBER else "macro_f1"), data)
    params = {key: SMALL.get(key, value) for key, value in fitter.model.defaults.items()} | search
    params |= {"max_iter": 3} if name == "hist_gradient_boosting" else {}
    searched = {"best_trial": 0, "params": params, "trials": []}
    return final_fit(fitter, searched, preprocessors, task, splits, Deciding(temperature=True))[0]


def contents(archive):
    with zipfile.ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def rewrite(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


@cache
def usual(name, column="Printability"):
    return fitted(name, column)


@pytest.mark.parametrize(
    ("name", "column"),
    [(name, "Printability") for name in builtin_models()]
    + [(name, column) for name in CONVENTIONAL for column in ("Prints", NUMBER)],
)
def test_every_model_comes_back_the_same(name, column, tmp_path, request):
    path, weights = (
        tmp_path / "model.zip",
        name == "TabICL" and request.getfixturevalue("tabicl_weights"),
    )
    model = fitted(name, column, weights=str(weights)) if weights else usual(name, column)
    model.save(path)
    generator = torch.get_rng_state()
    load_model(path, trust=bool(weights)).save(path)
    loaded = load_model(path, trust=bool(weights))
    # CatBoost adds its trees in an order of its own, and has an exp of its own.
    error = 1e-12 if name == "catboost" else 0
    np.testing.assert_allclose(loaded.outputs(ROWS), model.outputs(ROWS), rtol=error, atol=0)
    np.testing.assert_array_equal(loaded.evidence.proba, model.evidence.proba)
    assert (loaded.rule, loaded.unfamiliar(ROWS)) == (model.rule, model.unfamiliar(ROWS))
    assert not any(b"samefold" in content for content in contents(path).values())
    assert {Path(part).suffix for part in contents(path)} == {".json", ".npz"}
    if weights:
        with pytest.raises(SamefoldError, match=r"read its weights from .*--trust"):
            load_model(path)
    else:
        assert torch.equal(generator, torch.get_rng_state())


def test_trees_divide_rows_that_lie_at_a_threshold_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    forest = ExtraTreesRegressor(5, random_state=0).fit(rng.normal(size=(50, 1)), rng.random(50))
    at = np.concatenate([tree.tree_.threshold for tree in forest]).astype(np.float32)
    X = np.concatenate([at, np.nextafter(at, at - 1), np.nextafter(at, at + 1)])[:, None]
    np.testing.assert_array_equal(of_forest(forest).predict(X)[:, 0], forest.predict(X))


@pytest.mark.long
@pytest.mark.skipif("OTHER_SKLEARN" not in os.environ, reason="`make test-long` installs it")
def test_another_scikit_learn_predicts_the_same(tmp_path):
    models = [
        usual(n, column) for n in CONVENTIONAL for column in ("Printability", "Prints", NUMBER)
    ]
    for number, model in enumerate(models):
        model.save(tmp_path / f"{number}.zip")
    ROWS.to_pickle(tmp_path / "rows")
    code = f"""if True:
        import numpy, pandas, samefold, sklearn
        assert sklearn.__version__ != {sys.modules["sklearn"].__version__!r}
        rows = pandas.read_pickle("rows")
        for n in range({len(models)}):
            numpy.save(str(n), samefold.load_model(f"{{n}}.zip").outputs(rows))"""
    paths = [Path(os.environ["OTHER_SKLEARN"]).resolve(), Path(__file__).parents[1] / "scripts"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths))}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    for number, model in enumerate(models):
        there = np.load(tmp_path / f"{number}.npy")
        np.testing.assert_allclose(there, model.outputs(ROWS), rtol=1e-12, err_msg=model.name)


def test_an_ensemble_comes_back_with_a_model_of_the_config(tmp_path):
    models = {"knn": usual("knn"), "MLP": usual("MLP"), "bayes": fitted("bayes", custom=BAYES)}
    paths = {name: tmp_path / f"{name}.zip" for name in models}
    for name, model in models.items():
        model.save(paths[name])
    record = build_ensemble(paths, tmp_path / "all.zip", Deciding(), "macro_f1", 0)
    expected = sum(w * models[name].predict_proba(ROWS) for name, w in record["weights"].items())
    ensemble, bayes = (
        load_model(tmp_path / "all.zip", True),
        load_model(paths["bayes"], [BAYES["class"]]),
    )
    np.testing.assert_allclose(ensemble.predict_proba(ROWS), expected)
    assert (bayes.predict(ROWS) == models["bayes"].predict(ROWS)).all()
    for trust in (False, ["another.Class", "bayes"]):
        with pytest.raises(SamefoldError, match=r"GaussianNB is a user's own class.*--trust"):
            load_model(paths["bayes"], trust)
    for name, content in contents(tmp_path / "all.zip").items():
        inner = contents(io.BytesIO(content)).values() if name.endswith(".zip") else [content]
        assert not any(b"samefold" in content for content in inner)


def test_the_scaling_of_spectra_comes_back_with_their_preparation():
    bins, how = np.random.default_rng(0).random((9, 5), "float32"), Preparation(bin_width=7)
    spectra = BinnedSpectra(matrix=bins, mz=np.arange(5.0), usable=np.ones(9), preparation=how)
    scaler = SpectrumScaler.fit(spectra, bins[:6], lambda X: X.std(axis=0))
    rewrite(file := io.BytesIO(), as_files(scaler))
    loaded = from_files(Zip(file))
    np.testing.assert_array_equal(loaded.transform(bins), scaler.transform(bins))
    assert (loaded.preparation, loaded.feature_names) == (how, scaler.feature_names)


def test_a_pickle_that_cannot_be_read_names_the_versions_that_wrote_it(tmp_path):
    fitted("bayes", custom=BAYES).save(path := tmp_path / "model.zip")
    rewrite(path, contents(path) | {"estimator_0.pickle": b"cno_longer_there\nLoss\n."})
    with pytest.raises(SamefoldError, match=r"no_longer_there.*saved with .*scikit-learn"):
        load_model(path, trust=True)


@pytest.mark.parametrize("name", ["svm", "planted", "bayes"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_no_manifest_gets_a_pickle_run_or_a_module_imported(name, version, tmp_path, monkeypatch):
    marker, path = tmp_path / "marker", tmp_path / "model.zip"
    (tmp_path / "planted.py").write_text(f"open({str(marker)!r}, 'w')")
    monkeypatch.syspath_prepend(tmp_path)
    fitted("bayes", custom=BAYES).save(path)
    files, payload = contents(path), b"cplanted\nanything\n."
    manifest = json.loads(files["manifest.json"]) | {"format_version": version, "model": name}
    manifest |= {"custom_class": "planted.Class" if name == "bayes" else None}
    manifest |= {"libraries": {"planted": "1"}}
    planted = {"estimator_0.pickle": payload, "model.pickle": payload}
    rewrite(path, files | planted | {"manifest.json": json.dumps(manifest)})
    with pytest.raises(SamefoldError, match=r"run code|lacks"):
        load_model(path)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("field", "change"),
    [
        ("left", lambda steps: 0 * steps),
        ("right", lambda steps: -steps),
        ("right", lambda steps: steps + np.int64(10**6)),
        ("feature", lambda feature: np.where(feature < 0, -1, np.int64(10**9))),
        ("sizes", lambda sizes: sizes * np.int64(10**12)),
        ("sizes", lambda sizes: np.array([-1, sizes.sum() + 1])),
        ("values", lambda values: values[1:]),
    ],
)
def test_trees_that_lead_astray_are_refused(field, change, tmp_path):
    (pre, member), *_ = (model := usual("random_forest")).members
    trees = of_forest(member.estimator)
    member = replace(member, read_from=replace(trees, **{field: change(getattr(trees, field))}))
    replace(model, members=[(pre, member)]).save(tmp_path / "model.zip")
    with pytest.raises(SamefoldError, match="damaged"):
        load_model(tmp_path / "model.zip")


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("MLP", "hidden_dim"),
        ("MLP", "n_layers"),
        ("NODE_Lite", "n_layers"),
        ("svm", "bits"),
        ("svm", "n_classes"),
    ],
)
def test_a_setting_cannot_ask_for_memory_without_end(name, setting, tmp_path):
    usual(name).save(path := tmp_path / "model.zip")
    files = contents(path)
    huge = files["parts.json"].replace(f'"{setting}":'.encode(), f'"{setting}":1000000000'.encode())
    rewrite(path, files | {"parts.json": huge})
    with pytest.raises(SamefoldError, match=r"larger network|is beyond"):
        load_model(path)


@pytest.mark.parametrize("name", ["extra_trees", "svm", "knn"])
def test_any_damaged_array_gives_an_error_or_a_prediction(name, tmp_path):
    usual(name).save(path := tmp_path / "model.zip")
    files, rng, refused = contents(path), np.random.default_rng(0), 0
    arrays = Zip(io.BytesIO(files["arrays.npz"])).arrays()
    for key in list(arrays)[-7:]:
        whole = arrays[key]
        for damaged in (whole[1:], whole.T[:1], rng.integers(-(2**31), 2**31, whole.shape)):
            np.savez(packed := io.BytesIO(), **arrays | {key: damaged})
            rewrite(path, files | {"arrays.npz": packed.getvalue()})
            try:
                load_model(path).members[0][1].outputs(usual(name).members[0][0].transform(ROWS))
            except SamefoldError:
                refused += 1
    assert refused >= 4


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost"])
def test_a_damaged_booster_of_format_2_gives_an_error_or_a_prediction(name, tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "released/version_2.zip") as release:
        files = contents(release.open(f"results/numbers/models/t/p/{name}/fold_0.zip"))
    part = next(part for part in files if part.startswith("estimator_"))
    rng, refused = np.random.default_rng(0), 0
    for _ in range(20):
        damaged = np.frombuffer(files[part], np.uint8).copy()
        damaged[rng.integers(len(damaged), size=20)] = rng.choice([*b"0189\x00\x7f"], 20)
        rewrite(tmp_path / "model.zip", files | {part: damaged.tobytes()})
        try:
            load_model(tmp_path / "model.zip")
        except SamefoldError:
            refused += 1
    assert refused
