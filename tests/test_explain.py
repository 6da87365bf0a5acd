"""Explanations come back as they were planted, and agree with plain loops that define them."""

import math
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import sem, spearmanr, t
from scipy.stats.contingency import association as of_counts
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier

from planted import OF_GEL, gathered, held_of, planted_columns, planted_spectra, quick, signal
from samefold.analysis.explaining.correlated import association
from samefold.analysis.explaining.effects import effect_tables
from samefold.analysis.explaining.explanation import of_columns, of_spectra
from samefold.analysis.explaining.importance import importance_table
from samefold.analysis.explaining.levels import of_column
from samefold.analysis.explaining.peaks import peak_windows
from samefold.analysis.explaining.shapley import shapley_table
from samefold.analysis.explaining.simultaneous import simultaneous
from samefold.analysis.explanations import by_fold, ranking, with_verdicts
from samefold.core.settings import Explain, Importance

ROWS = planted_columns(400)
Y = signal(ROWS) + np.random.default_rng(1).normal(0, 0.3, len(ROWS))
ONCE = Importance(repeats=1)


def effects_of(held):
    features = [of_column(held, name) for name in held.inputs.names]
    found = effect_tables(held, features, 0.95, dict.fromkeys(held.inputs.names, len(features)))
    return found | {"directions": gathered(found["directions"])}


@pytest.mark.parametrize("classes", [False, True])
def test_a_rise_a_fall_a_threshold_a_category_and_noise_come_back_as_planted(classes):
    y = np.where(Y > 0.8, "yes", "no") if classes else Y
    forest = RandomForestClassifier if classes else RandomForestRegressor
    held = held_of(ROWS, y, forest(15, max_features=0.6, random_state=0))
    importance = importance_table(held, "brier" if classes else "rmse", ONCE)
    found = of_columns(held, importance, Explain(), 0.95)
    effects, told = (found[n][found[n]["class"] != "no"] for n in ("effects", "directions"))
    told, ranked = gathered(told).set_index("feature"), ranking(gathered(importance))
    assert told.index[-1] == ranked.index[-1] == "noise"
    assert told["shape"][["rise", "fall", "threshold"]].tolist() == ["rises", "falls", "rises"]
    assert told["ci_low"][["rise", "threshold", "gel"]].min() > 0 > told["ci_high"]["fall"]
    assert (
        48 < float(told["steep_from"]["threshold"]) < 60 < float(told["steep_to"]["threshold"]) < 72
    )
    assert told.loc["gel", ["from_level", "to_level"]].tolist() == ["PEG, 10%", "NA"]
    sizes = effects.groupby("feature")["effect"].agg(np.ptp)
    assert sizes["noise"] < 0.25 * sizes.drop("noise").min()
    assert set(effects.query("feature == 'rise'")["level"].astype(float)) <= set(ROWS["rise"])
    assert ranked["matters"].tolist() == [True] * 4 + [False]
    assert told["ci_low"]["noise"] < 0 < told["ci_high"]["noise"]


def test_a_linear_model_gives_back_its_coefficients_and_bands_that_hold_the_truth():
    found = effects_of(held_of(ROWS, Y - 2 * (ROWS["threshold"] > 60), LinearRegression()))
    truths = {"rise": 0.15, "fall": -800, "noise": 0}
    for feature, curve in found["effects"].query("feature != 'threshold'").groupby("feature"):
        x = curve["level"].map(OF_GEL) if feature == "gel" else curve["level"].astype(float)
        truth = (x - np.average(x, weights=curve["rows"])) * truths.get(feature, 1)
        assert np.allclose(curve["effect"], truth, atol=0.12)
        assert ((curve["ci_low"] <= truth) & (truth <= curve["ci_high"])).all(), feature


def tangled(rows):
    both = np.sin(rows["a"].fillna(3)) * rows["b"] ** 2 + rows["dose"] * rows["b"]
    return both.to_numpy()[:, None]


@pytest.mark.parametrize("protocol", [{"repeats": 2}, {"test_fraction": 0.5}])
def test_effects_are_those_of_the_definition_with_each_rows_own_model(protocol):
    rng = np.random.default_rng(0)
    a = rng.normal(size=100)
    rows = pd.DataFrame({"a": np.where(a > 1, np.nan, a), "b": a + rng.normal(0, 0.3, 100)})
    rows["dose"] = rng.lognormal(size=100) * (rng.random(100) < 0.3)
    held = held_of(rows, a, tangled, **protocol)
    held = replace(held, model_of=lambda n: quick(held.kind, lambda rows: (1 + n) * tangled(rows)))
    found = effects_of(held)
    tested = pd.concat(rows.iloc[held.in_table[at]].assign(n=n) for n, at in held.folds.items())

    def change(moved, name, lower, upper):
        ends = [tangled(moved.assign(**{name: end}))[:, 0] for end in (lower, upper)]
        return np.mean((1 + moved["n"]) * (ends[1] - ends[0]))

    for name, curve in found["effects"].groupby("feature"):
        grid = curve["level"].astype(float).to_numpy()
        assert len(grid) >= 7
        assert (grid[0], grid[-1]) == pytest.approx((tested[name].min(), tested[name].max()))
        steps = tested.groupby(pd.cut(tested[name], [-np.inf, *grid[1:] + 1e-12], labels=False))
        means = [change(moved, name, *grid[int(step) :][:2]) for step, moved in steps]
        assert np.allclose(np.diff(curve["effect"]), means)
        assert curve["effect"] @ curve["rows"] == pytest.approx(0, abs=1e-8)
    gap, known = found["directions"].query("shape == 'gap'"), tested.dropna()
    assert gap["change"].item() == pytest.approx(change(known, "a", known["a"], np.nan))


