import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from scipy import special, stats
from sklearn.metrics import (
    accuracy_score,
    d2_brier_score,
    f1_score,
    precision_recall_fscore_support,
)

from made_up import made_up_results
from samefold import SamefoldError, compare
from samefold.analysis.best import best_models
from samefold.analysis.chance import holm
from samefold.analysis.comparisons import compare_models
from samefold.analysis.grouping import with_groups
from samefold.analysis.jackknife import Estimate, degrees_of_freedom
from samefold.analysis.scorer import Scorer
from samefold.core.settings import Statistics
from samefold.targets.metrics.panel import METRICS

pytestmark = pytest.mark.xdist_group("statistics")


PROTOCOLS = {kind: {"kind": kind} for kind in ("random", "grouped")}
PROTOCOLS["holdout"] = {"kind": "grouped", "test_fraction": 0.3}
MODELS = ["MLP", "random_forest", "knn", "svm", "majority"]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    protocols = PROTOCOLS | {"repeated": {"kind": "grouped", "folds": 3, "repeats": 2}}
    folder = tmp_path_factory.mktemp("results")
    return made_up_results(folder, 0, list("abc"), protocols=protocols, models=MODELS)


def f1(rows):
    return f1_score(rows["y_true"], rows["y_pred"], average="macro")


def recompared(results, **settings):
    rows = with_groups(results.table("predictions_t"), results.table("splits"), "t")
    statistics = Statistics(reference="random_forest", **settings)
    scorer = Scorer(results.kind("t"), METRICS["macro_f1"], statistics, 0, has_thresholds=True)
    return compare_models(rows, scorer, ["majority"])


