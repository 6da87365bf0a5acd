"""Rates, calibration and thresholds, against scikit-learn and scipy and on new rows."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_curve

from builders import TINY, table_of, task_of
from made_up import made_up_results, said, tables_of, with_provenance
from samefold import SamefoldError
from samefold.analysis.probabilities import calibration_points, net_benefit
from samefold.analysis.scorer import Scorer
from samefold.analysis.thresholds import thresholds
from samefold.core.csv_files import write_csv
from samefold.core.settings import FINAL, Deciding, Protocol, Statistics, Tuning, Unit, Validation
from samefold.report.templating import macros
from samefold.targets.classification import Classes
from samefold.targets.decision import fit_rule
from samefold.targets.evidence import Evidence
from samefold.targets.metrics.panel import METRICS, Predictions
from samefold.targets.thresholds import (
    is_promised,
    positives_needed,
    required_threshold,
    youden_threshold,
)
from samefold.training.fitting.fitted import load_model
from samefold.training.tuning.final_model import fit_on_all_rows
from samefold.workflow.config.study import load_study
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.plan import Plan

KIND = Classes(name="t", classes=["R", "S"], positive=0)


def both(proba):
    return np.column_stack([proba, 1 - proba])


def evidence(positive, proba):
    rows, y = np.arange(len(proba)), 1 - positive
    outputs = {"y": y, "proba": both(proba), "training_y": y, "training_proba": both(proba)}
    return Evidence(rows=rows, inner=rows % 5, groups=rows, **outputs)


def rows_of(positive, proba, groups=np.nan):
    rows = pd.DataFrame({"y_true": np.where(positive, "R", "S"), "p_R": proba, "p_S": 1 - proba})
    rows = rows.assign(y_pred=np.where(proba > 0.5, "R", "S"), row=rows.index, group=groups)
    return rows.assign(protocol="p", model="m", fold=0, repeat=0)


def score(metric, *rows):
    return Scorer(KIND, METRICS[metric], Statistics(), 0).score(rows_of(*rows))


@pytest.mark.parametrize(("seed", "sharpness", "shift"), [(0, 1, 0), (1, 6, -4), (2, 0.05, 3)])
def test_slope_and_intercept_are_those_of_a_logistic_regression(seed, sharpness, shift):
    rng = np.random.default_rng(seed)
    truth = rng.normal(size=120)
    positive, proba = rng.random(120) < expit(truth), expit(sharpness * truth + shift)
    weights = np.stack([np.ones(120), *rng.multinomial(120, np.full(120, 1 / 120), 3)])
    ours = Predictions(y=1 - positive, proba=both(proba), weights=weights, positive=0)
    x = logit(proba.clip(1e-6, 1 - 1e-6))
    for draw, drawn in enumerate(weights):
        fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
        slope = fit.fit(x[:, None], positive, drawn).coef_.item()
        level = optimize.brentq(lambda a, w=drawn: w @ (positive - expit(a + x)), -20, 20)
        assert METRICS["calibration_slope"](ours)[draw] == pytest.approx(slope, rel=1e-6)
        assert METRICS["calibration_intercept"](ours)[draw] == pytest.approx(level, abs=1e-6)


@pytest.mark.parametrize("proba", [[0.1, 0.2, 0.8, 0.9], [0.1, 0.5, 0.5, 1], [0.3] * 4])
def test_separated_classes_and_constant_probabilities_have_no_slope(proba):
    found = score("calibration_slope", np.arange(4) > 1, np.array(proba))
    assert np.isnan(found["value"])
    assert "overlap" in found["note"]


@pytest.mark.parametrize("missed", [0, 1, 9, 40])
def test_a_rate_of_independent_rows_has_wilsons_interval_with_the_allowance(missed):
    positive, proba = np.arange(400) < 40, np.where(np.arange(400) < missed, 0.1, 0.9)
    errors, found = (score(name, positive, proba) for name in ("very_major_error", "sensitivity"))
    exact = stats.binomtest(missed, 40).proportion_ci(method="wilson")
    assert (errors["ci_low"], errors["ci_high"]) == pytest.approx(
        (1 - found["ci_high"], 1 - found["ci_low"])
    )
    widened = (errors["ci_high"] - errors["ci_low"]) / (exact.high - exact.low)
    assert widened == pytest.approx(1) if missed in (0, 40) else 1.1 < widened < 1.25


@pytest.mark.parametrize("missed", [0, 4])
def test_copies_of_a_row_in_its_group_leave_a_rate_about_as_uncertain(missed):
    positive, proba = np.arange(80) < 40, np.where(np.arange(80) < missed, 0.1, 0.9)
    once = score("very_major_error", positive, proba)
    copied = score("very_major_error", *(v.repeat(5) for v in (positive, proba, np.arange(80))))
    assert copied["ci_high"] == pytest.approx(once["ci_high"], rel=0.04)


@pytest.mark.parametrize("seed", range(5))
def test_youdens_threshold_is_the_best_point_of_the_roc_curve(seed):
    rng = np.random.default_rng(seed)
    proba = rng.random(200).round(2)
    positive = rng.random(200) < proba**2
    false, true, _ = roc_curve(positive, proba)
    called = proba >= youden_threshold(positive, proba)
    assert called[positive].mean() - called[~positive].mean() == pytest.approx((true - false).max())


@pytest.mark.parametrize(("count", "size", "shared"), [(19, 1, 0), (70, 1, 0), (60, 6, 0.7)])
def test_a_required_sensitivity_holds_on_new_rows_and_is_not_overdone(count, size, shared):
    """New rows' probabilities are uniform, so the threshold is the share that is missed."""
    rng, missed = np.random.default_rng(0), []
    for _ in range(1000):
        groups = np.arange(count).repeat(rng.geometric(1 / size, count))
        parts = rng.normal(size=count)[groups], rng.normal(size=len(groups))
        proba = stats.norm.cdf(np.sqrt([shared, 1 - shared]) @ parts)
        missed.append(required_threshold(proba, groups, 0.95)[0])
    assert 0.025 < np.mean(missed) < 0.05 + 2 * stats.sem(missed)


