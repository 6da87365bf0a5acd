import json
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score, f1_score, log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from samefold import (
    MaldiTransformerClassifier,
    SamefoldError,
    SpectrumAugment,
    TabularNetClassifier,
)
from samefold.estimators.calibration import fit_threshold
from samefold.targets.decision import fit_temperature

SMALL = {"embed_dim": 16, "depth": 1, "num_heads": 2, "head_dim": 16, "learning_rate": 0.01}
maldi = partial(MaldiTransformerClassifier, **SMALL, patch_size=8, epochs=4, warmup_epochs=2)
tabular = partial(TabularNetClassifier, hidden_dim=16, max_epochs=4, stopping_metric="val_loss")

rng = np.random.default_rng(0)
Y = np.where(rng.random(120) < 0.3, "S", "R")
X = rng.random((120, 16)) + 0.5 * (Y == "S")[:, None] * (np.arange(16) % 3 == 0)


@parametrize_with_checks([MaldiTransformerClassifier(**SMALL, epochs=15)])
def test_passes_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "make",
    [
        partial(
            MaldiTransformerClassifier,
            batch_size=8,
            embed_dim=32,
            depth=2,
            num_heads=2,
            patch_size=2,
        ),
        partial(MaldiTransformerClassifier, random_state=0),
        partial(MaldiTransformerClassifier, embed_dim=32, depth=4, num_heads=2, patch_size=4),
        partial(MaldiTransformerClassifier, pool="cls"),
        partial(MaldiTransformerClassifier, layerscale_init=None),
        partial(MaldiTransformerClassifier.from_spectrum, bin_width=6, input_dim=16),
    ],
)
def test_the_documented_examples_run(make):
    assert make(epochs=2).fit(X[:32], Y[:32]).predict(X[:32]).shape == (32,)


@pytest.mark.parametrize("make", [maldi, tabular], ids=["maldi", "tabular"])
@pytest.mark.parametrize(
    "option",
    [
        {"warmup_epochs": 4},
        {"grad_clip_norm": 1e-7},
        {"label_smoothing": 0.2},
        {"loss": "focal"},
        {"class_weight": "balanced"},
        {"class_weight": np.array([1, 9])},
        {"use_amp": True},
        {"swa_start_epoch": 1},
        {"ema_decay": 0.9},
        {"use_sam": True},
        {"mixup_alpha": 1.0},
        {"cutmix_alpha": 1.0},
        {"augment": SpectrumAugment(noise_std=0.3)},
        {"augment": SpectrumAugment(noise_std=0.3, random_state=1)},
        {"standardize": True},
        {"input_transform": "log1p"},
        {"warping": MaxAbsScaler()},
        {"calibrate_temperature": True},
    ],
    ids=lambda option: next(iter(option)),
)
def test_each_option_reaches_both_classifiers_and_survives_saving(
    make, option, tmp_path, monkeypatch
):
    monkeypatch.setattr("samefold.training.precision.has_bfloat16", lambda device: True)
    fitted = make(**option).fit(X, Y)
    proba = fitted.predict_proba(X)
    assert np.abs(proba - make().fit(X, Y).predict_proba(X)).max() > 1e-5
    loaded = type(fitted).load(fitted.save(tmp_path / "m"), allow_pickle="warping" in option)
    np.testing.assert_array_equal(loaded.predict_proba(X), proba)
    np.testing.assert_array_equal(loaded.fit(X, Y).predict_proba(X), proba)


def test_stops_on_validation_loss_and_restores_the_best_epoch():
    noise = rng.permutation(Y)
    fitted = maldi(epochs=99, early_stopping_patience=3).fit(X, noise)
    losses, held = [epoch["val_loss"] for epoch in fitted.history_], fitted.validation_rows_
    assert (len(held), np.argmin(losses)) == (12, len(losses) - 4)
    assert log_loss(noise[held], fitted.predict_proba(X[held])) == pytest.approx(min(losses), 1e-5)


def test_transform_and_warper_are_fitted_on_training_rows_only():
    wild = X.copy()
    wild[:20] *= 1000
    fitted = maldi(warping=MaxAbsScaler(), standardize=True).fit(wild, Y, validation_rows=range(20))
    np.testing.assert_allclose(fitted.warper_.scale_, X[20:].max(axis=0), rtol=1e-6)
    np.testing.assert_allclose(
        fitted.scaling_.centre, (X[20:] / X[20:].max(axis=0)).mean(axis=0), rtol=1e-5
    )