@pytest.mark.parametrize("protocol", ["holdout", "repeated"])
def test_a_comparison_is_the_jackknife_of_the_pooled_difference(results, protocol, monkeypatch):
    monkeypatch.setattr("samefold.analysis.scorer.MOST_LUCKY", 0)
    rows = results.table("predictions_t").query("protocol == @protocol")

    def differences(without):
        scores = rows[rows["row"] // 8 != without].query("model in ['MLP', 'random_forest']")
        scores = scores.groupby(["model", "repeat"]).apply(f1)
        return (scores["MLP"] - scores["random_forest"]).to_numpy()

    whole, groups = differences(-1), set(rows["row"] // 8)
    moves, n = np.array([differences(group) - whole for group in groups]), len(groups)
    variance = (n - 1) / n * (sum(moves.mean(axis=1) ** 2) + 0.5 * sum(moves**2).mean())
    error = stats.t(n - 1, whole.mean(), np.sqrt(variance))
    row = recompared(results).set_index(["protocol", "model"]).loc[protocol, "MLP"]
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(error.interval(0.95 ** (1 / 3)))
    assert row["p_value"] == pytest.approx(2 * min(error.cdf(0), error.sf(0)))


def test_differences_intervals_tests_and_verdicts_agree_with_the_leaderboard(results):
    table = results.table("comparisons")
    scores = results.table("metrics").set_index(["protocol", "metric", "model"])["value"]
    for row in table.itertuples():
        values = scores[row.protocol][row.metric]
        assert row.difference == pytest.approx(values[row.model] - values["random_forest"])
        assert row.ci_low < row.difference < row.ci_high
        assert (row.p_adjusted < 0.05) == (row.ci_low > 0 or row.ci_high < 0)
        word = "better than" if row.difference > 0 else "worse than"
        word = word if row.p_adjusted < 0.05 else "not distinguishable from"
        assert row.verdict == f"{word} random_forest"
        assert pd.notna(row.note) == (row.protocol == "random")
    assert {verdict[0] for verdict in table["verdict"]} == {"b", "n", "w"}


def test_a_model_that_does_not_learn_stays_out_of_the_family(results):
    table = results.table("comparisons").query("protocol == 'grouped'").set_index("model")
    assert table["p_adjusted"]["majority"] == pytest.approx(table["p_value"]["majority"])
    rivals = table.drop("majority")
    assert rivals["p_adjusted"].tolist() == pytest.approx(1 - (1 - rivals["p_value"]) ** 3)


def test_a_model_is_equivalent_if_its_whole_interval_is_inside_the_margin(results):
    table = recompared(results, margin=0.35)
    inside = (table["ci_low"] > -0.35) & (table["ci_high"] < 0.35)
    assert 0 < inside.sum() < len(table)
    assert list(table["verdict"] == "equivalent to random_forest") == list(inside)
    narrow = (
        recompared(results, margin=0.05)
        .dropna(subset="groups_needed")
        .query("protocol == 'grouped'")
    )
    growth = (narrow["detectable"] / 0.05) ** 2
    assert narrow["groups_needed"].tolist() == pytest.approx(30 * growth, rel=0.05)
    assert len(narrow) > 0
    assert recompared(results)["groups_needed"].isna().all()


def test_a_detectable_difference_is_found_four_times_in_five():
    rng = np.random.default_rng(0)
    true = Estimate(0, error=1, freedom=12).detectable(0.95)
    errors = np.sqrt(rng.chisquare(12, 2000) / 12)
    found = [Estimate(rng.normal(true), error, 12).p_value() < 0.05 for error in errors]
    assert np.mean(found) == pytest.approx(0.8, abs=0.03)


def test_test_rows_of_one_group_still_get_an_interval_for_a_difference(results):
    rows = with_groups(results.table("predictions_t"), results.table("splits"), "t")
    scorer = Scorer(results.kind("t"), METRICS["macro_f1"], results.statistics, 0)
    table = compare_models(rows.query("protocol == 'holdout'").assign(group="B"), scorer, [])
    assert (table["ci_low"] < table["ci_high"]).all()
    assert table["note"].str.contains("that group alone").all()


@given(st.lists(st.integers(1, 50), min_size=2, max_size=12))
def test_the_degrees_of_freedom_are_satterthwaites_for_the_jackknife_of_a_mean(sizes):
    groups = np.arange(len(sizes)).repeat(sizes)
    members = (groups == np.arange(len(sizes))[:, None]).astype(float)
    share = members.mean(axis=1, keepdims=True)
    residuals = (members - share) / (1 - share)  # how far the mean moves without each group
    products = residuals @ residuals.T
    expected = np.trace(products) ** 2 / (products**2).sum()
    assert degrees_of_freedom(np.array(sizes)) == pytest.approx(expected)


def two_classes(seed, share, strengths, rows=300):
    rng = np.random.default_rng(seed)
    y = (rng.random(rows) < share).astype(int)
    logits = [s * (2 * y - 1) + rng.normal(size=rows) + special.logit(share) for s in strengths]
    proba = [np.column_stack([special.expit(-z), special.expit(z)]) for z in logits]
    return y, {f"m{n}": p for n, p in enumerate(proba)}, np.arange(rows) // 10


def test_compare_gives_what_a_run_gives(results):
    rows = with_groups(results.table("predictions_t"), results.table("splits"), "t")
    rows = rows.query("protocol == 'grouped'")
    models = ["random_forest", "MLP", "knn", "svm"]
    outputs = {m: rows[rows["model"] == m].filter(regex="^p_") for m in models}
    first = rows[rows["model"] == "MLP"]
    found = compare(first["y_true"], outputs, first["group"], first["fold"]).set_index("model")
    scorer = Scorer(results.kind("t"), METRICS["macro_f1"], Statistics(reference=models[0]), 1)
    for make, columns in {
        compare_models: ["difference", "ci_low", "ci_high", "p_value", "p_adjusted"],
        best_models: ["value", "could_be_best", "behind_at_most", "tested_on"],
    }.items():
        table = make(rows, scorer, ["majority"]).set_index("model")
        pd.testing.assert_frame_equal(
            found.loc[models[1:], columns], table.loc[models[1:], columns], check_dtype=False
        )


@pytest.mark.parametrize(("share", "tested_on"), [(0.5, "macro_f1"), (0.1, "scaled_brier")])
def test_with_a_rare_class_the_verdict_rests_on_a_proper_score(share, tested_on):
    y, outputs, groups = two_classes(0, share, [0.2, 1.5])
    found = compare(y, outputs, groups)
    assert set(found["tested_on"]) == {tested_on}
    values = [f1_score(y, p.argmax(axis=1), average="macro") for p in outputs.values()]
    assert found["value"].tolist() == pytest.approx(values)
    tested = values if share == 0.5 else [d2_brier_score(y, p) for p in outputs.values()]
    assert found["difference"][1] == pytest.approx(tested[1] - tested[0])
    assert found["could_be_best"].tolist() == [False, True]
    assert set(compare(y, outputs, groups, metric="roc_auc")["tested_on"]) == {"roc_auc"}


def test_the_true_best_is_kept_and_no_model_is_further_behind_than_said():
    strengths, kept, bounded, dropped = [0.6, 0.6, 0.6, 0.1], [], [], []
    truth = stats.norm.cdf(strengths)
    for seed in range(60):
        found = compare(*two_classes(seed, 0.5, strengths), metric="accuracy")
        kept += found["could_be_best"][:3].tolist()
        dropped.append(not found["could_be_best"][3])
        bounded.append((truth.max() - truth <= found["behind_at_most"]).all())
    assert min(np.mean(kept), np.mean(bounded)) >= 0.95
    assert np.mean(dropped) > 0.9


@pytest.mark.parametrize("size", [1, 1e-15, 1e15])
def test_no_interval_is_without_width(size):
    y, outputs, groups = two_classes(0, 0.5, [50])
    numbers = size * np.arange(300.0)
    for found in (
        compare(y, dict.fromkeys("ab", outputs["m0"]), groups),
        compare(numbers, dict.fromkeys("ab", numbers + size), groups),
    ):
        assert found["ci_low"][1] < 0 < found["ci_high"][1]
        assert found["could_be_best"].all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"predictions": {"a": np.full((4, 3), 1 / 3)}}, "a: y has 2 classes.*got 3"),
        ({"predictions": {"a": np.ones((4, 2))}}, "a: each row's probabilities must add up to 1"),
        ({"predictions": {"a": np.full((3, 2), 0.5)}}, "a: expected predictions for 4 rows"),
        ({"predictions": {"a": list("xyxy")}}, "a: give probabilities or numbers"),
        ({"groups": [1, 2, None, 3]}, "groups: row 2 has no value"),
        ({"metric": "rmse"}, "metric: 'rmse' cannot rank these"),
    ],
)
def test_compare_names_what_is_wrong_with_its_input(change, message):
    with pytest.raises(SamefoldError, match=message):
        compare(**{"y": list("xyxy"), "predictions": {"a": np.full((4, 2), 0.5)}} | change)


