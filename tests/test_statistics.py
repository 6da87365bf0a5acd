import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from made_up import made_up_results
from samefold.results.comparisons import holm

pytestmark = pytest.mark.xdist_group("statistics")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    protocols = {kind: {"kind": kind} for kind in ("random", "grouped")}
    protocols["holdout"] = {"kind": "grouped", "test_fraction": 0.3}
    return made_up_results(tmp_path_factory.mktemp("results"), 7, list("abc"), protocols=protocols)


def f1(rows):
    return f1_score(rows["y_true"], rows["y_pred"], average="macro")


def test_comparisons_are_the_paired_t_test_with_nadeau_and_bengios_variance(results):
    rows = results.table("predictions_t").query("protocol == 'grouped'")
    folds = rows.groupby(["model", "fold"]).apply(f1)
    table = results.table("comparisons").query("protocol == 'grouped'").set_index("model")
    for model, row in table.iterrows():
        plain = stats.ttest_rel(folds[model], folds["random_forest"]).statistic
        expected = 2 * stats.t.sf(abs(plain) * np.sqrt((1 / 5) / (1 / 5 + 1 / 4)), 4)
        assert row["p_value"] == pytest.approx(expected)
        assert row["difference"] == pytest.approx((folds[model] - folds["random_forest"]).mean())
        word = "better than" if row["difference"] > 0 else "worse than"
        assert (
            row["verdict"]
            == f"{word if row['p_adjusted'] < 0.05 else 'not distinguishable from'} random_forest"
        )
    assert table["p_adjusted"].min() == pytest.approx(6 * table["p_value"].min())
    assert {verdict[0] for verdict in table["verdict"]} >= {"b", "n"}
    assert table["note"].isna().all()
    assert (
        results.table("comparisons")
        .query("protocol == 'random'")["note"]
        .str.contains("span")
        .all()
    )


def test_holm_steps_down_and_skips_what_was_not_tested():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.6])


def test_a_holdout_gets_a_paired_interval_and_no_claim(results):
    table = results.table("comparisons").query("protocol == 'holdout'")
    assert table["p_value"].isna().all()
    assert set(table["verdict"]) == {"one holdout, so no test"}
    assert (table["ci_low"] < table["difference"]).all()
    assert (table["difference"] < table["ci_high"]).all()
    assert table["note"].str.contains("With only 9 groups").all()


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