def test_the_rule_keeps_the_threshold_and_knows_when_positives_are_too_few():
    proba = np.r_[np.arange(1, 100), np.arange(50)] / 100
    inner, deciding = evidence(np.arange(149) < 99, proba), Deciding(very_major_error=0.05)
    rule = KIND.rule(vars(fit_rule(inner, deciding, "macro_f1", 0, 0)))
    assert (rule.threshold, rule.positives) == pytest.approx((0.045, 99))
    assert rule.decide(both(np.array([0.044, 0.045, 0.4]))).tolist() == [1, 0, 0]
    few = fit_rule(evidence(proba > 0.85, proba), deciding, "macro_f1", 0, 0)
    assert (few.threshold, few.positives, positives_needed(few.required)) == (0.855, 14, 19)
    applying = macros("kinds/classification.jinja").applying
    assert ["too few" in applying(KIND, each, is_promised) for each in (rule, few)] == [False, True]
    assert fit_rule(evidence(proba > 1, proba), deciding, "macro_f1", 0, 0).positives == 0


def test_the_recorded_threshold_of_a_prior_correction_is_where_the_prediction_turns():
    rng = np.random.default_rng(0)
    proba = rng.random(500) ** 4
    inner = evidence(rng.random(500) < proba, proba)
    rule = fit_rule(inner, Deciding(prior_correction=True), "balanced_accuracy", 0, 0)
    assert rule.threshold < 0.4
    assert ((rule.decide(both(proba)) == 0) == (proba > rule.threshold)).all()


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"tuning": {"metric": "calibration_slope"}}, "cannot be chosen by it.*log_loss"),
        ({"tuning": {"stopping_metric": "calibration_intercept"}}, "cannot be chosen by it"),
        ({"tuning": {"metric": "very_major_error"}}, "set decision.very_major_error"),
        ({"decision": {"sensitivity": 0.9}}, "Add targets.t.positive"),
        ({"decision": {"sensitivity": 95}}, "decision.sensitivity"),
        ({"decision": {"sensitivity": 0.9, "youden": True}}, "Give only one"),
    ],
)
def test_what_cannot_be_meant_is_refused(config, words):
    with pytest.raises(SamefoldError, match=words):
        load_study(TINY | config)


def test_only_a_target_that_names_its_positive_class_is_held_to_a_rate():
    targets = {"t": {"column": "a", "positive": "R"}, "u": {"column": "b"}}
    plan = Plan(load_study(TINY | {"targets": targets, "decision": {"sensitivity": 0.9}}), "cpu")
    assert [JobSettings(plan).deciding({"target": name}).required for name in targets] == [
        0.9,
        None,
    ]


def test_a_saved_final_model_reaches_the_required_sensitivity_on_new_rows(tmp_path):
    def draw(n):
        y = rng.random(n) < 0.3
        return pd.DataFrame({"x": rng.normal(1.2 * y), "y": np.where(y, "R", "S")})

    rng = np.random.default_rng(0)
    table, new = table_of(draw(3000)), draw(20_000).query("y == 'R'")
    fit_on_all_rows(
        table,
        task_of(table, positive="R"),
        tmp_path,
        "",
        unit=Unit(target="t", protocol=FINAL, fold=0, model="logistic_regression", seed=0),
        tuning=Tuning(trials=0),
        protocol=Protocol(name="p", kind="random"),
        validation=Validation(inner_folds=3),
        deciding=Deciding(temperature=True, very_major_error=0.05),
        preprocess=[],
    ).save(tmp_path / "model.zip")
    model = load_model(tmp_path / "model.zip")
    assert (model.predict(new) == "S").mean() == pytest.approx(0.05, abs=0.015)
    assert (model.predict_proba(new)[:, 0] < 0.5).mean() > 0.4