def test_holm_steps_down_and_skips_what_was_not_tested():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.6])


def test_without_groups_leaving_one_site_out_resamples_the_sites(tmp_path):
    protocols = {"sites": {"kind": "leave_one_out", "column": "g"}, "rows": {"kind": "random"}}
    made = made_up_results(tmp_path, 1, list("ab"), protocols=protocols, data={"simulate": {}})
    assert dict(made.scores("t")[["protocol", "groups"]].to_numpy()) == {"sites": 30, "rows": 240}


def test_the_winner_by_validation_is_scored_beside_the_best_row(results):
    rows = results.table("predictions_t").query("protocol == 'grouped'")
    units = (
        results.table("units")
        .query("protocol == 'grouped' and model != 'majority'")
        .sort_values("validation_score")
    )
    winners = units.groupby("fold")["model"].last()
    row = results.table("selection").set_index("protocol").loc["grouped"]
    assert row["selected_value"] == pytest.approx(
        f1(rows[rows["model"] == rows["fold"].map(winners)])
    )
    assert row["best_value"] == pytest.approx(rows.groupby("model").apply(f1).max())
    assert row["ci_low"] < row["selected_value"] < row["ci_high"]
    others = results.table("selection").query("protocol != 'grouped'")
    assert others["gap"].tolist() == pytest.approx(others["selected_value"] - row["selected_value"])
    apart = (others["gap_low"] > 0) | (others["gap_high"] < 0)
    assert apart.tolist() == (others["gap_p_adjusted"] < 0.05).tolist()


def test_gaps_classes_groups_and_cost(results):
    def of_mlp(name, protocol="grouped"):
        return results.table(name).query(f"protocol == '{protocol}' and model == 'MLP'")

    rows, gap = of_mlp("predictions_t"), of_mlp("gaps").iloc[0]
    assert gap["below_random"] == pytest.approx(f1(of_mlp("predictions_t", "random")) - f1(rows))
    assert gap["training_gap"] == pytest.approx(0.9 - f1(rows))
    expected = precision_recall_fscore_support(rows["y_true"], rows["y_pred"])
    np.testing.assert_allclose(
        of_mlp("per_class")[["precision", "recall", "f1", "rows"]].T, expected
    )
    first = rows[rows["row"] < 8]
    assert of_mlp("per_group").set_index("group").loc["0", "accuracy"] == accuracy_score(
        first["y_true"], first["y_pred"]
    )
    pd.testing.assert_series_equal(
        of_mlp("compute")["trials"], pd.Series([30], of_mlp("compute").index, name="trials")
    )
