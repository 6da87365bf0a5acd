"""Programs written for MaldiDeepKit, against the real packages."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import samefold

theirs = pytest.importorskip("maldideepkit")
blocks = pytest.importorskip("maldideepkit.blocks")

SMALL = {
    "MaldiMLPClassifier": {"hidden_dim": 8, "head_dims": (6, 5, 4)},
    "MaldiCNNClassifier": {"channels": (3, 4), "kernel_size": (4, 7), "pool_size": 3},
    "MaldiResNetClassifier": {"stage_channels": (32, 4), "blocks_per_stage": (1, 2)},
    "MaldiTransformerClassifier": {"patch_size": 20, "embed_dim": 8, "depth": 1},
}
every_classifier = pytest.mark.parametrize("name", SMALL)

rng = np.random.default_rng(0)
Y = np.arange(24) % 2
PLACES = np.array([20, 45, 70, 95, 120, 140]) + rng.integers(-2, 3, (24, 1))
X = np.exp(-((np.arange(160)[:, None] - PLACES[:, None]) ** 2) / 4) @ np.arange(1.0, 7)
X = (X + 0.01 * rng.random(X.shape)).astype(np.float32)


def small(name, package=samefold, **options):
    return getattr(package, name)(**SMALL[name], epochs=1, **options)


def defaults(kind):
    return {
        name: parameter.default for name, parameter in inspect.signature(kind).parameters.items()
    }


@pytest.mark.parametrize("name", [*SMALL, "BaseSpectralClassifier", "SpectrumAugment"])
def test_the_arguments_and_their_defaults_are_the_packages(name):
    ours = getattr(samefold, name)
    published = defaults(getattr(theirs, name, None) or theirs.augment.SpectrumAugment)
    assert defaults(ours) == published
    by_position = inspect.getfullargspec(ours).args[1:]
    assert by_position == list(published)[: len(by_position)]


@every_classifier
def test_from_spectrum_scales_the_same_kernels(name):
    for width in (1, 2, 3, 4, 5, 6, 10, 30):
        ours, published = (
            getattr(package, name).from_spectrum(width, 900, epochs=7)
            for package in (samefold, theirs)
        )
        assert ours.get_params() == published.get_params()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SpectralAttentionMLP", {}),
        ("SpectralAttentionMLP", {"use_attention": False, "head_dims": (6, 5, 4)}),
        ("SpectralCNN1D", {}),
        ("SpectralCNN1D", {"channels": (3, 4), "kernel_size": (3, 9), "pool_size": (3, 1)}),
        ("SpectralResNet1D", {}),
        (
            "SpectralResNet1D",
            SMALL["MaldiResNetClassifier"] | {"stem_stride": 2, "use_stem_pool": True},
        ),
    ],
)
def test_a_network_has_the_packages_weights_and_with_them_its_outputs(name, options):
    ours, published = (getattr(package, name)(53, 3, **options) for package in (samefold, blocks))
    rows = torch.randn(4, 53)
    published(3 * rows + 1)  # so that the batch norms have learned something
    weights = zip(ours.state_dict(), published.state_dict().values(), strict=True)
    ours.load_state_dict(dict(weights))
    torch.testing.assert_close(ours.eval()(rows), published.eval()(rows))
    rates = (
        [layer.p for layer in network.modules() if isinstance(layer, torch.nn.Dropout)]
        for network in (ours, published)
    )
    assert next(rates) == next(rates)


@every_classifier
def test_a_fit_has_the_packages_attributes_and_keeps_them_when_saved(name, tmp_path):
    ours = small(name, input_transform="log1p+standardize")
    with pytest.raises(NotFittedError):
        ours.predict(X)
    assert not any(hasattr(ours, name) for name in ("model_", "input_dim_", "n_classes_"))
    ours.fit(X, Y, validation_rows=[0, 1]).save(tmp_path / "model")
    loaded = samefold.BaseSpectralClassifier.load(tmp_path / "model")
    published = clone(small(name, theirs, input_transform=ours.input_transform)).fit(X, Y)
    for fitted in (ours, loaded, pickle.loads(pickle.dumps(ours))):
        assert [name for name in vars(published) if not hasattr(fitted, name)] == []
        assert (fitted.input_dim_, fitted.n_classes_) == (160, 2)
        assert fitted.get_params() == ours.get_params()
        assert fitted.input_transform_state_.keys() == published.input_transform_state_.keys()
        logged = np.log1p(X[2:])
        np.testing.assert_allclose(fitted.feature_mean_, logged.mean(axis=0), rtol=1e-4)
        scaled = (np.log1p(X) - fitted.feature_mean_) / fitted.feature_std_
        by_hand = fitted.model_(torch.tensor(scaled).float()).softmax(dim=1).detach()
        np.testing.assert_allclose(fitted.predict_proba(X), by_hand, atol=1e-5)


def test_attention_weights_are_the_gates_of_the_rows_asked_for():
    fitted = small("MaldiMLPClassifier").fit(X, Y)
    gates = fitted.get_attention_weights(X[:5])
    fitted.model_(torch.tensor(X[:5]))
    np.testing.assert_allclose(gates, fitted.model_.last_attention, atol=1e-6)
    fitted.predict(X[:2])
    np.testing.assert_allclose(fitted.attention_weights_, gates[:2])
    plain = small("MaldiMLPClassifier", use_attention=False).fit(X, Y)
    assert plain.attention_weights_ is None
    with pytest.raises(RuntimeError, match="use_attention"):
        plain.get_attention_weights(X)


def test_a_maldi_set_is_warped_fitted_and_saved_without_trusting_a_pickle(tmp_path):
    from maldiamrkit import MaldiSet
    from maldiamrkit.alignment import Warping

    (tmp_path / "spectra").mkdir()
    for number, row in enumerate(X):
        points = np.column_stack([np.linspace(1990, 20010, 800), 1000 * row.repeat(5)])
        np.savetxt(tmp_path / f"spectra/s{number}.txt", points, delimiter="\t")
    labels = {
        "ID": [f"s{n}" for n in range(24)],
        "Species": "made up",
        "Drug": np.array([*"SR"])[Y],
    }
    pd.DataFrame(labels).to_csv(tmp_path / "labels.csv", index=False)
    data = MaldiSet.from_directory(
        tmp_path / "spectra",
        tmp_path / "labels.csv",
        aggregate_by={"antibiotics": "Drug"},
        bin_width=100,
        n_jobs=1,
    )
    fitted = small("MaldiTransformerClassifier", warping=Warping(n_jobs=1), standardize=True)
    fitted.fit(data, data.y.squeeze(), validation_rows=range(4))
    alone = Warping(n_jobs=1).fit(data.X[4:].astype(np.float32))
    np.testing.assert_allclose(fitted.warper_.ref_spec_, alone.ref_spec_, rtol=1e-5)
    loaded = type(fitted).load(fitted.save(tmp_path / "model"))
    np.testing.assert_array_equal(loaded.predict_proba(data), fitted.predict_proba(data.X))
    assert set(loaded.predict(data)) <= {"R", "S"}

    moved = small("MaldiMLPClassifier", warping=Warping(n_jobs=1)).fit(X, Y)
    aligned = moved.warper_.transform(pd.DataFrame(X)).to_numpy()
    assert X.argmax(axis=1).std() > 1 > 10 * aligned.argmax(axis=1).std()
    np.testing.assert_allclose(moved._preprocess_input(X), aligned)


def test_the_packages_own_wrappers_take_our_classifiers():
    fitted = small("MaldiTransformerClassifier", standardize=True, dropout=0.01).fit(X, Y)
    sampled = theirs.uncertainty.MCDropoutEstimator(fitted, 30).predict_with_uncertainty(X)
    np.testing.assert_allclose(sampled.proba_mean, fitted.predict_proba(X), atol=0.003)
    assert (sampled.epistemic > 0).all()
    conformal = theirs.uncertainty.ConformalPredictor(fitted).calibrate(X, Y)
    assert (conformal.predict_with_uncertainty(X).predictions == fitted.predict(X)).all()
    twice = theirs.utils.SpectralEnsemble([clone(fitted), clone(fitted)]).fit(X, Y)
    np.testing.assert_allclose(twice.predict_proba(X), fitted.predict_proba(X), atol=1e-6)
