"""Calibration, the decision rule, prediction sets and ensemble weights."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar
from scipy.special import softmax
from sklearn.metrics import f1_score, log_loss

from samefold.core.settings import Deciding
from samefold.targets.decision import Rule, best_temperature, fit_rule
from samefold.targets.evidence import Evidence, blended
from samefold.training.fitting.ensemble_weights import select_weights

BOTH = Deciding(temperature=True, prior_correction=True)


def evidence(y, proba, groups=None):
    rows = np.arange(len(y))
    groups = rows if groups is None else groups
    return Evidence(
        rows=rows,
        inner=groups % 5,
        groups=groups,
        y=y,
        proba=proba,
        training_y=y,
        training_proba=proba,
    )


def calibrated(rng, n, shares=(1, 1, 1), signal=1.0):
    """Classes, and the logits of their true probabilities."""
    logits = signal * rng.normal(size=(n, len(shares))) + np.log(shares)
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), logits


@pytest.mark.parametrize("sharpness", [0.4, 1.0, 2.0])
def test_the_temperature_is_the_one_scipy_finds(sharpness):
    y, logits = calibrated(np.random.default_rng(0), 4000)
    best = minimize_scalar(
        lambda t: log_loss(y, softmax(sharpness * logits / t, axis=1)), bounds=(0.1, 10)
    )
    ours = best_temperature(evidence(y, softmax(sharpness * logits, axis=1)))
    assert ours == pytest.approx(best.x, rel=0.08)


def weighed(each):
    return select_weights(each, np.eye(each[0].proba.shape[1])[each[0].y], 0)


def test_rows_of_a_class_that_their_member_never_met_leave_the_temperature_alone():
    y, logits = calibrated(np.random.default_rng(0), 500, (1, 1))
    known = evidence(y, np.pad(softmax(logits, axis=1), [(0, 0), (0, 1)]))
    rows = np.r_[np.arange(500), np.zeros(100, dtype=int)]
    stranger = evidence(np.r_[y, [2] * 100], known.proba[rows], rows)
    assert best_temperature(stranger) == best_temperature(known)


def test_the_prior_correction_follows_the_metric_and_gains_on_new_rows():
    rng = np.random.default_rng(0)
    (y, logits), (new_y, new) = (calibrated(rng, n, (20, 3, 1)) for n in (2000, 20000))
    validated = evidence(y, softmax(logits, axis=1))
    rules = {m: fit_rule(validated, BOTH, m, None, 0) for m in ("accuracy", "macro_f1", "log_loss")}
    rules["balanced"] = fit_rule(validated, BOTH, "balanced_accuracy", None, 0)
    # For true probabilities, the best exponents for accuracy and balanced accuracy are 0 and 1.
    assert rules["accuracy"].prior_exponent < 0.2 < rules["macro_f1"].prior_exponent
    assert rules["macro_f1"].prior_exponent < 0.8 < rules["balanced"].prior_exponent
    assert rules["log_loss"].prior_exponent == 0
    plain, corrected = (
        f1_score(new_y, rule.decide(rule.calibrated(softmax(new, axis=1))), average="macro")
        for rule in (Rule(), rules["macro_f1"])
    )
    assert corrected > plain + 0.03


def test_no_correction_favours_a_class_that_training_lacked():
    y, logits = calibrated(np.random.default_rng(0), 300, (9, 1))
    proba = np.pad(softmax(logits, axis=1), [(0, 0), (0, 1)])
    rule = fit_rule(evidence(y, proba), BOTH, "balanced_accuracy", None, 0)
    assert set(rule.decide(rule.calibrated(proba))) == {0, 1}


def test_without_groups_the_sets_are_split_conformal_prediction_within_each_class():
    y = np.repeat([0, 1, 2], [95, 45, 15])
    proba = np.random.default_rng(0).dirichlet([1, 1, 1], len(y))
    rule = fit_rule(evidence(y, proba), Deciding(coverage=0.9), "macro_f1", None, 0)
    lowest = [np.sort(proba[y == c, c])[(np.sum(y == c) + 1) // 10 - 1] for c in range(3)]
    assert rule.class_thresholds == pytest.approx(lowest, rel=1e-5)


def test_sets_cover_new_groups_where_calibrating_by_rows_does_not():
    """The model is better on large groups, which supply most rows."""
    rng, covered = np.random.default_rng(0), []

    def studies(n):
        sizes = rng.choice([2, 40], n, p=[0.7, 0.3])
        groups = np.arange(n).repeat(sizes)
        y = rng.integers(4, size=len(groups))
        skill = np.where(sizes > 2, 3, 0.5)[groups, None]
        return evidence(y, softmax(rng.normal(size=(len(y), 4)) + skill * np.eye(4)[y], 1), groups)

    for _ in range(100):
        validated, new = studies(40), studies(40)
        for given in (validated, replace(validated, groups=validated.rows)):
            sets = fit_rule(given, Deciding(), "macro_f1", None, 0).sets(new.proba)
            hits = np.bincount(new.groups, sets[new.rows, new.y]) / np.bincount(new.groups)
            covered.append(hits.mean())
    assert 0.9 <= np.mean(covered[0::2]) < 0.95
    assert np.mean(covered[1::2]) < 0.7


def test_too_few_groups_give_every_class_and_no_set_is_empty():
    y, logits = calibrated(np.random.default_rng(0), 80)
    proba = softmax(logits, axis=1)
    few = fit_rule(evidence(y, proba, np.arange(80) // 10), Deciding(), "macro_f1", None, 0)
    assert few.sets(proba).all()
    np.testing.assert_array_equal(
        Rule(set_threshold=2).sets(proba), np.eye(3)[proba.argmax(axis=1)]
    )


def test_weights_are_near_those_that_scipy_finds_and_noise_gets_none():
    rng = np.random.default_rng(0)
    y, logits = calibrated(rng, 3000, signal=2.5)
    views = [logits + spread * rng.normal(size=logits.shape) for spread in (1, 1.5, 2)]
    each = [evidence(y, softmax(view, axis=1)) for view in [*views, -logits]]
    best = minimize(
        lambda weights: ((blended(each, weights).proba - np.eye(3)[y]) ** 2).mean(),
        np.full(4, 0.25),
        bounds=[(0, 1)] * 4,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        tol=1e-12,
    )
    weights = weighed(each)
    np.testing.assert_allclose(weights, best.x, atol=0.04)
    assert weights.sum() == pytest.approx(1)
    assert weighed(each[:1]).tolist() == [1]


def test_one_large_group_cannot_hand_a_model_the_ensemble():
    groups = np.r_[np.zeros(600, dtype=int), np.arange(200) // 10 + 1]
    y = np.arange(800) % 2
    lucky, steady = (
        0.5 + (np.eye(2)[y] - 0.5) * np.where(groups == 0, *skills)[:, None]
        for skills in ((1.0, 0.3), (0.3, 0.8))
    )
    by_rows, by_groups = (
        weighed([evidence(y, lucky, grouping), evidence(y, steady, grouping)])[0]
        for grouping in (None, groups)
    )
    assert by_groups < 0.25 < 0.75 < by_rows


def test_among_many_models_only_a_clear_winner_takes_all_the_weight():
    y, logits = calibrated(np.random.default_rng(0), 500)
    each = [evidence(y, softmax(logits + skill * np.eye(3)[y], axis=1)) for skill in range(8)]
    assert weighed(each)[-1] == 1
    erratic = evidence(y, np.eye(3)[np.where(np.arange(500) < 2, (y + 1) % 3, y)])
    assert weighed([*each[:5], *each[:2], erratic])[-1] < 0.6
