from functools import partial

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from samefold.core.settings import Preparation
from samefold.data.binned import BinnedSpectra
from samefold.folds.preprocessing.spectrum_scaler import SpectrumScaler
from samefold.targets.classification import Classes

MARKER = 300


def peak_lists(scatter, rows=300, bins=600):
    """Simulated: large peaks that come and go, and a small one that marks the rarer class."""
    rng = np.random.default_rng(0)
    y, X = (rng.random(rows) < 0.25).astype(int), np.zeros((rows, bins), np.float32)
    for place in range(20, bins, 40):
        heights = y if place == MARKER else rng.lognormal(3, 0.7, rows) * (rng.random(rows) < 0.6)
        X[np.arange(rows), place + np.round(scatter * rng.normal(size=rows)).astype(int)] += heights
    return X / X.sum(axis=1, keepdims=True), y


def fitted(X, y, **how):
    spectra = BinnedSpectra(
        matrix=X, mz=None, usable=np.ones(len(X), bool), preparation=Preparation(**how)
    )
    relevance = partial(Classes(name="t", classes=["S", "R"]).relevance, y=y)
    return SpectrumScaler.fit(spectra, X, relevance)


def test_a_linear_model_finds_a_small_straying_peak_only_after_weighting():
    X, y = peak_lists(scatter=2)
    scores = {}
    for scaling in ("plain", "weighted"):
        scaled = fitted(X[:150], y[:150], scaling=scaling).transform(X)
        model = LogisticRegression().fit(scaled[:150], y[:150])
        scores[scaling] = roc_auc_score(y[150:], model.decision_function(scaled[150:]))
    assert scores["plain"] < 0.7 < 0.95 < scores["weighted"]


@pytest.mark.parametrize("scatter", [0, 1, 3])
def test_the_blur_follows_the_scatter_of_the_peaks(scatter):
    assert scatter <= fitted(*peak_lists(scatter)).emphasis.blur <= 2.5 * scatter


@pytest.mark.parametrize("scaling", ["plain", "weighted"])
def test_scaled_rows_are_standard_whatever_the_unit_and_the_rows_beside_them(scaling):
    X, y = peak_lists(scatter=1)
    before, scaler = X.copy(), fitted(X, y, scaling=scaling)
    scaled = scaler.transform(X)
    np.testing.assert_array_equal(X, before)
    np.testing.assert_allclose(scaled.mean(axis=0), 0, atol=1e-4)
    assert (scaled.dtype, scaled.std()) == (np.float32, pytest.approx(1, 1e-4))
    np.testing.assert_array_equal(scaler.transform(X[7:8]), scaled[7:8])
    np.testing.assert_allclose(fitted(1024 * X, y, scaling=scaling).transform(1024 * X), scaled)


@pytest.mark.parametrize("X", [np.ones((6, 9)), np.eye(2), -np.arange(6.0)[:, None]])
def test_constant_few_and_negative_spectra_stay_finite(X):
    scaler = fitted(X.astype(np.float32), np.arange(len(X)) % 2)
    assert np.isfinite(scaler.transform(X + 1)).all()


def test_a_foreign_peak_is_unfamiliar_though_its_bin_has_no_weight():
    X, y = peak_lists(scatter=1)
    scaler = fitted(X, y)
    assert not any(scaler.unfamiliar(X))
    assert scaler.unfamiliar(np.eye(600)[:1])[0].endswith(f"at {scaler.feature_names[0]}")