def test_youdens_rates_are_those_of_test_rows_at_each_folds_inner_threshold():
    rng, folds = np.random.default_rng(0), np.arange(200) % 2
    proba = rng.random(200)
    rows = rows_of(rng.random(200) < proba, proba).assign(fold=folds)
    inner = rows_of(np.arange(4) > 1, np.array([0.1, 0.6, 0.3, 0.8])).assign(fold=[0, 1, 0, 1])
    units = inner[:2].assign(target="t", threshold=0.5, required=np.nan, positive=np.nan)
    table = thresholds(rows, Scorer(KIND, METRICS["mcc"], Statistics(), 0), {"t": inner}, units)
    for rule, cuts in (("default", [0.5, 0.5]), ("youden", [0.2, 0.7])):
        npv = table.set_index(["rule", "metric"]).loc[rule].loc["npv"]
        (tn, fp), (fn, tp) = confusion_matrix(rows["y_true"] == "R", proba > np.take(cuts, folds))
        assert npv.iloc[-4:].tolist() == [tp, fn, fp, tn]
        found = npv[["value", "threshold_low", "threshold_high"]].tolist()
        assert found == pytest.approx([tn / (tn + fn), *cuts])


def test_the_figures_numbers_are_scikit_learns_bins_and_the_net_benefit():
    rng = np.random.default_rng(0)
    proba = rng.random(300)
    rows = rows_of(positive := rng.random(300) < proba, proba)
    points = calibration_points(rows, "R", 0.95)
    expected = calibration_curve(positive, proba, n_bins=10, strategy="quantile")
    np.testing.assert_allclose([points["y"], points["x"]], expected)
    point = net_benefit(rows, "R", 0.95).set_index("threshold").loc[0.2]
    (_, fp), (_, tp) = confusion_matrix(positive, proba >= 0.2, normalize="all")
    on_all = positive.mean() - (~positive).mean() / 4
    assert point[["net_benefit", "all_rows"]].tolist() == pytest.approx([tp - fp / 4, on_all])
    lead = np.where(positive, -1, 1 / 4) * (proba < 0.2)
    ends = stats.t.interval(0.95, 299, tp - fp / 4, 1.25**0.5 * stats.sem(lead))
    assert point[["ci_low", "ci_high"]].tolist() == pytest.approx(ends)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    protocols = {"p": {"kind": "grouped", "folds": 2}}
    return made_up_results(tmp_path_factory.mktemp("two"), 1, ["R", "S"], protocols=protocols)


@pytest.mark.parametrize("positive", ["R", "S"])
def test_error_rates_are_shown_only_where_the_positive_class_is_resistant(made, positive):
    results = with_provenance(made, "targets.t.positive", positive)
    table = tables_of(results)["rates", "p"].table
    assert ("Very major error rate" in table) == (positive == "R")
    assert ("very major" in said(results, "two_classes", "rates")) == (positive == "R")
    assert ("targets.t.positive: R" in said(results, "two_classes", "hints")) == (positive == "S")


@pytest.mark.parametrize(
    ("reached", "promised", "words"),
    [
        ((0.97, 0.92, 0.99), True, "meet that, as does the whole interval"),
        ((0.92, 0.85, 0.96), True, "meet that, but part of the interval does not"),
        ((0.88, 0.80, 0.93), True, "fall short of that, by no more than chance"),
        ((0.70, 0.60, 0.80), False, "by more than chance explains. There were too few.*9.*worth 4"),
    ],
)
def test_the_report_says_what_was_required_and_reached(made, reached, promised, words):
    rows = made.table("thresholds").assign(rule="required", required=0.9, positives=4.5)
    rows[["value", "ci_low", "ci_high"]] = reached
    write_csv(made.files.table("thresholds"), rows.assign(promised=promised))
    text = said(made, "two_classes", "rates", brief=True)
    assert re.search(f"sensitivity of at least 90%.*{words}", text)
    assert ("too few" in text) != promised
    table = tables_of(made)["rates", "p"]
    assert "for a sensitivity of at least 90%" in table.caption
    assert ("too few" in table.note) != promised
    assert "every test of it, depends on that threshold" in said(made, "two_classes", "hints")