def test_bands_widen_when_rows_come_in_groups_and_when_folds_disagree():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.random(300), "slope": rng.normal(size=60).repeat(5)})
    held = held_of(rows, Y[:300], lambda cells: (cells["x"] * cells["slope"]).to_numpy()[:, None])

    def width(held):
        return effects_of(held)["effects"].eval("ci_high - ci_low")[0]

    def of_slopes(spread):
        def model_of(n):
            return quick(held.kind, lambda cells: cells[["x"]].to_numpy() * (1 + spread * n))

        return width(replace(held, model_of=model_of))

    one = held_of(rows, Y[:300], held.model_of(0).function, test_fraction=0.8)
    assert width(one) > 1.5 * width(replace(one, groups=np.arange(len(one.y))))
    assert 0 < of_slopes(0) < 1e-3 < 0.3 < of_slopes(0.1)


def test_a_changes_error_is_the_jackknife_of_the_folds_models_and_its_family_all_that_was_picked():
    rows = pd.DataFrame({"x": np.arange(100) % 2, "gel": ROWS["gel"][:100], "unused": Y[:100]})
    held = held_of(rows, Y[:100], lambda cells: cells[["x"]].to_numpy())
    slopes = np.array([1, 1.2, 0.7, 1.1, 0.9])
    held = replace(
        held, model_of=lambda n: quick(held.kind, lambda cells: cells[["x"]].to_numpy() * slopes[n])
    )
    shifts = pd.DataFrame({"feature": ["x", "gel", "unused"], "shift": [2, 1, 0]})
    shifts = shifts.assign(change=[1, 1, 0], freedom=19, family=3)
    passed, found = (
        of_columns(held, shifts.assign(error=error), Explain(leading=1), 0.95)["directions"]
        for error in (0.1, 1)
    )
    assert passed["family"].item() == 2
    of_groups = np.repeat(slopes, [len(rows) // 5 for rows in held.folds.values()])
    assert found["error"].item() ** 2 == pytest.approx(4 * slopes.var() + sem(of_groups) ** 2)
    places = [{"model": "a"}, {"model": "b"}, {"model": "a", "target": "other"}]
    table = simultaneous(
        pd.concat(found.assign(**{"target": "t", "protocol": "p"} | place) for place in places), 0.9
    )
    assert table["family"].tolist() == [12, 12, 6]
    row = table.iloc[0]
    reach = row["error"] * t.isf((1 - 0.9 ** (1 / 12)) / 2, row["freedom"])
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(
        np.add(of_groups.mean(), [-reach, reach])
    )


@pytest.mark.parametrize(
    ("protocol", "tested"),
    [({}, True), ({"test_fraction": 0.3}, False), ({"kind": "random"}, False)],
)
def test_a_direction_is_tested_only_where_groups_take_turns_at_being_held_out(protocol, tested):
    held = held_of(ROWS[["rise"]], ROWS["rise"] + Y / 10, LinearRegression(), **protocol)
    assert with_verdicts(effects_of(held)["directions"])["shown"].item() == tested


def test_an_interval_without_its_adjusted_test_backs_no_claim():
    stored = pd.DataFrame({"change": [0.3], "ci_low": 0.2, "ci_high": 0.4})
    assert not with_verdicts(stored)["shown"].item()
    assert with_verdicts(stored.assign(p_adjusted=0.01))["shown"].item()


def test_dates_rare_categories_and_constant_columns():
    rng = np.random.default_rng(0)
    days = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=200), "D")
    rows = {"day": days, "line": rng.choice([*"aaAbcdefghijklmnop", None, None], 200), "one": 1}
    rows["ticked"] = rng.choice([1, np.nan], 200)

    def formula(cells):
        return (cells["day"].dt.year + cells["line"].isna() + 3 * cells["ticked"].notna()).to_numpy(
            dtype=float
        )[:, None]

    found = effects_of(held_of(rows, Y[:200], formula))
    told, levels = found["directions"].set_index("feature"), found["effects"].groupby("feature")
    assert told["change"].to_dict() == pytest.approx({"day": 2, "line": 1, "ticked": 3})
    assert told["to_level"]["line"] == "(blank)"
    assert set(pd.to_datetime(levels.get_group("day")["level"])) <= set(days)
    lines = levels.get_group("line")
    assert (len(lines), lines["rows"].sum() + lines["other_rows"].iloc[0]) == (12, 200)
    assert lines["level"].str.lower().is_unique


