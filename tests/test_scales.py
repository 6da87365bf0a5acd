"""A column's unit, or a large offset, changes no verdict, and its numbers still print."""

import re
from functools import cache
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from matplotlib.figure import Figure

from builders import table_of, task_of
from planted import held_of, planted_columns, signal
from samefold.analysis.best import best_models, selection
from samefold.analysis.chance import chance
from samefold.analysis.characteristics import characteristics
from samefold.analysis.comparisons import compare_models
from samefold.analysis.explaining.levels import of_column
from samefold.analysis.explaining.shapley import shapley_table
from samefold.analysis.grouping import with_groups
from samefold.analysis.leaderboard import leaderboard
from samefold.analysis.scorer import Scorer
from samefold.analysis.scores import pooled_scores
from samefold.core.printing import score, significant, told_apart, typeset
from samefold.core.settings import Deciding, Protocol, Scoring, Statistics, Tuning, Unit, Validation
from samefold.folds.listing import rows_table
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.report.figures.text import TickLabels
from samefold.report.markup import Scale, cells
from samefold.report.table_1 import printed_lines
from samefold.targets.metrics.panel import METRICS
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.unit import final_fit
from samefold.training.tuning.search import search

MODELS = ["logistic_regression", "knn", "majority"]
CHANGES = [(1e-15, 0), (1e15, 0), (1e-2, 1e6)]
"""A factor and an offset."""
NUMBER = r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
sizes = st.builds(
    lambda digits, power, sign: sign * digits * 10.0**power,
    st.floats(1, 10),
    st.integers(-20, 20),
    st.sampled_from([1, -1]),
)


def read(text):
    """The numbers in a text, as a reader takes them."""
    plain = text.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")).replace("×10", "e")
    assert not re.search(r"[\d.]{17}", plain), text
    return [float(found) for found in re.findall(NUMBER, plain)]


@cache
def studied(seed, of_target=(1, 0), of_feature=(1, 0)):
    """From a file to the scores, the verdicts and what is printed of them."""
    rng = np.random.default_rng(seed)
    a, b, noise = rng.normal(5, 1, (3, 60))
    y = (2 * a + b + noise) * of_target[0] + of_target[1]
    columns = {"a": a * of_feature[0] + of_feature[1], "b": b, "g": np.arange(60) // 3, "y": y}
    task = task_of(table := table_of(columns), "g", kind="regression")
    splits = make_splits(table, task, Protocol(name="p", kind="grouped", folds=2), Validation(), 0)
    parts, tuning = [], Tuning(trials=0, metric="rmse")
    for fold in splits.folds:
        data, fitted = preprocess_fold(table, task, splits, fold.number, [])
        for name in MODELS:
            unit = Unit(target="t", protocol="p", fold=fold.number, model=name, seed=0)
            fitter = Fitter(unit, tuning, data)
            model, _ = final_fit(fitter, search(fitter, None), fitted, task, splits, Deciding())
            predicted = task.kind.decision_columns(
                model.outputs(table.inputs(fold.test)), model.rule
            )
            truth = {"row": fold.test, "y_true": task.y[fold.test], "repeat": 0}
            parts.append(pd.DataFrame(unit.place | truth | predicted))
    rows = with_groups(pd.concat(parts), rows_table(splits, task), "t")
    scorer = Scorer(task.kind, METRICS["rmse"], Statistics(reference="knn"), 0)
    scores = pooled_scores(rows, scorer).assign(target="t")
    scoring = Scoring(metrics={"t": "rmse"}, statistics=scorer.statistics, seed=0)
    tests = pd.concat([test(rows, scorer, ["majority"]) for test in (compare_models, chance)])
    table_1 = {
        line[0]: line[1] for line in printed_lines(characteristics(table, task, [], [], [], []))
    }
    fits = pd.DataFrame({"target": "t", "protocol": "p", "model": "knn", "fold": [0, 1]})
    chosen = selection(rows, scorer, fits.assign(validation_score=0), "p", []).assign(target="t")
    best = best_models(rows, scorer, ["majority"]).assign(target="t")
    return (
        scores,
        tests,
        leaderboard(scores, best, chosen, scoring, False),
        table_1["a"],
        columns["a"],
    )


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("of", ["of_target", "of_feature"])
def test_a_study_in_another_unit_has_the_same_verdicts_and_prints_its_numbers(seed, change, of):
    usual_scores, usual_tests, *_ = studied(seed)
    scores, tests, ranking, quartiles, feature = studied(seed, **{of: change})
    assert {"better than chance", "worse than knn"} <= set(usual_tests["verdict"])
    assert tests["verdict"].tolist() == usual_tests["verdict"].tolist()
    np.testing.assert_allclose(tests["p_adjusted"], usual_tests["p_adjusted"], rtol=1e-3)

    factor, ends = change[0] if of == "of_target" else 1, ["value", "ci_low", "ci_high"]
    units = np.where(scores["metric"].isin(["rmse", "mae"]), factor, 1)[:, None]
    np.testing.assert_allclose(scores[ends] / units, usual_scores[ends], atol=1e-4)
    errors = scores[scores["metric"] == "rmse"].sort_values("value")[ends].to_numpy()
    printed = [read(line)[:3] for line in ranking.splitlines()[2:-1]]
    np.testing.assert_allclose(printed, errors, rtol=0.07)
    np.testing.assert_allclose(
        [read(" ".join(r)) for r in cells(pd.DataFrame(errors))], errors, 0.07
    )
    median, low, high = np.quantile(feature, [0.5, 0.25, 0.75])
    assert read(quartiles) == pytest.approx([median, low, high], rel=0, abs=(high - low) / 19)


@pytest.mark.skipif(not find_spec("shap"), reason="needs shap")
def test_shapley_values_are_in_the_targets_unit_however_small():
    def values(unit):
        columns = planted_columns(50)
        held = held_of(columns, unit * signal(columns), lambda rows: unit * signal(rows))
        features = [of_column(held, name) for name in ("rise", "fall")]
        return shapley_table(held, features, 10)[["shapley", "base"]] / unit

    np.testing.assert_allclose(values(1e-15), values(1), atol=1e-9)


@given(sizes, st.floats(1, 1e5))
def test_no_number_prints_as_zero_or_far_from_itself(value, larger):
    assert read(significant(value)) == pytest.approx([value], rel=0.0051, abs=0)
    assert read(typeset(score(value))) == pytest.approx([value], rel=0.051, abs=0)
    assert read(typeset(score(value, [value * larger]))) == pytest.approx([value], rel=0.34, abs=0)


@given(sizes, st.integers(-10, 0))
def test_near_values_and_an_axis_s_ticks_are_told_apart(value, power):
    step = abs(value) * 10.0**power
    values = [value, value + step, value + 2 * step]
    assert read(" ".join(told_apart(values))) == pytest.approx(values, rel=0, abs=step / 19)
    axes = Figure().add_subplot(xlim=(value - 2 * step, value + step))
    axes.xaxis.set_major_formatter(TickLabels())
    ticks, labels = axes.get_xticks(), [label.get_text() for label in axes.get_xticklabels()]
    assert read(" ".join(labels)) == pytest.approx(ticks, rel=0, abs=step / 100)


def test_scores_share_their_decimals_unless_that_hides_one():
    table = pd.DataFrame({"tiny": [1.234e-5, 2e-6], "large": [12345.6, 0.52], "r2": [0.5, 3e-17]})
    assert cells(table) == [("1.234×10⁻⁵", "12,346", "0.500"), ("2.000×10⁻⁶", "0.52", "0.000")]
    assert Scale().between(-0.0004, 0.25) == "−0.0004 to 0.250"
