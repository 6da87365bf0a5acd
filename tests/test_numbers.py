"""Numeric targets: reading them, their folds, scores and intervals."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.feature_selection import r_regression

from builders import TINY, table_of, task_of
from samefold import SamefoldError
from samefold.analysis.by_kind import analysed
from samefold.core.settings import Deciding, Protocol, Validation
from samefold.folds.audit.audit import audit
from samefold.folds.protocols import make_splits
from samefold.targets.evidence import Evidence
from samefold.targets.metrics.panel import METRICS, Predictions
from samefold.targets.regression import Numbers
from samefold.workflow.config.study import load_study

KIND = Numbers(name="t")


def number(values, **keys):
    table = table_of({"x": np.arange(len(values)) % 7, "y": values})
    return task_of(table, **{"kind": "regression"} | keys)


def concordance(y, predicted):
    """Lin (1989)."""
    spread = y.var() + predicted.var() + (y.mean() - predicted.mean()) ** 2
    return 2 * np.cov(y, predicted, bias=True)[0, 1] / spread


@pytest.mark.parametrize("seed", range(12))
def test_metrics_are_those_of_scikit_learn_and_scipy_with_ties_and_in_any_unit(seed):
    rng, unit = np.random.default_rng(seed), 10.0 ** (seed - 6)
    y = rng.normal(5, 2, 60).round(seed % 3) * unit
    predicted = (y / unit + rng.normal(0.5, 2, 60)).round(seed % 2) * unit
    weights = np.vstack([np.ones(60), rng.integers(0, 3, 60)])
    ours = Predictions(y=y, proba=predicted[:, None], weights=weights)
    for draw, counts in enumerate(weights.astype(int)):
        pair = y.repeat(counts), predicted.repeat(counts)
        expected = {
            "rmse": metrics.root_mean_squared_error(*pair),
            "mae": metrics.mean_absolute_error(*pair),
            "r2": metrics.r2_score(*pair),
            "spearman": stats.spearmanr(*pair).statistic,
            "ccc": concordance(*pair),
        }
        assert {m.name: m(ours)[draw] for m in KIND.metrics} == pytest.approx(expected, 1e-9, 0)


def test_r2_of_a_constant_target_has_no_value():
    same = Predictions(y=np.full(7, 0.1), proba=np.ones((7, 1)), weights=np.ones((1, 7)))
    assert np.isnan(METRICS["r2"](same)[0])


@pytest.mark.parametrize("seed", range(5))
def test_the_fit_between_and_within_groups_adds_up_to_the_pooled_r2(seed):
    rng = np.random.default_rng(seed)
    groups = np.r_[np.arange(9), rng.integers(0, 9, 90)]
    y = rng.normal(size=9)[groups] + rng.normal(size=99)
    rows = pd.DataFrame({"y_true": y, "y_pred": y + rng.normal(0.3, 1, 99), "group": groups})
    parts = pd.DataFrame(analysed(KIND).breakdown(rows, groups)).iloc[0]
    pooled = parts.share_between * parts.r2_between + parts.share_within * parts.r2_within
    assert pooled == pytest.approx(metrics.r2_score(y, rows["y_pred"]))
    means = rows.groupby("group").transform("mean")
    assert parts.r2_between == pytest.approx(metrics.r2_score(means["y_true"], means["y_pred"]))


def test_features_are_ranked_by_their_squared_correlation():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(50, 6)), rng.normal(40, 3, 50)
    np.testing.assert_allclose(KIND.relevance(X, y), r_regression(X, y) ** 2)


@pytest.mark.parametrize("log", [False, True])
@pytest.mark.parametrize("grouped", [False, True])
def test_intervals_cover_new_groups_as_often_as_asked(log, grouped):
    rng, kind, covered = np.random.default_rng(0), replace(KIND, log=log), []

    def draw(count):
        groups = np.arange(count).repeat(rng.integers(1, 12, count) if grouped else 1)
        predicted = rng.normal(size=len(groups))
        y = predicted + rng.normal(size=count)[groups] + rng.normal(0, 0.5, len(groups))
        return groups, *(np.exp(values) if log else values for values in (y, predicted[:, None]))

    for _ in range(150):
        groups, y, outputs = draw(60)
        rows = np.arange(len(y))
        both = {"y": y, "proba": outputs, "training_y": y, "training_proba": outputs}
        evidence = Evidence(rows=rows, inner=0 * rows, groups=groups, **both)
        rule = kind.fit_rule(evidence, Deciding(), "rmse", 0)
        _, y, outputs = draw(40)
        low, high = rule.sets(outputs).T
        covered.append(((low <= y) & (y <= high)).mean())
        assert not log or low.min() > 0
    assert 0.89 < np.mean(covered) < 0.93


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("kind", ["random", "grouped"])
def test_folds_balance_the_quantiles_and_keep_groups_apart(kind, seed):
    rng = np.random.default_rng(seed)
    groups = np.arange(400) // 4
    y = np.exp(rng.normal(size=100)[groups] + rng.normal(0, 0.2, 400))
    table = table_of({"x": rng.random(400), "y": y, "g": groups})
    task, protocol = task_of(table, "g", kind="regression"), Protocol(name="p", kind=kind)
    fifths = pd.qcut(y, 5, labels=False)
    for fold in make_splits(table, task, protocol, Validation(), seed).folds:
        assert np.abs(np.bincount(fifths[fold.test]) - 16).max() <= (4 if kind == "grouped" else 0)
        assert kind == "random" or not set(groups[fold.test]) & set(groups[fold.train])


def test_a_limit_belongs_to_the_class_above_it():
    task = number([0.1, 2, 1.99, 8, 8.5, None, 7.9, -3], kind="classification", cut=[2, 8])
    assert task.classes == ["< 2", "2 to < 8", "≥ 8"]
    assert task.y.tolist() == [0, 1, 0, 2, 2, -1, 1, 0]
    assert task.kind.ordinal


MEASURED = list(np.linspace(1.13, 9.7, 40).round(2))


def test_a_censored_value_takes_the_class_that_it_must_be_in():
    cut = {"kind": "classification", "cut": [2, 8]}
    assert number([*MEASURED, "<2", ">8", "<=1.5"], **cut).y[-3:].tolist() == [0, 2, 0]
    with pytest.raises(SamefoldError, match="'<=2' on line 42, '<5' on line 43"):
        number([*MEASURED, "<=2", "<5"], **cut)


@pytest.mark.parametrize(
    ("values", "keys", "message"),
    [
        (MEASURED, {"bounds": [0, 9.5]}, "bounds: 'y' lies outside them, with 9.7 on line 41"),
        (MEASURED, {"bounds": [1.2, None]}, "with 1.13 on line 2.*from 1.13 to 9.7"),
        ([3.5] * 40, {}, "is 3.5 in every row"),
        ([*MEASURED, 0], {"transform": "log"}, "without a logarithm: '0.0' on line 42.*Remove"),
        ([*MEASURED, "<0.1"], {}, "(?s)'<0.1' on line 42.*data.replace"),
        ([*MEASURED, "failed"], {}, "'failed' on line 42.*data"),
        (["<=0.25", "0.5", "1", "2", ">2"] * 8, {}, "(?s)'<=0.25'.* on lines 2, .*data.replace"),
        (["low", "high"] * 20, {}, "must hold numbers.*'low'.*remove targets.t.kind"),
        (MEASURED, {"kind": "classification"}, "is a measurement. Add `targets.t.kind: regression"),
    ],
)
def test_a_target_that_cannot_be_learned_is_refused_with_its_rows(values, keys, message):
    with pytest.raises(SamefoldError, match=message):
        number(values, **keys)


def findings(columns, **keys):
    table = table_of(columns)
    found = audit(table, [task_of(table, kind="regression", **keys)], [], Validation(), 0, {})
    return {(finding.code, *finding.columns) for finding in found}


@pytest.mark.parametrize("seed", range(4))
def test_the_audit_finds_what_gives_a_number_away_and_leaves_a_good_feature(seed):
    rng = np.random.default_rng(seed)
    y = np.exp(rng.normal(0, 1.2, 200))
    columns = {
        "y": y.round(4),
        "percent": (100 * y + rng.normal(0, 0.1, 200)).round(2),
        "inverse": (1 / y).round(4),
        "close": (np.log(y) + rng.normal(0, 0.42, 200)).round(2),
        "good": (np.log(y) + rng.normal(0, 0.8, 200)).round(2),
        "noise": rng.choice(list("abc"), 200),
    }
    found = findings(columns)
    assert {finding[1] for finding in found if finding[0] == "leak.column"} == {
        "percent",
        "inverse",
    }
    assert {finding[1] for finding in found if finding[0] == "leak.suspected"} == {"close"}
    assert ("skewed.target", "y") in found - findings(columns, transform="log")


def test_a_code_for_a_gap_is_noticed_in_the_target_too():
    assert ("missing.gap_code", "y") in findings(
        {"x": range(43), "y": [*MEASURED, -999, -999, -999]}
    )


BOTH = {"t": {"column": "a"}, "n": {"column": "b", "kind": "regression"}}


@pytest.mark.parametrize(
    ("tuning", "given", "expected"),
    [
        ({}, {}, ["macro_f1", "rmse"]),
        ({"metric": "mcc"}, {}, ["mcc", "rmse"]),
        ({"metric": "r2"}, {}, ["macro_f1", "r2"]),
        ({"metric": "r2"}, {"metric": "mae"}, ["macro_f1", "mae"]),
    ],
)
def test_each_target_has_its_own_metric(tuning, given, expected):
    study = load_study(TINY | {"targets": BOTH | {"n": BOTH["n"] | given}, "tuning": tuning})
    assert [target.metric for target in study.targets.values()] == expected


@pytest.mark.parametrize(
    ("target", "more", "message"),
    [
        ({"ordinal": True}, {}, "targets.n.ordinal: this is for kind classification"),
        ({"kind": "classification", "transform": "log"}, {}, "this is for kind regression"),
        ({"kind": "classification", "cut": [3, 1]}, {}, "rising order"),
        ({"kind": "classification", "bounds": [0, 1]}, {}, "bounds: this is for kind regression"),
        ({"bounds": [2, 2]}, {}, "targets.n.bounds: the first must be less"),
        ({"bounds": [float("nan"), 2]}, {}, "targets.n.bounds"),
        ({"metric": "mcc"}, {}, "targets.n.metric: mcc needs classes"),
        ({}, {"tuning": {"metric": "macro_f1"}}, "such as rmse"),
        ({}, {"models": ["TabICL"]}, "TabICL has no form for regression"),
    ],
)
def test_a_config_for_the_wrong_kind_is_refused(target, more, message):
    with pytest.raises(SamefoldError, match=message):
        load_study(TINY | {"targets": {"n": BOTH["n"] | target}} | more)