def test_correlated_columns_are_shuffled_together():
    held = held_of(ROWS.assign(twin=2 * ROWS["rise"]), Y, LinearRegression())
    table = importance_table(held, "rmse", ONCE)
    means = table.groupby("feature")[["importance", "alone"]].mean()
    assert means["importance"]["rise"] == means["importance"]["twin"] > 2 * means["alone"]["twin"]
    assert sorted(by_fold(table).index) == ["fall", "gel", "noise", "rise + twin", "threshold"]
    singly = importance_table(held, "rmse", replace(ONCE, correlation=1))
    assert np.allclose(singly["importance"], table["alone"])


def test_association_is_spearmans_for_numbers_and_tschuprows_for_categories():
    rows = ROWS.assign(y=Y, band=pd.cut(Y, 4, labels=False).astype(str))
    found = pd.DataFrame(association(rows, {"gel", "band"}), rows.columns, rows.columns)
    assert found["y"]["fall"] == pytest.approx(-spearmanr(Y, rows["fall"])[0])
    counts = pd.crosstab(rows["gel"], rows["band"])
    assert found["gel"]["band"] == pytest.approx(of_counts(counts, "tschuprow"))


def test_screening_finds_the_few_columns_of_a_wide_table_that_matter():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 210))).add_prefix("gene ")

    def formula(cells):
        return (cells["gene 7"] - 2 * cells["gene 200"]).to_numpy()[:, None]

    held = held_of(rows, formula(rows)[:, 0], formula, folds=2)
    table = importance_table(held, "rmse", replace(ONCE, screen=True))
    assert table["feature"].nunique() == 40
    assert set(table.query("importance > 0")["feature"]) == {"gene 7", "gene 200"}
    assert set(table["family"]) == {210}


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_shapley_values_add_up_and_are_those_of_the_definition():
    def formula(cells):
        return (signal(cells) + 0.1 * cells["rise"] * cells["noise"]).to_numpy()[:, None]

    rows = ROWS[:10]  # so few that all are the background
    held = held_of(rows, Y[:10], formula, kind="random", folds=2)
    players = [["rise"], ["gel"], ["noise"], ["fall", "threshold"]]
    table = shapley_table(held, [of_column(held, first) for first, *_ in players[:3]], 3)
    assert table["row"].nunique() == 3
    for row, values in table.groupby("row"):

        def worth(coalition, row=row):
            return formula(rows.assign(**rows.loc[row, sum(coalition, [])])).mean()  # noqa: RUF017

        exact = [
            sum(
                (worth([*others, player]) - worth(others)) / 4 / math.comb(3, size)
                for size in range(4)
                for others in combinations([p for p in players if p != player], size)
            )
            for player in players
        ]
        assert np.allclose(values["shapley"], exact)
        assert values["shapley"].sum() + values["base"].iloc[0] == pytest.approx(
            formula(rows)[row, 0]
        )
        assert values["level"].iloc[1] == rows["gel"][row]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("model", "picked", "has_masses"),
    [
        (RandomForestClassifier(15, max_features=0.2, random_state=0), True, True),
        (LogisticRegression(), False, True),
        (MLPClassifier(8, solver="lbfgs", max_iter=30, random_state=0), False, False),
    ],
)
def test_a_planted_peak_beside_a_taller_one_is_found_to_within_10_da(model, picked, has_masses):
    matrix, mz, y = planted_spectra(4321, 60, picked, bins=1500)
    held = held_of({}, y, model, matrix, mz if has_masses else None, folds=2)
    found = of_spectra(held, "accuracy", Explain(leading=3), 0.95)
    first = found["peaks"].iloc[0]
    assert abs((first["mz"] if has_masses else mz[first["bin"]]) - 4321) < 10
    assert first["feature"].startswith("m/z" if has_masses else "bin")
    curve = found["effects"].query("feature == @first.feature and `class` == 'R'")["effect"]
    assert curve.iloc[-1] > curve.iloc[0] + 0.05


def test_a_peak_that_shifts_is_one_peak_and_two_that_take_turns_are_two():
    mz = np.arange(7001.5, 7300, 3)
    for apart, count in ((3, 1), (40, 2)):
        r, s = (np.exp(-0.5 * ((mz - top) / 10) ** 2) for top in (7130, 7130 + apart))
        windows = peak_windows(np.abs(r - s), (r + s) / 2, mz, np.zeros(len(mz) - 1, dtype=bool))
        assert len(windows) == count
