import re
import sys
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import optuna
import pytest
import torch
from sklearn.svm import SVC

from samefold import SamefoldError, deep
from samefold.folds.preprocessing.matrices import Matrices
from samefold.models import registry
from samefold.models.memory import check_memory
from samefold.models.space import Choice, Range
from samefold.targets.classification import Classes
from samefold.targets.regression import Numbers
from samefold.training.fitting.member import Request, fit_many
from samefold.training.tuning.suggestions import as_optuna, draw

SMALL = {"n_estimators": 15, "iterations": 15, "max_epochs": 2, "hidden_dim": 16, "n_layers": 1}
every_model = pytest.mark.parametrize(
    "model", registry.builtin_models().values(), ids=registry.builtin_models()
)


FOUR = Classes(name="t", classes=list("abcd"))


def fit_member(model, params, data, kind=FOUR, metric="mcc"):
    common = {"kind": kind, "seed": 0, "device": "cpu", "threads": 1}
    request = Request(
        model=model, params=params, data=data, patience=5, stopping_metric=metric, **common
    )
    return next(fit_many([request]))


@pytest.fixture
def small(model, request):
    if model.name == "TabICL":
        return {"n_estimators": 2, "weights": request.getfixturevalue("tabicl_weights")}
    return {key: value for key, value in SMALL.items() if key in model.defaults}


@every_model
def test_the_declaration_read_without_importing_is_the_files_own(model):
    assert replace(model, module="") == import_module(model.module).MODEL
    assert set(model.space) <= set(model.defaults)


@every_model
@pytest.mark.parametrize("classes", [[0, 1, 3], [3, 1, 1]], ids=["three", "two"])
def test_fits_its_space_when_training_lacks_a_class(model, small, classes, blobs):
    X, y, X_val, y_val = blobs
    data = Matrices(X, np.array(classes)[y], X_val, np.array(classes)[y_val])
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    drawn = [draw(study.ask(), model.defaults, model.space) for _ in range(3)]
    for params in [*drawn, dict(model.defaults)]:
        proba = fit_member(model, params | small, data).outputs(X_val)
        assert proba.shape == (60, 4)
        np.testing.assert_allclose(proba.sum(axis=1), 1)
    if model.family == "conventional":
        assert not proba[:, 2].any()
    if model.family == "conventional" and "weights" not in small:  # random weights know nothing
        accuracy = (proba.argmax(axis=1) == data.y_val).mean()
        assert accuracy > (0.4 if model.name == "majority" else 0.85)


@pytest.mark.parametrize("name", [name for name in registry.builtin_models() if name != "TabICL"])
def test_the_form_for_numbers_fits_its_space_and_predicts_in_the_users_units(name, blobs):
    X, _, X_val, _ = blobs
    model, kind = registry.configured(name, {}, kind=Numbers), Numbers(name="t")
    small = {key: value for key, value in SMALL.items() if key in model.defaults}
    y, y_val = (np.round(rows[:, 0].astype(float) * 8) / 8 for rows in (X, X_val))

    def predicted(params, scale=1):
        data = Matrices(X, scale * y, X_val, scale * y_val)
        return fit_member(model, params | small, data, kind, "rmse").outputs(X_val)[:, 0]

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    assert np.isfinite(predicted(draw(study.ask(), model.defaults, model.space))).all()
    plain = predicted(dict(model.defaults))
    np.testing.assert_allclose(predicted(dict(model.defaults), 1024), 1024 * plain, rtol=1e-4)
    if name == "majority":
        np.testing.assert_allclose(plain, y.mean())
    elif model.family == "conventional":
        assert np.corrcoef(plain, y_val)[0, 1] > 0.8


@every_model
def test_a_seed_repeats_the_fit_and_class_weights_act(model, small):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(260, 4)).astype("float32"), (rng.random(260) < 0.15).astype(int)
    data = Matrices(X[:200], y[:200], X[200:], y[200:])

    def rare_class(**params):
        member = fit_member(model, model.defaults | params | small, data)
        return member.outputs(X[200:])[:, 1]

    np.testing.assert_array_equal(rare_class(), rare_class())
    if "class_weight" in model.space:
        assert not np.array_equal(rare_class(class_weight="balanced"), rare_class())


