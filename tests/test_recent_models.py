"""RealMLP, TabM and TabICL."""

import pickle
from importlib import import_module

import numpy as np
import pytest
import torch
from scipy.stats import rankdata
from sklearn.preprocessing import robust_scale

from samefold import SamefoldError, deep
from samefold.models import registry
from samefold.models.checkpoints import weights_file
from samefold.models.networks.scalers import scaler
from samefold.training.recipe import Recipe

SKEWED = torch.randn(129, 3, generator=torch.Generator().manual_seed(0)).exp()


def scaled(name, X, new=None):
    layer = scaler(name, X.size(1))
    layer.adapt(X)
    return layer(X if new is None else new).numpy()


def test_robust_scaling_is_scikit_learns_with_a_smooth_clip():
    plain = robust_scale(SKEWED.numpy())
    expected = plain / np.sqrt(1 + (plain / 3) ** 2)
    np.testing.assert_allclose(scaled("robust", SKEWED), expected, atol=1e-5)


def test_quantile_scaling_follows_the_ranks_ties_included():
    X = torch.cat([SKEWED, (SKEWED - 1.5).clamp(min=0)], dim=1)
    expected = 6 * (rankdata(X, axis=0) - 1) / 128 - 3
    np.testing.assert_allclose(scaled("quantile", X), expected, atol=6 / 128)


@pytest.mark.parametrize("name", ["robust", "quantile"])
def test_a_constant_column_stays_0_and_a_wild_value_stays_in_range(name):
    X = torch.cat([SKEWED, torch.ones(129, 1)], dim=1)
    np.testing.assert_allclose(scaled(name, X, torch.full((1, 4), 1e30)), [[3, 3, 3, 0]], atol=1e-4)


def test_realmlps_rate_comes_in_four_waves_each_twice_as_long():
    defaults = registry.networks()["RealMLP"].defaults
    recipe = Recipe.from_params(defaults, max_epochs=1500, patience=1)
    rates = np.array([recipe.rate(epoch) for epoch in range(1500)])
    troughs = np.flatnonzero((rates[1:-1] < rates[:-2]) & (rates[1:-1] <= rates[2:])) + 1
    np.testing.assert_allclose(troughs, [100, 300, 700], atol=1)
    assert rates.max() == pytest.approx(defaults["lr"], rel=1e-3)


def test_tabms_members_train_apart_and_predict_together():
    network, X = deep.build("TabM", 3, 4, {"dropout": 0.0, "members": 5}), SKEWED[:7]
    logits, targets = network.outputs_and_targets(X, torch.arange(7))
    each = logits.detach().view(7, 5, 4).softmax(dim=2)
    assert (torch.arange(7) == targets.view(7, 5).T).all()
    assert not torch.allclose(each[:, 0], each[:, 1])
    np.testing.assert_allclose(deep.predict_proba(network, X, "cpu"), each.mean(dim=1), atol=1e-6)


def test_tabicl_is_its_makers_classifier_and_is_saved_without_its_weights(tabicl_weights, blobs):
    from tabicl import TabICLClassifier

    model, (X, y, new, _) = registry.builtin_models()["TabICL"], blobs
    params = model.defaults | {"weights": str(tabicl_weights.parent), "device": "cpu"}
    ours = registry.builder(model)(params, 3, 1).fit(X, y)
    theirs = TabICLClassifier(model_path=tabicl_weights, random_state=3, device="cpu").fit(X, y)
    saved = pickle.dumps(ours.set_params(device="cuda"))
    np.testing.assert_array_equal(pickle.loads(saved).predict_proba(new), theirs.predict_proba(new))
    assert len(saved) < len(pickle.dumps(theirs.model_))


def test_weights_that_cannot_be_had_are_named_with_the_remedy(tmp_path, monkeypatch):
    model = registry.builtin_models()["TabICL"]

    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(import_module(model.module), "hf_hub_download", offline)
    with pytest.raises(SamefoldError, match=r"could not be downloaded.*search\.TabICL\.weights"):
        registry.builder(model)(model.defaults | {"device": "cpu"}, 0, 1)
    with pytest.raises(SamefoldError, match="there is no checkpoint at"):
        weights_file("TabICL", tmp_path, "v2.ckpt")
    for name in ("a.ckpt", "b.ckpt"):
        (tmp_path / name).touch()
    with pytest.raises(SamefoldError, match="Name one"):
        weights_file("TabICL", tmp_path, "v2.ckpt")
    assert weights_file("TabICL", tmp_path, "b.ckpt").name == "b.ckpt"
