"""Judging whole rows. All data here are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.model_selection import KFold

from builders import table_of, task_of
from samefold.core.settings import Protocol, Validation
from samefold.data.table import Table
from samefold.folds import familiarity
from samefold.folds.audit.audit import audit
from samefold.folds.familiarity import Cloud, Familiarity
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.preprocessor import Preprocessor


def mixtures(rng, n):
    """One of two binders, a curing that goes with it, and sand to fill up."""
    first, amount, water = rng.random(n) < 0.5, rng.uniform(20, 50, n), rng.uniform(10, 20, n)
    columns = {"cement": first * amount, "lime": ~first * amount, "water": water}
    columns |= {"sand": 100 - amount - water, "age": rng.uniform(1, 90, n)}
    return pd.DataFrame(columns | {"curing": np.where(first, "wet", "dry")})


def judge_of(rows):
    table, every = Table("drawn", rows, rows, np.arange(len(rows))), np.arange(len(rows))
    return Familiarity.fit(table, list(rows), every, KFold(5).split(every))


def test_the_distances_are_scipys():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(200, 4)) @ rng.normal(size=(4, 4))).add_prefix("x")
    cloud = Cloud.fit(rows)
    points = cloud.space(rows)
    covariance = np.cov(points.T, bias=True) + familiarity.NOISE**2 * np.eye(4)
    expected = cdist(points, [[0] * 4], "mahalanobis", VI=np.linalg.inv(covariance))[:, 0]
    distances = cloud.distances(rows)[0]
    np.testing.assert_allclose(distances[:, 2], expected, rtol=1e-3)
    nearest = cdist(points, cloud.centres @ cloud.axes).min(axis=1)
    np.testing.assert_allclose(distances[:, 0], nearest, atol=1e-4)


def test_no_centre_is_a_row_however_often_rows_repeat():
    rows = mixtures(np.random.default_rng(0), 40).loc[np.repeat(range(40), 8)]
    cloud = Cloud.fit(rows)
    assert len(cloud.centres) == 40 // familiarity.CLUSTER
    assert cdist(cloud.space(rows), cloud.centres @ cloud.axes).min() > 0.01


def test_ordinary_rows_have_an_even_unfamiliarity_and_unseen_combinations_the_highest():
    rng, ordinary = np.random.default_rng(0), []
    for _ in range(8):
        rows, new = mixtures(rng, 200), mixtures(rng, 100)
        judge = judge_of(rows).judge
        ordinary += [*judge(new)["unfamiliarity"]]
        for absurd in (
            new.assign(cement=0, lime=0),
            new.assign(cement=30, lime=30),
            new.assign(curing=new["curing"].map({"wet": "dry", "dry": "wet"})),
            new.assign(**rows.max(numeric_only=True)),
            new.assign(age=1e300),
        ):
            assert (judge(absurd)["reason"] != "").mean() > 0.95
        pd.testing.assert_frame_equal(judge(new[:3]), judge(new)[:3])
    np.testing.assert_allclose(np.quantile(ordinary, [0.25, 0.5, 0.9]), [25, 50, 90], atol=8)


@pytest.mark.parametrize(
    ("values", "new", "flagged"),
    [
        ([0, 100], [-0.1, 0, 120], [True, False, False]),
        ([5, 100], [-1, 0, 1], [True, True, False]),
        ([-5, 100], [-9, 0], [False, False]),
        ([-100, 0], [1, -101], [True, False]),
    ],
)
def test_a_sign_that_training_never_had_is_outside(values, new, flagged):
    table = table_of({"x": np.linspace(*values, 30)})
    fitted = Preprocessor.fit(plan_columns(table, ["x"], []), table.values)
    assert ["x" in found for found in fitted.outside(pd.DataFrame({"x": new}))] == flagged


@pytest.mark.parametrize("age", [0, 200])
def test_the_audit_says_when_an_external_set_lies_outside(age):
    for rng in map(np.random.default_rng, range(4)):
        ours, theirs = (mixtures(rng, n).assign(y=rng.integers(0, 2, n)) for n in (120, 40))
        table, other = table_of(ours), table_of(theirs.assign(age=theirs["age"] + age))
        protocol = Protocol(name="p", kind="external", path="other.csv")
        findings = audit(table, [task_of(table)], [protocol], Validation(), 0, {"p": other})
        assert [f.columns for f in findings if f.code == "drift.outside"] == [["age"]] * bool(age)
