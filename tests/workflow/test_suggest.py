"""`samefold suggest`, on a simulated study."""

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings, strategies as st

from builders import table_of
from numeric_study import COLUMN, rows
from samefold import SamefoldError
from samefold.workflow.commands.predict import predict
from samefold.workflow.commands.suggest import suggest
from samefold.workflow.using.limits import Limits
from samefold.workflow.using.recipes import Recipes

pytestmark = [pytest.mark.xdist_group("numeric"), pytest.mark.usefixtures("warm")]

INKS = [name for name in rows() if "%w/v" in name]
GOALS = {
    "goals": {"modulus": "max", "stiff": "max"},
    "vary": {"CaCl2 (mM)": [50, 120], "cell line": ["MSC"], "Tissue": ["bone", "muscle"]},
    "fixed": {"Nozzle (µm)": 410},
    "sums": [{"columns": INKS, "between": [8, 10]}],
}


@pytest.fixture
def suggested(numeric, tmp_path):
    def suggested(goals, **options):
        (file := tmp_path / "goals.yaml").write_text(yaml.safe_dump(goals), encoding="utf-8-sig")
        return suggest(numeric, file, tmp_path / "next.csv", **options)

    return suggested


def test_suggestions_obey_are_not_flagged_and_are_predicted_as_predict_does(
    suggested, numeric, tmp_path
):
    found = suggested(GOALS, count=6)
    assert len(found[INKS].drop_duplicates()) == 6
    assert found[INKS].sum(axis=1).between(8, 10).all()
    assert found["CaCl2 (mM)"].between(50, 120).all()
    assert (set(found["Cell Line"]), set(found["Nozzle (µm)"])) == ({"MSC"}, {410})
    assert (found[INKS] > 0).sum(axis=1).max() <= (rows()[INKS] > 0).sum(axis=1).max()
    assert found["modulus"].min() > rows()[COLUMN].median()
    again = predict(numeric, tmp_path / "next.csv", "modulus", None, tmp_path / "out.csv")
    assert not again["flagged"].any()
    shown = found[["modulus", "modulus_low", "modulus_high"]]
    np.testing.assert_allclose(again[["y_pred", "y_low", "y_high"]], shown, rtol=1e-5)
    lines = found["nearest_experiment"].str.split().str[1].astype(int)
    assert found["nearest_modulus"].tolist() == rows()[COLUMN][lines - 2].tolist()


def test_candidates_are_ranked_and_exploring_leans_to_the_new_ones(suggested, tmp_path):
    listed = rows().drop(columns="Nozzle (µm)").assign(name=[f"c{n}" for n in range(240)])
    listed.loc[::2, INKS] *= 0.8
    listed.loc[1, "CaCl2 (mM)"] = 1e5
    listed.to_csv(file := tmp_path / "list.csv", index=False)
    goals = {"goals": {"modulus": "min"}, "fixed": GOALS["fixed"]}
    found = suggested(goals, candidates=file)
    chosen = listed.set_index("name").loc[found["name"]]
    np.testing.assert_allclose(found[INKS], chosen[INKS])
    assert chosen[COLUMN].mean() < listed[COLUMN].quantile(0.25)
    assert "c1" not in set(
        suggested(goals | {"goals": {"modulus": "max"}}, candidates=file)["name"]
    )
    explored = suggested(goals, candidates=file, explore=True)
    assert explored["unfamiliarity"].mean() > found["unfamiliarity"].mean()


def test_candidates_that_meet_the_goals_come_first_and_none_comes_twice(suggested, tmp_path):
    listed = pd.concat([rows()[:30]] * 2).assign(candidate_line="mine")
    listed.to_csv(file := tmp_path / "list.csv", index=False)
    goals = {"goals": {"modulus": {"min": float(listed[COLUMN].median())}}}
    found = suggested(goals, candidates=file, count=60, explore=True)
    assert found["candidate_line"].between(2, 31).all()
    assert set(found["input_candidate_line"]) == {"mine"}
    assert found["meets_goals"].is_monotonic_decreasing
    assert 1 < (met := found["meets_goals"].sum()) < len(found)
    assert suggested(goals, candidates=file, count=met, explore=True)["meets_goals"].all()


@pytest.mark.long
def test_a_small_space_fills_the_list_and_a_goal_out_of_reach_is_approached(suggested):
    best = suggested({"goals": {"modulus": {"min": 1e9}}}, count=1)
    assert best["modulus"].item() > rows()[COLUMN].median()
    fixed = best.loc[:, :"modulus"].drop(columns=["modulus", "CaCl2 (mM)"]).dropna(axis=1)
    amounts = [best["CaCl2 (mM)"].item() + step for step in (-2, -1, 0)]
    goals = {"fixed": fixed.iloc[0].map(str).to_dict(), "vary": {"CaCl2 (mM)": amounts}}
    found = suggested(goals | {"goals": {"modulus": "max"}}, count=3)
    assert sorted(found["CaCl2 (mM)"]) == amounts


