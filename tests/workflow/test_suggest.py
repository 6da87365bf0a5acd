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
        (file := tmp_path / "goals.yaml").write_text(yaml.dump(goals), encoding="utf-8-sig")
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


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"goals": {"modulos": "max"}}, "no target 'modulos'. Did you mean 'modulus'"),
        ({"goals": {"modulus": "most"}}, "expected max, min or a range"),
        ({"goals": {"stiff": "soft"}}, "goals.stiff: there is no class 'soft'"),
        ({"varry": {"a": 1}}, "Did you mean 'vary'"),
        ({"vary": {"CaCl2 (mM)": [9, 3]}}, r"vary.CaCl2 \(mM\): nothing is at least 9"),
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