# A bias before a batch norm has no gradient but rounding, which Adam would make a full step of.
@pytest.mark.parametrize(
    "make", [maldi, partial(tabular, optimizer="SGD", lr=0.1)], ids=["maldi", "tabular"]
)
@pytest.mark.parametrize("option", [{}, {"loss": "focal", "label_smoothing": 0.1}])
def test_weights_on_rows_act_as_the_same_weights_on_their_classes(make, option):
    by_row = make(**option).fit(X, Y, sample_weight=np.where(Y == "S", 5, 1))
    by_class = make(**option, class_weight=[1, 5]).fit(X, Y)
    losses = ([epoch["val_loss"] for epoch in fitted.history_] for fitted in (by_row, by_class))
    np.testing.assert_allclose(*losses, rtol=1e-3)
    np.testing.assert_allclose(by_row.predict_proba(X), by_class.predict_proba(X), atol=1e-3)
    assert abs(by_row.predict_proba(X) - make(**option).fit(X, Y).predict_proba(X)).max() > 0.01


def test_a_row_of_no_weight_has_no_influence_and_bad_weights_are_refused():
    weights, wild = np.arange(120) % 3, X.copy()
    wild[::3] = 99
    first, second = (
        maldi(standardize=True, mixup_alpha=1).fit(rows, Y, sample_weight=weights)
        for rows in (X, wild)
    )
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    for bad in (weights[1:], -weights, 0 * weights, np.nan * weights):
        with pytest.raises(SamefoldError, match="sample_weight: expected"):
            maldi().fit(X, Y, sample_weight=bad)
    with pytest.raises(TypeError, match="'weights'"):
        maldi().fit(X, Y, weights=weights)


def test_replicates_stay_together_and_metadata_is_routed():
    groups = np.arange(120) // 4
    with config_context(enable_metadata_routing=True):
        net = maldi(epochs=1).set_fit_request(groups=True, warm_start=True)
        grid = {"malditransformerclassifier__pool": ["mean", "cls"]}
        search = GridSearchCV(make_pipeline(MaxAbsScaler(), net), grid, cv=GroupKFold(2))
        held = (
            search.fit(X, Y, groups=groups, warm_start=False).best_estimator_[-1].validation_rows_
        )
    assert not set(groups[held]) & set(np.delete(groups, held))


def test_fifteen_rows_of_three_classes_and_batches_of_one_fit():
    assert len(maldi(batch_size=1).fit(X[:15], np.arange(15) % 3).validation_rows_) == 3


def test_a_warm_start_keeps_weights_classes_and_transform():
    fitted = maldi(standardize=True).fit(X, np.arange(120) % 3)
    before = fitted.predict_proba(X)
    fitted.set_params(learning_rate=0, epochs=1).fit(X * 9, np.arange(120) % 2, warm_start=True)
    np.testing.assert_array_equal(fitted.predict_proba(X), before)
    with pytest.raises(SamefoldError, match="no class 3"):
        fitted.fit(X, np.arange(120) % 4, warm_start=True)
    with pytest.raises(ValueError, match="expecting 16 features"):
        fitted.fit(X[:, :8], np.arange(120) % 3, warm_start=True)


def test_the_log_has_the_rates_that_were_used_and_does_not_change_the_fit(tmp_path, capsys):
    path = tmp_path / "new" / "log.csv"
    fitted = maldi(metrics_log_path=path, track_train_metrics=True, verbose=True).fit(X, Y)
    np.testing.assert_array_equal(fitted.predict_proba(X), maldi().fit(X, Y).predict_proba(X))
    log, held = pd.read_csv(path), fitted.validation_rows_
    assert (
        " ".join(log)
        == "epoch train_loss val_loss lr mean_grad_norm n_grad_updates train_auroc val_auroc"
    )
    assert log["lr"].tolist() == pytest.approx([0.005, 0.01, 0.01, 0.0050005])
    assert (log["n_grad_updates"] == 4).all()
    auroc = roc_auc_score(Y[held], fitted.predict_proba(X[held])[:, 1])
    assert log["val_auroc"][fitted.best_epoch_] == pytest.approx(auroc)
    summary = json.loads((tmp_path / "new" / "log.csv.post_fit.json").read_text())
    assert (summary["weights_source"], summary["val_auroc"]) == ("best_val", pytest.approx(auroc))
    assert capsys.readouterr().out.startswith("epoch 1: train_loss=")


def test_retries_keep_the_best_attempt_and_its_log(tmp_path):
    def auroc(fitted):
        return roc_auc_score(Y[:40], fitted.predict_proba(X[:40])[:, 1])

    def fit(**options):
        return maldi(epochs=1, **options).fit(X, Y, validation_rows=range(40))

    singles = [fit(random_state=1 + 1_000_003 * k) for k in range(3)]
    with pytest.warns(ConvergenceWarning, match="the best"):
        retried = fit(
            random_state=1, retry_on_val_auroc_below=1.1, metrics_log_path=tmp_path / "log"
        )
    assert (retried.n_attempts_, auroc(retried)) == (3, max(map(auroc, singles)))
    assert pd.read_csv(tmp_path / "log")["val_loss"][0] == pytest.approx(
        retried.history_[0]["val_loss"]
    )
    assert fit(retry_on_val_auroc_below=0.01).n_attempts_ == 1


