"""Sets hold each class, intervals each range of predictions, and the record says how often."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import samefold
from builders import table_of, task_of
from final_models import final_models
from made_up import made_up_results
from samefold.analysis import breakdowns
from samefold.analysis.coverage import coverage_of
from samefold.analysis.scorer import Scorer
from samefold.core.settings import Deciding, Statistics
from samefold.targets.classification import Classes
from samefold.targets.evidence import Evidence
from samefold.targets.metrics.panel import METRICS, Predictions
from samefold.targets.regression import Numbers

CLASSES, NUMBERS = Classes(name="t", classes=["common", "rare"]), Numbers(name="t")
NOISES = {
    "rising": lambda predicted: np.exp(0.6 * predicted),
    "at the ends": lambda predicted: 0.3 + np.abs(predicted),
    "even": np.ones_like,
}


def rule_of(kind, y, outputs, groups, training_y=None):
    """As a saved model has it."""
    evidence = Evidence(
        rows=np.arange(len(y)),
        inner=0 * groups,
        groups=groups,
        y=y,
        proba=outputs,
        training_y=y if training_y is None else training_y,
        training_proba=outputs,
    )
    fitted = kind.fit_rule(evidence, Deciding(), kind.default_metric, 0)
    assert kind.rule(json.loads(json.dumps(vars(fitted)))) == fitted
    return fitted


def classes(rng, count):
    groups = np.arange(count).repeat(8)
    signal = rng.normal(-3, 1, len(groups))
    y = rng.random(len(groups)) < expit(signal + rng.normal(0, 0.5, count)[groups])
    return y.astype(int), np.column_stack([expit(-signal), expit(signal)]), groups


def numbers(rng, count, noise):
    groups = np.arange(count).repeat(4)
    predicted = rng.normal(size=len(groups))
    errors = rng.normal(0, 0.5, count)[groups] + rng.normal(size=len(groups))
    return predicted + NOISES[noise](predicted) * errors, predicted[:, None], groups


def test_sets_hold_a_rare_class_as_often_as_asked():
    rng = np.random.default_rng(0)
    y, proba, _ = classes(rng, 1000)
    sets = np.mean([rule_of(CLASSES, *classes(rng, 100)).sets(proba) for _ in range(60)], axis=0)
    assert y.mean() < 0.08
    assert 0.89 < sets[y == 1, 1].mean() < 0.95
    assert sets[y == 0, 0].mean() > 0.9
    assert sets.sum(axis=1).mean() < 1.8


@pytest.mark.parametrize(("groups_with_it", "always"), [(0, True), (8, True), (9, False)])
def test_a_class_that_too_few_groups_have_is_in_every_set(groups_with_it, always):
    groups = np.arange(40).repeat(5)
    y = (groups < groups_with_it).astype(int)
    rule = rule_of(CLASSES, y, 0.1 + 0.8 * np.eye(2)[y], groups)
    assert rule.uncalibrated == ((1,) if always else ())
    assert rule.sets(np.array([[1.0, 0.0]])).tolist() == [[True, always]]


@pytest.mark.parametrize("rare_among_trained", [10, 20, 33])
def test_a_model_that_knows_only_the_shares_rules_out_no_class(rare_among_trained):
    y, trained = (np.arange(100) < 20).astype(int), (np.arange(100) < rare_among_trained) * 1
    whole, inner = np.r_[y, trained], np.tile(np.bincount(trained) / 100, (100, 1))
    rule = rule_of(CLASSES, y, inner, np.arange(100), whole)
    assert rule.sets(np.bincount(whole)[None] / 200).all()


def test_a_stored_rule_keeps_its_one_threshold_and_its_one_width():
    rule = CLASSES.rule({"shares": [0.9, 0.1], "set_threshold": 0.3})
    assert rule.sets(np.array([[0.8, 0.2], [0.7, 0.3]])).tolist() == [[True, False], [True, True]]
    rule = NUMBERS.rule({"half_width": 2.0})
    assert rule.sets(np.array([[0.0], [50.0]])).tolist() == [[-2, 2], [48, 52]]


@pytest.mark.parametrize("noise", NOISES)
def test_intervals_hold_each_third_and_are_no_wider_than_one_width_would_be(noise):
    rng = np.random.default_rng(0)
    y, outputs, _ = numbers(rng, 2000, noise)
    studies = [numbers(rng, 79, noise) for _ in range(40)]
    low, high = np.array([rule_of(NUMBERS, *study).sets(outputs) for study in studies]).T
    held = ((low <= y[:, None]) & (y[:, None] <= high)).mean(axis=1)
    assert (
        pd.Series(held).groupby(pd.qcut(outputs[:, 0], 3, False)).mean().between(0.88, 0.94).all()
    )
    # Of 79 groups and an unseen one, 72 are 90%.
    even = np.mean([np.quantile(np.abs(y - p[:, 0]), 72 / 79) for y, p, _ in studies])
    assert (high - low).mean() < 2 * even * (1.02 if noise == "even" else 0.97)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("unit", [1e-15, 1e15])
def test_intervals_are_the_same_in_any_unit(unit, log):
    y, outputs, groups = numbers(np.random.default_rng(0), 60, "rising")
    y, outputs, kind = *(np.exp(v) if log else v for v in (y, outputs)), replace(NUMBERS, log=log)
    usual, other = (rule_of(kind, k * y, k * outputs, groups) for k in (1, unit))
    assert usual.scales[-1] > 3 * usual.scales[0]
    np.testing.assert_allclose(other.sets(unit * outputs) / unit, usual.sets(outputs), atol=1e-7)


@pytest.mark.parametrize("groups", [1, 3, 30])
@pytest.mark.parametrize("distinct", [1, 2, 30])
@pytest.mark.parametrize("errors", [0, 1])
def test_few_groups_tied_predictions_and_perfect_ones_give_intervals(groups, distinct, errors):
    predicted = np.arange(30.0) % distinct
    y = predicted + errors * predicted * np.random.default_rng(0).normal(size=30)
    rule = rule_of(NUMBERS, y, predicted[:, None], np.arange(30) * groups // 30)
    low, high = rule.sets(predicted[:, None]).T
    assert ((low <= y) & (y <= high)).mean() >= 0.85
    assert np.isfinite(high - low).all()


def test_a_saved_model_of_one_member_gives_each_row_its_own_bounded_interval(tmp_path):
    rng = np.random.default_rng(0)
    x = rng.random(600)
    table = table_of({"x": x, "y": (80 * x * rng.normal(1, 0.25, 600)).clip(0, 100)})
    task = task_of(table, kind="regression", bounds=[0, 100])
    (model,) = final_models(table, task, {"logistic_regression": {}}).values()
    model.save(tmp_path / "model.zip")
    new = pd.DataFrame({"x": [0, 0.15, 0.7, 1]})
    ends = samefold.load_model(tmp_path / "model.zip").predict_interval(new)
    np.testing.assert_allclose(ends, [model.predict_interval(new[n : n + 1])[0] for n in range(4)])
    assert np.ptp(ends[2]) > 2.5 * np.ptp(ends[1])
    assert (ends.min(), ends.max()) == (0, 100)


@pytest.mark.parametrize("groups", [8, 40])
def test_coverage_is_called_short_rarely_at_its_level_and_mostly_far_below_it(groups):
    rng, parts = np.random.default_rng(0), []
    for protocol, truth in (("at", 0.9), ("below", 0.55)):
        for study in range(100):
            member = np.arange(groups).repeat(rng.integers(1, 30, groups))
            held = rng.random(len(member)) < rng.beta(5 * truth, 5 - 5 * truth, groups)[member]
            rows = {"group": member, "row": np.arange(len(member)), "y_true": 2.0 * ~held}
            parts.append(pd.DataFrame(rows | {"protocol": protocol, "model": study}))
    scorer = Scorer(NUMBERS, METRICS["rmse"], Statistics(), 0)
    table = breakdowns.coverage(pd.concat(parts).assign(y_low=-1, y_high=1), scorer)
    short = (table["ci_high"] < 0.9).groupby(table["protocol"]).mean()
    assert short["at"] <= 0.05
    assert short["below"] >= 0.8


def test_the_record_has_coverage_by_groups_and_for_each_class(tmp_path):
    results = made_up_results(tmp_path, 1, ["1", "2", "3"])
    protocol, model = results.headline, results.models[0]
    rows = pd.read_csv(tmp_path / "tables/predictions_t.csv")
    rows = rows[(rows["protocol"] == protocol) & (rows["model"] == model)]
    sets = rows.filter(like="in_set_").to_numpy()
    rows = rows.assign(held=sets[np.arange(len(rows)), rows["y_true"] - 1], g=rows["row"] // 8)
    by_class = rows.pivot_table("held", "g", "y_true").mean()

    found = coverage_of(results, "t", protocol, model)
    assert found.ci_low < found.value < found.ci_high
    assert found.value == pytest.approx(rows.groupby("g")["held"].mean().mean())
    assert found.least_covered.of_class == str(by_class.idxmin())
    assert found.least_covered.value == pytest.approx(by_class.min())
    assert found.every_class == pytest.approx(sets.all(axis=1).mean())
    assert found.mostly_every_class == (sets.all(axis=1).mean() > 0.5)
    assert (found.by_groups, found.by_class, found.falls_short) == (True, False, False)


def test_a_few_certain_mistakes_do_not_decide_the_calibration_slope():
    rng = np.random.default_rng(0)
    proba = expit(rng.normal(0, 1.5, 1000))
    y = (rng.random(1000) < proba).astype(int)
    usual = LogisticRegression(C=np.inf).fit(logit(proba)[:, None], y).coef_.item()
    proba[:5] = 1 - y[:5]
    tested = Predictions(
        y=y, proba=np.column_stack([1 - proba, proba]), weights=np.ones((1, 1000)), positive=1
    )
    assert METRICS["calibration_slope"](tested)[0] > 0.83 * usual
