import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import stats
from sklearn import metrics as sk

from samefold.analysis.scorer import Scorer
from samefold.analysis.scores import fold_scores, pooled_scores
from samefold.core.settings import Statistics
from samefold.targets.classification import Classes
from samefold.targets.metrics.panel import METRICS, Predictions, validation_score
from samefold.targets.metrics.resampling import resampled_weights


def oracle(y, proba, positive):
    """The panel from scikit-learn, over the classes that the rows have."""
    labels, predicted = list(range(proba.shape[1])), proba.argmax(axis=1)
    present = sorted(set(y))
    ranked = present if positive is None else [positive]
    counts = sk.multilabel_confusion_matrix(y, predicted, labels=labels)
    confidence = proba.max(axis=1)
    bins = pd.Series((predicted == y) - confidence).groupby(np.minimum(confidence * 10 // 1, 9))
    expected = {
        "accuracy": sk.accuracy_score(y, predicted),
        "balanced_accuracy": sk.balanced_accuracy_score(y, predicted),
        "specificity": np.mean([counts[c, 0, 0] / counts[c, 0].sum() for c in ranked]),
        "mcc": sk.matthews_corrcoef(y, predicted),
        "kappa": sk.cohen_kappa_score(y, predicted, labels=labels),
        "quadratic_kappa": sk.cohen_kappa_score(y, predicted, labels=labels, weights="quadratic"),
        "roc_auc": np.mean([sk.roc_auc_score(y == c, proba[:, c]) for c in ranked]),
        "average_precision": np.mean(
            [sk.average_precision_score(y == c, proba[:, c]) if c in y else np.nan for c in ranked]
        ),
        "log_loss": sk.log_loss(y, proba, labels=labels),
        "brier": sk.brier_score_loss(y, proba, labels=labels),
        "scaled_brier": sk.d2_brier_score(y, proba, labels=labels),
        "calibration_error": bins.sum().abs().sum() / len(y),
    }
    for average in ("macro", "weighted"):
        scores = sk.precision_recall_fscore_support(
            y, predicted, labels=present, average=average, zero_division=0
        )
        expected |= {
            f"{average}_{n}": s
            for n, s in zip(("precision", "recall", "f1"), scores[:3], strict=True)
        }
    if positive is not None:
        (tn, fp), (fn, tp) = counts[positive]
        expected |= {"sensitivity": tp / (tp + fn), "very_major_error": fn / (tp + fn)}
        expected |= {"ppv": tp / (tp + fp), "npv": tn / (tn + fn), "major_error": fp / (tn + fp)}
    if len(present) == 1:
        needs_two = ("balanced_accuracy", "mcc", "kappa", "quadratic_kappa", "average_precision")
        needs_two += ("scaled_brier",)
        expected |= dict.fromkeys(needs_two, np.nan)
    return expected


@given(st.integers(0, 10**6), st.integers(2, 5), st.integers(2, 40))
def test_every_metric_equals_scikit_learn_on_resampled_rows_with_ties(seed, k, n):
    rng = np.random.default_rng(seed)
    y, votes = rng.integers(k, size=n), rng.integers(0, 4, size=(n, k)) + np.eye(k)[0]
    proba, positive = votes / votes.sum(axis=1, keepdims=True), seed % 2 if k == 2 else None
    weights = np.stack([np.ones(n), rng.multinomial(n, np.full(n, 1 / n))])
    predictions = Predictions(y=y, proba=proba, weights=weights, positive=positive, folds=0 * y)
    for draw, times in enumerate(weights.astype(int)):
        with warnings.catch_warnings(action="ignore"):
            expected = oracle(y.repeat(times), proba.repeat(times, axis=0), positive)
        kind = Classes(name="t", classes=list("abcde")[:k], ordinal=True, positive=positive)
        ours = {metric.name: metric(predictions)[draw] for metric in kind.metrics if metric.sign}
        assert ours == pytest.approx(expected, nan_ok=True, abs=1e-9)


def test_a_validation_score_averages_over_the_classes_that_are_there():
    y, proba = np.array([0, 0, 1]), np.array([[0.8, 0.1, 0.1], [0.1, 0.7, 0.2], [0.3, 0.6, 0.1]])
    assert validation_score("balanced_accuracy", y, proba) == 0.75


@pytest.mark.parametrize(("seed", "k"), [(seed, 2 + seed % 3) for seed in range(6)])
def test_rows_are_ranked_only_within_their_fold(seed, k):
    rng = np.random.default_rng(seed)
    folds = rng.integers(6, size=60)
    y = np.where(folds == 0, 0, rng.integers(k, size=60))
    proba, weights = rng.integers(5, size=(60, k)) + rng.random((6, k))[folds], np.ones((1, 60))
    ours = Predictions(y=y, proba=proba, weights=weights, folds=folds)
    for name, score in (
        ("roc_auc", sk.roc_auc_score),
        ("average_precision", sk.average_precision_score),
    ):
        expected = []
        for c in range(k):
            mixed = [folds == f for f in range(6) if len(set(y[folds == f] == c)) == 2]
            each = [score(y[rows] == c, proba[rows, c]) for rows in mixed]
            expected.append(np.average(each, weights=np.sum(mixed, axis=1)))
        assert METRICS[name](ours)[0] == pytest.approx(np.mean(expected))
    shares = np.stack([np.bincount(y[folds != fold], minlength=k) for fold in folds])
    guessing = Predictions(y=y, proba=shares / 60, weights=weights, folds=folds)
    assert METRICS["roc_auc"](guessing)[0] == pytest.approx(0.5)


def scored(y, predicted, folds, groups, models=("m",), draws=2000):
    rows = pd.DataFrame(
        {"protocol": "p", "fold": folds, "group": groups, "y_true": np.array(y, str)}
    )
    kind = Classes(
        name="t",
        classes=sorted(set(rows["y_true"])),
        ordinal=False,
        positive=1 if len(set(y)) == 2 else None,
    )
    rows = rows.assign(row=rows.index, repeat=0)
    for label in kind.classes:
        rows[f"p_{label}"] = (np.array(predicted).astype(str) == label).astype(float)
    rows["y_pred"] = np.array(predicted, str)
    predictions = pd.concat(rows.assign(model=model) for model in models)
    scorer = Scorer(kind, METRICS["accuracy"], Statistics(draws=draws), seed=0)
    pooled, by_fold = pooled_scores(predictions, scorer), fold_scores(predictions, scorer)
    return pooled.set_index(["model", "metric"]), by_fold.set_index(["fold", "metric"])


def test_values_are_pooled_and_undefined_ones_are_empty_with_a_reason():
    pooled, by_fold = scored(list("aabbaa"), list("abbbab"), [0, 0, 0, 0, 1, 1], list("uuvvww"))
    accuracy = pooled.loc["m", "accuracy"]
    assert accuracy["value"] == pytest.approx(4 / 6)
    assert accuracy["fold_mean"] == pytest.approx((0.75 + 0.5) / 2)
    assert accuracy["fold_sd"] == pytest.approx(np.std([0.75, 0.5], ddof=1))
    assert np.isnan(by_fold.loc[1, "roc_auc"]["value"])
    assert "no test row has class 'b'" in by_fold.loc[1, "roc_auc"]["note"]
    assert np.isnan(pooled.loc["m", "roc_auc"]["fold_mean"])
    assert "undefined in fold 1" in pooled.loc["m", "roc_auc"]["note"]
    assert "quadratic_kappa" not in pooled.loc["m"].index


def test_with_even_groups_an_interval_is_students_on_their_means_with_the_allowance():
    rng = np.random.default_rng(0)
    groups, y = np.arange(600) // 20, rng.integers(2, size=600)
    right = rng.random(600) < rng.choice([0.5, 1.0], 30)[groups]
    pooled, _ = scored(y, np.where(right, y, 1 - y), groups % 3, groups, models=("m", "twin"))
    means = right.reshape(30, 20).mean(axis=1)
    expected = stats.t.interval(0.95, 29, means.mean(), np.sqrt(1.25) * stats.sem(means))
    assert list(pooled.loc["m", "accuracy"][["ci_low", "ci_high"]]) == pytest.approx(expected)
    pd.testing.assert_frame_equal(pooled.loc["m"], pooled.loc["twin"])


@pytest.mark.parametrize("common", ["a", "ab"])
def test_a_perfect_classifier_is_perfect_in_every_fold_and_resample_that_lacks_a_class(common):
    groups = np.arange(200) // 5
    y = np.where(groups < 3, "z", np.resize(list(common), 200))
    pooled, by_fold = scored(y, y, groups % 5, groups)
    for table, columns in ((pooled, ["value", "ci_low", "ci_high"]), (by_fold, ["value"])):
        for (_, metric), row in table[columns].dropna().iterrows():
            if common == "a" and METRICS[metric].among:  # its interval counts the groups
                row = row[["value"]]
            if METRICS[metric].sign:
                best = max(0, METRICS[metric].sign)
                ends = row.drop("ci_low" if best else "ci_high", errors="ignore")
                assert list(ends) == pytest.approx([best] * len(ends), abs=1e-9)
    assert (pooled["ci_low"] < pooled["ci_high"])[pooled["ci_low"].notna()].all()
    assert set(pooled[pooled["ci_low"].isna()].index) <= {("m", "calibration_slope")}


def test_a_draw_takes_as_many_groups_as_there_are():
    weights = np.vstack(
        list(resampled_weights(np.array([7, 7, 3, 9]), 50, np.random.default_rng(0)))
    )
    assert weights.shape == (50, 4)
    assert (weights[:, 0] == weights[:, 1]).all()
    assert (weights[:, 1:].sum(axis=1) == 3).all()


def test_many_classes_of_few_groups_still_get_intervals():
    y = np.arange(200) // 10
    predicted = np.where(np.arange(200) % 7 == 0, (y + 1) % 20, y)
    pooled, _ = scored(y, predicted, np.arange(200) % 2, np.arange(200) // 5, draws=200)
    row = pooled.loc["m", "balanced_accuracy"]
    assert row["ci_low"] < row["value"] < row["ci_high"]
