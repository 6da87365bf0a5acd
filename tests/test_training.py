import inspect

import numpy as np
import optuna
import pytest
import torch
from sklearn.metrics import f1_score, log_loss
from sklearn.utils.class_weight import compute_sample_weight

from samefold import SamefoldError, deep

PARAMS = {
    "n_layers": 1,
    "hidden_dim": 32,
    "dropout": 0.2,
    "optimizer": "AdamW",
    "lr": 0.01,
    "weight_decay": 1e-4,
    "batch_size": 32,
    "max_epochs": 6,
}


def train(data, name="MLP", device="cpu", options=None, **params):
    return deep.train(name, PARAMS | params, *data, 3, device, **(options or {}))


def test_the_interface_is_the_published_one(reference):
    assert deep.names() == reference.names()
    for name in deep.__all__:
        ours, theirs = (inspect.signature(getattr(m, name)).parameters for m in (deep, reference))
        positional = [(p.name, p.default) for p in ours.values() if p.kind != p.KEYWORD_ONLY]
        assert positional == [(p.name, p.default) for p in theirs.values()]


def test_suggest_draws_what_the_published_space_draws(reference):
    def draws(module):
        study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
        trials = [study.ask() for _ in range(10)]
        return [module.suggest(trial) for trial in trials], trials[0].distributions

    assert draws(deep) == draws(reference)


@pytest.mark.parametrize("optimizer", ["Adam", "AdamW", "RMSprop", "SGD"])
@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_training_follows_the_published_loop(reference, monkeypatch, optimizer, class_weight):
    """From the same weights, on whole batches without dropout, both loops take the same steps."""
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(90, 5)).astype("float32"), rng.choice(3, 90, p=[0.6, 0.3, 0.1])
    params = PARAMS | {"dropout": 0.0, "batch_size": 256, "weight_decay": 0.01}
    params |= {"optimizer": optimizer, "class_weight": class_weight}
    start = reference.build("NODE_Lite", 5, 3, params).state_dict()
    records = []
    for module in (reference, deep):
        network = module.build("NODE_Lite", 5, 3, params)
        network.load_state_dict(start)
        monkeypatch.setattr(module, "build", lambda *_, network=network: network)
        records.append(
            module.train("NODE_Lite", params, X[:60], y[:60], X[60:], y[60:], 3, "cpu")[1]
        )
    theirs, ours = records
    assert ours["history"] == [pytest.approx(epoch, rel=1e-4) for epoch in theirs.pop("history")]
    assert {key: ours[key] for key in theirs} == pytest.approx(theirs)


def test_stops_after_patience_and_returns_the_best_epoch():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(150, 8)), rng.integers(3, size=150)
    data = X[:100], y[:100], X[100:], y[100:]
    network, record = train(data, options={"patience": 4}, max_epochs=99, class_weight="balanced")
    scores = [epoch["val_macro_f1"] for epoch in record["history"]]
    assert record["best_epoch"] == np.argmax(scores) == len(scores) - 5

    proba, best = deep.predict_proba(network, X[100:], "cpu"), record["history"][-5]
    assert f1_score(y[100:], proba.argmax(axis=1), average="macro") == pytest.approx(max(scores))
    weights = 1 / np.bincount(y[:100])[y[100:]]
    assert log_loss(y[100:], proba, sample_weight=weights) == pytest.approx(best["val_loss"], 1e-4)


def test_validation_f1_averages_over_all_classes_even_absent_ones(blobs):
    X, y, X_val, y_val = blobs
    _, record = train((X, y, X_val[y_val == 0], y_val[y_val == 0]), max_epochs=20)
    assert record["best_val_macro_f1"] == pytest.approx(1 / 3)


def test_report_sees_every_epoch_and_may_prune(blobs):
    seen = []

    def report(epoch, score):
        seen.append((epoch, score))
        if epoch == 2:
            raise optuna.TrialPruned

    with pytest.raises(optuna.TrialPruned):
        train(blobs, options={"report": report})
    assert seen == [(e["epoch"], e["val_macro_f1"]) for e in train(blobs)[1]["history"][:3]]


def test_a_seed_repeats_a_fit_and_leaves_the_global_generators_alone(blobs):
    before = torch.get_rng_state()
    first, again, other = (train(blobs, options={"seed": seed})[1] for seed in (1, 1, 2))
    assert first == again
    assert first["seed"] == 1
    assert first["history"] != other["history"]
    assert torch.equal(torch.get_rng_state(), before)


def test_divergence_is_flagged_and_the_best_epoch_restored(blobs, monkeypatch):
    network = deep.build("MLP", 6, 3, PARAMS)
    monkeypatch.setattr(deep, "build", lambda *_: network)

    def ruin(epoch, score):
        if epoch == 2:
            network.net[0].weight.data.fill_(torch.nan)

    _, record = train(blobs, options={"report": ruin})
    assert record["diverged"]
    assert record["epochs_run"] == 3
    predicted = deep.predict_proba(network, blobs[2], "cpu").argmax(axis=1)
    assert f1_score(blobs[3], predicted, average="macro") == pytest.approx(
        record["best_val_macro_f1"]
    )


def test_output_that_is_not_finite_never_becomes_a_class():
    with pytest.raises(SamefoldError, match="not finite"):
        deep.predict_proba(deep.build("MLP", 2, 2, PARAMS), [[np.nan, 0]], "cpu")


def test_class_weights_are_the_published_ones_and_ignore_absent_classes(reference):
    y = np.array([0] * 9 + [2] * 3 + [1])
    torch.testing.assert_close(
        deep.class_weights(y, 3, "cpu"), reference.class_weights(y, 3, "cpu")
    )
    weights = deep.class_weights(y[:-1], 3, "cpu").numpy()
    assert weights[1] == 0
    expected = np.unique(compute_sample_weight("balanced", y[:-1]))
    np.testing.assert_allclose(weights[[0, 2]], expected / expected.mean())


def test_validation_rows_of_an_untrained_class_are_not_taken_for_divergence(blobs):
    X, y, X_val, y_val = blobs
    data = X[y < 2], y[y < 2], X_val[y_val == 2], y_val[y_val == 2]
    assert not train(data, class_weight="balanced")[1]["diverged"]


def test_a_lone_last_row_is_dropped_from_the_batch_and_from_the_mean():
    X, y = np.zeros((33, 2)), np.zeros(33, dtype=int)  # identical rows have identical losses
    _, record = train((X, y, X, y), "NODE_Lite", lr=0.0, dropout=0.0, max_epochs=1)
    assert record["history"][0]["train_loss"] == pytest.approx(
        record["history"][0]["val_loss"], 1e-5
    )
    assert not train((X, y, X, y), "MLP")[1]["diverged"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_asking_for_a_missing_gpu_is_an_error(blobs):
    with pytest.raises(SamefoldError, match="finds no GPU"):
        train(blobs, device="cuda")


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", deep.names())
def test_trains_on_a_gpu_and_predicts_alike_on_the_cpu(name, blobs):
    network, record = train(blobs, name, "cuda", max_epochs=40)
    assert record["best_val_macro_f1"] > 0.8
    on_gpu, on_cpu = (deep.predict_proba(network, blobs[2], d) for d in ("cuda", "cpu"))
    np.testing.assert_allclose(on_gpu, on_cpu, atol=1e-2)