def test_recipes_keep_to_whole_numbers_and_reach_a_range_of_dates_and_a_small_sum():
    rng = np.random.default_rng(0)
    days = pd.Series(pd.date_range("2024-01-13", periods=60))
    real = pd.DataFrame({"layers": rng.integers(1, 30, 60), "made": days.dt.strftime("%Y-%m-%d")})
    real[["a", "b"]] = rng.uniform(20, 90, (60, 2)).round(1) * (rng.random((60, 2)) < 0.5)
    real = (table := table_of(real)).values
    given = {
        "vary": {"layers": ["2.5", "5"], "made": ["2024-02-01", "2024-02-10"]},
        "fixed": {},
        "sums": [{"columns": ["a", "b"], "between": ["5", "10"]}],
    }
    recipes = Recipes(real, Limits.of(given, table, real), rng)
    made = recipes.changed(recipes.seeds(60))
    assert set(made["layers"]) == {3, 4, 5}
    assert set(made["made"]) == set(pd.date_range("2024-02-01", "2024-02-10"))
    assert (made["a"] + made["b"]).between(5, 10).mean() > 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"goals": {"modulos": "max"}}, "no target 'modulos'. Did you mean 'modulus'"),
        ({"goals": {"modulus": "most"}}, "expected max, min or a range"),
        ({"goals": {"stiff": "soft"}}, "goals.stiff: there is no class 'soft'"),
        ({"varry": {"a": 1}}, "Did you mean 'vary'"),
        ({"vary": {"CaCl2 (mM)": [9, 3]}}, r"vary.CaCl2 \(mM\): nothing is at least 9"),
        ({"vary": {"CaCl2 (mM)": [[], {}]}}, "expected a range"),
        ({"vary": {("CaCl2",): 1}}, "has a key in brackets"),
        ({"fixed": {"Nozzle (µm)": "0.4 mm"}}, "write '0.4 mm' without a unit"),
        ({"fixed": {"Cell Line": "HeLa cells"}}, "fixed.Cell Line: there is no value"),
        ({"fixed": {"CaCl2 (mM)": 60}}, r"vary.CaCl2 \(mM\) and fixed.CaCl2"),
        ({"fixed": {INKS[0]: 11}}, r"Nothing can meet sums\[0\].*is 11 \(fixed.Alginate"),
        ({"fixed": {"Nozzle (µm)": 1e5}}, r"fixed.Nozzle.* is flagged.*100000, far outside"),
    ],
)
def test_what_cannot_be_met_is_named(suggested, tmp_path, change, message):
    with pytest.raises(SamefoldError, match=message):
        suggested(GOALS | change | {"goals": change.get("goals", {"modulus": "max"})})
    assert not (tmp_path / "next.csv").exists()


def test_a_file_for_the_results_or_a_folder_for_the_output_is_named(numeric, tmp_path):
    with pytest.raises(SamefoldError, match=r"ensemble\.zip is a file\. Name the folder"):
        suggest(numeric / "final/modulus/ensemble.zip", tmp_path, tmp_path / "next.csv")
    with pytest.raises(SamefoldError, match=r"--output: .* is a folder"):
        predict(numeric, tmp_path / "new.csv", "modulus", None, tmp_path)


@settings(max_examples=6)
@given(st.integers(0, 999), st.sampled_from([0, 0.01, 5]))
def test_recipes_reach_overlapping_sums_and_stay_sparse(seed, slack):
    rng = np.random.default_rng(seed)
    amounts = rng.uniform(5, 45, (80, 30)).round(1) * (rng.random((80, 30)).argsort() < 4)
    table = table_of(real := pd.DataFrame(amounts).add_prefix("m"))
    ends = [[100, 100 + slack], [20, 30]]
    sums = [
        {"columns": [*real][:n], "between": [*map(str, e)]}
        for n, e in zip((30, 9), ends, strict=True)
    ]
    limits = Limits.of({"vary": {"m20": ["0", "10"]}, "fixed": {}, "sums": sums}, table, real)
    recipes = Recipes(real, limits, rng)
    made = recipes.changed(recipes.seeds(80))
    obey = made[limits.missed_by(made) == 0]
    assert len(obey) > 40
    assert obey.sum(axis=1).between(100 - 1e-6, 100 + slack + 1e-6).all()
    assert obey.iloc[:, :9].sum(axis=1).between(20 - 1e-6, 30 + 1e-6).all()
    assert (obey >= 0).all(axis=None)
    assert obey["m20"].max() <= 10
    assert (obey > 0).sum(axis=1).median() <= 6