@pytest.mark.parametrize(
    ("metric", "score", "pick"),
    [
        ("balanced_accuracy", balanced_accuracy_score, min),
        ("f1", f1_score, min),
        ("youden", balanced_accuracy_score, max),
    ],
)
def test_the_threshold_is_the_best_cut_unless_the_ranking_is_poor(metric, score, pick):
    y, p = np.array([0, 0, 1, 0, 1, 0, 1, 1]), np.arange(1, 9) / 20
    merits = {cut: round(score(y, p >= cut), 9) for cut in p}
    expected = pick(cut for cut in p if merits[cut] == max(merits.values()))
    assert fit_threshold(np.column_stack([1 - p, p]), y, metric, 0.6) == expected
    assert fit_threshold(np.column_stack([1 - p, p]), y, metric, 0.9) == 0.5


def test_a_threshold_moves_predictions_but_not_probabilities():
    plain, tuned = (
        maldi(tune_threshold=on).fit(X, Y, validation_rows=range(40)) for on in (False, True)
    )
    np.testing.assert_array_equal(proba := tuned.predict_proba(X), plain.predict_proba(X))
    assert (tuned.predict(X) == np.where(proba[:, 1] >= tuned.threshold_, "S", "R")).all()
    assert (tuned.predict(X) != plain.predict(X)).any()


def test_the_temperature_undoes_overconfidence_and_is_bounded():
    logits = np.column_stack([np.zeros(4000), np.random.default_rng(0).normal(0, 2, 4000)])
    y = (np.random.default_rng(1).random(4000) < 1 / (1 + np.exp(-logits[:, 1]))).astype(int)
    assert fit_temperature(lambda t: softmax(3 * logits / t, axis=1), y) == pytest.approx(
        3, rel=0.08
    )
    assert fit_temperature(lambda t: softmax(np.eye(2) / t, axis=1), np.arange(2)) == pytest.approx(
        0.1, rel=1e-3
    )


def test_loading_runs_no_code_and_checks_the_class_the_format_and_the_axis(tmp_path, monkeypatch):
    bins = pd.DataFrame(X, columns=2001.5 + 3 * np.arange(16))
    fitted = maldi(metrics_log_path=tmp_path / "log", tune_threshold=True).fit(bins, Y)
    fitted.set_params(device="cuda").save(tmp_path / "m_lr0.1")
    maldi(warping=MaxAbsScaler()).fit(X, Y).save(tmp_path / "m_lr0.2")
    monkeypatch.setattr(pickle, "loads", None)
    monkeypatch.setattr(pickle, "load", None)
    loaded = MaldiTransformerClassifier.load(tmp_path / "m_lr0.1")
    assert (loaded.predict(bins) == fitted.set_params(device="cpu").predict(bins)).all()
    with pytest.raises(SamefoldError, match="Bin them alike"):
        loaded.predict(bins.rename(columns=lambda mz: mz + 500))
    with pytest.raises(SamefoldError, match="allow_pickle"):
        MaldiTransformerClassifier.load(tmp_path / "m_lr0.2")
    with pytest.raises(SamefoldError, match="holds a MaldiTransformerClassifier"):
        TabularNetClassifier.load(tmp_path / "m_lr0.1")
    monkeypatch.setattr("samefold.estimators.archive.ESTIMATOR_FORMAT", 0)
    with pytest.raises(SamefoldError, match="has format 1"):
        MaldiTransformerClassifier.load(tmp_path / "m_lr0.1")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"input_dim": 9}, "input_dim is 9, but X has 16"),
        ({"loss": "hinge"}, "loss: unknown value"),
        ({"input_transform": "sqrt"}, "input_transform: unknown value"),
        ({"threshold_metric": "mcc"}, "threshold_metric: unknown value"),
        ({"ema_decay": 1.0}, "ema_decay: expected between 0 and 1"),
        ({"sam_rho": 0}, "sam_rho: expected more than 0"),
        ({"class_weight": [1, 2, 3]}, "each of 2 classes"),
        ({"augment": lambda batch: batch * np.nan}, "diverged"),
    ],
)
def test_errors_name_the_cause(option, message):
    with pytest.raises(SamefoldError, match=message):
        maldi(**option).fit(X, Y)
