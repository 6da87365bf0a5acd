import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from made_up import made_up_results
from samefold.analysis.comparisons import compare_models, holm
from samefold.analysis.grouping import with_groups
from samefold.analysis.scorer import Scorer
from samefold.core.settings import Statistics
from samefold.targets.metrics.jackknife import Estimate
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


def recompared(results, **statistics):
    rows = with_groups(results.table("predictions_t"), results.table("splits"), "t")
    own = Statistics(reference="random_forest", **statistics)
    scorer = Scorer(results.kind("t"), METRICS["macro_f1"], own, 0)
    return compare_models(rows, scorer, ["majority"])


@pytest.mark.parametrize("protocol", ["holdout", "repeated"])
def test_a_comparison_is_the_jackknife_of_the_pooled_difference(results, protocol):
    rows = results.table("predictions_t").query("protocol == @protocol")

    def differences(without):
        scores = rows[rows["row"] // 8 != without].query("model in ['MLP', 'random_forest']")
        scores = scores.groupby(["model", "repeat"]).apply(f1)
        return (scores["MLP"] - scores["random_forest"]).to_numpy()

    whole, groups = differences(-1), set(rows["row"] // 8)
    moves, n = np.array([differences(group) - whole for group in groups]), len(groups)
    variance = (n - 1) / n * (sum(moves.mean(axis=1) ** 2) + 0.5 * sum(moves**2).mean())
    error = stats.t((n - 1) / 2, whole.mean(), np.sqrt(variance))
    row = results.table("comparisons").set_index(["protocol", "model"]).loc[protocol, "MLP"]
    assert [row["ci_low"], row["ci_high"]] == pytest.approx(error.interval(0.95))
    assert row["p_value"] == pytest.approx(2 * min(error.cdf(0), error.sf(0)))


def test_differences_intervals_tests_and_verdicts_agree_with_the_leaderboard(results):
    table, scores = (
        results.table("comparisons"),
        results.scores("t").set_index(["protocol", "model"]),
    )
    for row in table.itertuples():
        own = scores["value"][row.protocol]
        assert row.difference == pytest.approx(own[row.model] - own["random_forest"])
        assert row.ci_low < row.difference < row.ci_high
        assert (row.p_value < 0.05) == (row.ci_low > 0 or row.ci_high < 0)
        word = "better than" if row.difference > 0 else "worse than"
        word = word if row.p_adjusted < 0.05 else "not distinguishable from"
        assert row.verdict == f"{word} random_forest"
        assert pd.notna(row.note) == (row.protocol == "random")
        assert not row.groups_needed <= scores["groups"][row.protocol, row.model]
    assert {verdict[0] for verdict in table["verdict"]} == {"b", "n", "w"}


def test_a_model_that_does_not_learn_stays_out_of_holms_family(results):
    table = results.table("comparisons").query("protocol == 'grouped'").set_index("model")
    assert table["p_adjusted"]["majority"] == table["p_value"]["majority"]
    rivals = table.drop("majority")
    assert rivals["p_adjusted"].min() == pytest.approx(3 * rivals["p_value"].min())


def test_a_model_is_equivalent_if_its_whole_interval_is_inside_the_margin(results):
    table = recompared(results, margin=0.35)
    inside = (table["ci_low"] > -0.35) & (table["ci_high"] < 0.35)
    assert 0 < inside.sum() < len(table)
    assert list(table["verdict"] == "equivalent to random_forest") == list(inside)


def test_a_detectable_difference_is_found_four_times_in_five():
    rng = np.random.default_rng(0)
    true = Estimate(0, error=1, freedom=12).detectable(0.05)
    errors = np.sqrt(rng.chisquare(12, 2000) / 12)
    found = [Estimate(rng.normal(true), error, 12).p_value() < 0.05 for error in errors]
    assert np.mean(found) == pytest.approx(0.8, abs=0.03)


def test_test_rows_of_one_group_still_get_an_interval_for_a_difference(results):
    rows = with_groups(results.table("predictions_t"), results.table("splits"), "t")
    scorer = Scorer(results.kind("t"), METRICS["macro_f1"], results.statistics, 0)
    table = compare_models(rows.query("protocol == 'holdout'").assign(group="B"), scorer, [])
    assert (table["ci_low"] < table["ci_high"]).all()
    assert table["note"].str.contains("that group alone").all()


def test_corrected_t_is_the_paired_t_test_with_nadeau_and_bengios_variance(results):
    rows = results.table("predictions_t").query("protocol == 'grouped'")
    folds = rows.groupby(["model", "fold"]).apply(f1)
    table = recompared(results, test="corrected_t")
    for row in table.query("protocol == 'grouped'").itertuples():
        plain = stats.ttest_rel(folds[row.model], folds["random_forest"]).statistic
        expected = 2 * stats.t.sf(abs(plain) * np.sqrt((1 / 5) / (1 / 5 + 1 / 4)), 4)
        assert row.p_value == pytest.approx(expected)
        assert row.difference == pytest.approx((folds[row.model] - folds["random_forest"]).mean())
    assert (table["ci_low"] < table["difference"]).all()
    holdout = table.query("protocol == 'holdout'")
    assert holdout["p_value"].isna().all()
    assert set(holdout["verdict"]) == {"one holdout, so no test"}


def test_holm_steps_down_and_skips_what_was_not_tested():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.6])


def test_without_groups_leaving_one_site_out_resamples_the_sites(tmp_path):
    protocols = {"sites": {"kind": "leave_one_out", "column": "g"}, "rows": {"kind": "random"}}
    made = made_up_results(tmp_path, 1, list("ab"), protocols=protocols, data={"simulate": {}})
    assert dict(made.scores("t")[["protocol", "groups"]].to_numpy()) == {"sites": 30, "rows": 240}


def test_the_winner_by_validation_is_scored_beside_the_best_row(results):
    rows = results.table("predictions_t").query("protocol == 'grouped'")
    units = results.table("units").query("protocol == 'grouped'").sort_values("validation_score")
    winners = units.groupby("fold")["model"].last()
    row = results.table("selection").set_index("protocol").loc["grouped"]
    assert row["selected_value"] == pytest.approx(
        f1(rows[rows["model"] == rows["fold"].map(winners)])
    )
    assert row["best_value"] == pytest.approx(rows.groupby("model").apply(f1).max())


def test_gaps_classes_groups_and_cost(results):
    def own(name, protocol="grouped"):
        return results.table(name).query(f"protocol == '{protocol}' and model == 'MLP'")

    rows, gap = own("predictions_t"), own("gaps").iloc[0]
    assert gap["below_random"] == pytest.approx(f1(own("predictions_t", "random")) - f1(rows))
    assert gap["training_gap"] == pytest.approx(0.9 - f1(rows))
    expected = precision_recall_fscore_support(rows["y_true"], rows["y_pred"])
    np.testing.assert_allclose(own("per_class")[["precision", "recall", "f1", "rows"]].T, expected)
    first = rows[rows["row"] < 8]
    assert own("per_group").set_index("group").loc["0", "accuracy"] == accuracy_score(
        first["y_true"], first["y_pred"]
    )
    pd.testing.assert_series_equal(
        own("compute")["trials"], pd.Series([30], own("compute").index, name="trials")
    )