@pytest.mark.parametrize(
    "path",
    [
        "sklearn.naive_bayes.GaussianNB",
        "sklearn.svm.LinearSVC",  # decision values only
        "sklearn.tree.ExtraTreeClassifier",  # random
    ],
)
def test_any_scikit_learn_classifier_can_be_named(path, blobs):
    model = registry.configured("mine", {}, {"class": path})
    first, again = (fit_member(model, {}, Matrices(*blobs)) for _ in range(2))
    assert (first.outputs(blobs[2]).argmax(axis=1) == blobs[3]).mean() > 0.7
    np.testing.assert_array_equal(first.outputs(blobs[2]), again.outputs(blobs[2]))


@pytest.mark.parametrize(
    ("path", "params", "message"),
    [
        ("sklearn.svm.Nothing", {}, "custom_models.mine.class: .* cannot be imported"),
        ("os.getcwd", {}, "not a class with fit and predict"),
        ("sklearn.svm.SVC", {"kernal": "rbf"}, "Did you mean 'kernel'"),
    ],
)
def test_a_bad_custom_model_is_named(path, params, message, blobs):
    with pytest.raises(SamefoldError, match=message):
        fit_member(registry.configured("mine", {}, {"class": path}), params, Matrices(*blobs))


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(registry, "find_spec", lambda name: None)
    with pytest.raises(SamefoldError, match=r"pip install '\.\[catboost\]'"):
        registry.builder(registry.builtin_models()["catboost"])


def test_a_config_narrows_the_space_and_moves_the_defaults_into_it():
    search = {
        "hidden_dim": [32, 64],
        "lr": ["1e-4", "1e-3"],  # as YAML reads them
        "batch_size": [16, 32],
        "n_layers": {"choices": [1, 4]},
        "max_epochs": 60,
        "class_weight": "None",
    }
    model = registry.configured("MLP", search)
    assert {key: model.space.get(key) for key in search} == {
        "hidden_dim": Range(32, 64, step=32),
        "lr": Range(1e-4, 1e-3, log=True),
        "batch_size": Choice((16, 32)),
        "n_layers": Choice((1, 4)),
        "max_epochs": None,
        "class_weight": None,
    }
    assert [model.defaults[key] for key in search] == [64, 1e-3, 16, 1, 60, None]


def test_sgd_draws_from_its_own_range_of_rates():
    model = registry.builtin_models()["MLP"]
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    drawn = [draw(study.ask(), model.defaults, model.space) for _ in range(40)]
    assert {(p["optimizer"] == "SGD", p["lr"] > 0.01) for p in drawn} == {
        (True, True),
        (False, False),
    }


DECLARATION = 'MODEL = Model(name="a", family="network")\n'


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ([DECLARATION.replace("MODEL", "MODEL: Model")], "once, unindented and unannotated"),
        ([DECLARATION * 2], "once"),
        (["if True: " + DECLARATION], "unindented"),
        ([DECLARATION.replace('"a"', "NAME")], "may use only .* not NAME"),
        ([DECLARATION, DECLARATION], r"file_1\.py: .*file_0 already has the name 'a'"),
    ],
)
def test_a_declaration_is_never_skipped_or_overwritten(files, message, tmp_path, monkeypatch):
    (tmp_path / "networks").mkdir()
    for number, text in enumerate(files):
        (tmp_path / f"networks/file_{number}.py").write_text(text)
    monkeypatch.setattr(registry, "_FOLDER", tmp_path)
    with pytest.raises(SamefoldError, match=message):
        registry.builtin_models.__wrapped__()


