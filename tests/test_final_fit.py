"""A model to use learns from every row, and extrapolates unless there is a reason not to."""

import numpy as np
import pandas as pd
import pytest

from builders import table_of, task_of
from final_models import RANDOM, final_models
from samefold.core.settings import Block, Deciding, Protocol, Tuning, Unit, Validation
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import final_splits, make_splits
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.unit import final_fit
from samefold.training.tuning.search import search

TEMPORAL = Protocol(name="p", kind="temporal", column="day", test_fraction=0.2)
MLP = {"n_layers": 1, "hidden_dim": 32, "dropout": 0.0, "lr": 0.02, "max_epochs": 30}
MODELS = {"logistic_regression": {"C": 10.0}, "extra_trees": {"n_estimators": 10}, "MLP": MLP}
RIDGE = {"logistic_regression": {}}


def noise(rows=200):
    rng = np.random.default_rng(0)
    columns = {"x": rng.random(rows), "y": rng.normal(0, 0.5, rows)}
    return pd.DataFrame(columns | {"day": np.arange(rows, dtype=float), "ink": "old"})


def number(rows, **target):
    table = table_of(rows)
    return table, task_of(table, kind="regression", **target)


def with_fact(rows, where):
    rows.loc[where, "ink"] = "new"
    rows.loc[where, "y"] += 20
    return rows


@pytest.mark.parametrize(("where", "inner_folds"), [("newest", 1), ("newest", 3), ("undated", 1)])
def test_a_fact_of_the_newest_rows_or_of_those_without_a_time_is_learned(where, inner_folds):
    rows = with_fact(noise(), slice(175, None))
    if where == "undated":
        rows.loc[175:, "day"] = None
    models = final_models(*number(rows), MODELS, TEMPORAL, inner_folds, trials=2)
    for name, model in models.items():
        assert model.predict(rows[175:]).mean() == pytest.approx(20, abs=4), name
        assert model.predict(rows[:175]).mean() == pytest.approx(0, abs=1), name
        if where == "newest":  # nobody could foresee the fact, and the interval says so
            assert np.ptp(model.predict_interval(rows[175:]), axis=1).min() > 2 * 15


def test_a_fact_of_the_validation_rows_is_learned():
    rows = noise().assign(y=lambda rows: 100 * rows["x"]).drop(columns="day")
    (split,) = final_splits(*number(rows), RANDOM, Validation(), 0).folds[0].inner
    rows.loc[split.validation, "ink"] = "new"
    # Its rows are drawn by the target, so the fact goes into a feature: x reads 0.2 too low.
    rows.loc[split.validation, "x"] -= 0.2
    models = final_models(*number(rows), MODELS, trials=1)
    assert models["logistic_regression"].rule.half_width > 15  # from a fit without those rows
    for name, model in models.items():
        errors = (model.predict(rows) - rows["y"])[split.validation]
        assert errors.mean() == pytest.approx(0, abs=6), name


@pytest.mark.parametrize("name", MODELS)
def test_a_model_that_is_tested_on_the_future_has_learned_from_the_latest_past(name):
    table, task = number(with_fact(noise(), slice(138, None)))
    splits = make_splits(table, task, TEMPORAL, Validation(), 0)
    data, preprocessors = preprocess_fold(table, task, splits, 0, [])
    unit = Unit(target="t", protocol="p", fold=0, model=name, seed=0, search=MODELS[name])
    fitter = Fitter(unit, Tuning(trials=1, metric="rmse"), data)
    model, record = final_fit(fitter, search(fitter), preprocessors, task, splits, Deciding())
    assert model.predict(table.inputs(splits.folds[0].test)).mean() == pytest.approx(20, abs=2)
    assert (record.fitted_on, record.training_rows) == ("all training rows", [160])
    assert record.validation_score > 15
    assert all(epoch["val_loss"] > 100 for epoch in record.history)


def line(seed=0, rows=80):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, rows)
    return pd.DataFrame({"x": x, "y": 30 + 4 * x + rng.normal(0, 1 + seed % 4, rows)})


@pytest.mark.parametrize("seed", range(8))
def test_a_linear_model_follows_a_line_beyond_its_rows(seed):
    rows = line(seed)
    (model,) = final_models(*number(rows), RIDGE, inner_folds=1 + seed // 4 * 4).values()
    new = pd.DataFrame({"x": [-20, 15, 40]})
    expected = np.polyval(np.polyfit(rows["x"], rows["y"], 1), new["x"])
    np.testing.assert_allclose(model.predict(new), expected, atol=2)
    assert not model.is_clipped(new).any()


def test_a_model_is_clipped_only_at_the_end_that_its_inner_predictions_overshoot():
    rows = line().assign(y=lambda rows: (rows["x"] - 7).clip(0))
    (model,) = final_models(*number(rows), RIDGE, inner_folds=4).values()
    low, high = model.predict(new := pd.DataFrame({"x": [-5, 40]}))
    assert (low, model.is_clipped(new).tolist()) == (0, [True, False])
    assert high > 2 * rows["y"].max()


def test_features_are_clipped_to_the_training_range_on_request():
    rows = line()
    (model,) = final_models(*number(rows), RIDGE, preprocess=[Block(clip=True)]).values()
    assert np.ptp(model.predict(pd.DataFrame({"x": [rows["x"].max(), 40]}))) == 0


@pytest.mark.parametrize("transform", ["none", "log"])
@pytest.mark.parametrize("bounds", [[20, 80], [None, 80], [20, None], [0, 80]])
def test_bounds_hold_for_predictions_and_intervals(bounds, transform):
    new = pd.DataFrame({"x": np.linspace(-40, 40, 41)})
    low, high = -np.inf if bounds[0] is None else bounds[0], bounds[1] or np.inf
    (free,) = final_models(*number(line(), transform=transform), RIDGE).values()
    bounded = number(line(), bounds=bounds, transform=transform)
    models = final_models(*bounded, RIDGE | {"svm": {"kernel": "linear"}})
    ridge, unbounded = models["logistic_regression"], free.predict(new)
    np.testing.assert_allclose(ridge.predict(new), unbounded.clip(low, high))
    assert (ridge.is_clipped(new) == ((unbounded < low) | (unbounded > high))).all()
    for model in models.values():
        table = pd.DataFrame(model.kind.decision_columns(model.outputs(new), model.rule))
        assert low <= table.min(axis=None) < table.max(axis=None) <= high