@pytest.mark.parametrize("model", registry.networks().values(), ids=registry.networks())
@pytest.mark.parametrize("features", [200, 600])
def test_a_networks_footprint_is_near_its_real_weights_and_activations(model, features):
    if model.footprint is None and model.name not in [*deep.names(), "RealMLP", "TabM"]:
        pytest.skip("it declares no footprint")
    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(features))
    for params in [model.defaults, draw(study.ask(), model.defaults, model.space)]:
        network = registry.builder(model)(features, 30, params)
        size, real = model.footprint(features, 30, **params), list(network.parameters())
        assert size.weights == pytest.approx(sum(map(torch.numel, real)), rel=0.1)
        # The backward pass needs room too, beside what the forward pass kept.
        assert 0.5 < size.per_row / (kept(network, 3, features) - kept(network, 2, features)) < 5


def kept(network, rows, features):
    """How many float32 numbers autograd holds on to after a forward pass."""
    saved = {}

    def note(tensor):
        return saved.setdefault(tensor.untyped_storage().data_ptr(), tensor)

    with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
        network(torch.randn(rows, features))
    return sum(tensor.untyped_storage().nbytes() for tensor in saved.values()) / 4


def test_a_dense_network_is_refused_for_its_weights_and_their_copies_alone():
    model = registry.configured("MLP", {"hidden_dim": 512, "batch_size": 2})
    with pytest.raises(SamefoldError, match=r"MLP would need about 24\.\d GB"):
        check_memory([model], features=2_000_000, rows=100, limit_mb=16_000)


def test_a_balanced_forest_draws_its_classes_equally_often():
    X, y = np.random.default_rng(0).normal(size=(400, 2)), (np.arange(400) < 40).astype(int)
    model = registry.builtin_models()["random_forest"]
    params = model.defaults | {"class_weight": "balanced", "n_estimators": 10}
    forest = fit_member(model, params, Matrices(X, y, X, y)).estimator
    assert y[np.concatenate(forest.estimators_samples_)].mean() == pytest.approx(0.5, abs=0.05)


def test_optuna_is_told_the_gamma_that_scale_stands_for(blobs):
    model, X = registry.builtin_models()["svm"], 3 * blobs[0]
    told = as_optuna(model.defaults, model.space, X)["gamma"]
    by_word, by_number = (SVC(gamma=gamma).fit(X, blobs[1]) for gamma in ("scale", told))
    np.testing.assert_allclose(by_word.decision_function(X), by_number.decision_function(X))


@pytest.mark.parametrize(
    ("name", "libraries"),
    [
        ("xgboost", {"xgboost", "scikit-learn"}),
        ("TabM", {"tabm", "rtdl_num_embeddings", "torch"}),
        ("TabICL", {"tabicl", "torch", "huggingface_hub", "scikit-learn"}),
        ("knn", {"scikit-learn"}),
    ],
)
def test_a_model_knows_the_versions_of_its_libraries_and_of_no_others(name, libraries):
    versions = registry.library_versions(registry.builtin_models()[name])
    assert versions.keys() == {"numpy", "scipy", *libraries}
    assert all(version[0].isdigit() for version in versions.values())


@pytest.mark.parametrize("model", registry.builtin_models().values(), ids=lambda model: model.name)
def test_a_model_declares_every_library_that_its_file_imports(model):
    source = Path(find_spec(model.module).origin).read_text()
    imported = {*re.findall(r"^(?:from|import) (\w+)", source, re.MULTILINE)}
    usual = {"samefold", "numpy", "torch" if model.family == "network" else "sklearn"}
    assert imported - sys.stdlib_module_names - usual == {*model.libraries}


def test_a_plain_torch_module_trains_and_predicts(blobs, monkeypatch):
    def build(features, outputs, params):
        return torch.nn.Sequential(torch.nn.Linear(features, outputs))

    model = registry.networks()["MLP"]
    monkeypatch.setattr(registry.file_of(model), "build", build)
    member = fit_member(model, model.defaults | {"lr": 0.1}, Matrices(*blobs))
    proba = deep.predict_proba(member.network, blobs[2], "cpu")
    assert (proba.argmax(axis=1) == blobs[3]).mean() > 0.85
