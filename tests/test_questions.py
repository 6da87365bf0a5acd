"""Chance, repeats, ablations, learning curves and subgroups. All data here are simulated."""

import re
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, f1_score

from builders import table_of
from made_up import made_up_results, questions, said
from samefold import SamefoldError
from samefold.analysis.chance import chance
from samefold.analysis.questions import subgroups
from samefold.analysis.questions.subgroups import levels_of
from samefold.analysis.scorer import Scorer
from samefold.core.settings import (
    Block,
    Group,
    Protocol,
    Selection,
    Statistics,
    Target,
    Validation,
    Variant,
)
from samefold.folds.checks import identical_protocols
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.folds.variants import varied
from samefold.report.publishing import answer, voice_of
from samefold.targets.classification import Classes
from samefold.targets.metrics.panel import METRICS
from samefold.targets.task import define_task
from samefold.workflow.config.study import load_study

pytestmark = pytest.mark.xdist_group("questions")

GROUPED = Protocol(name="p", kind="grouped", folds=4)


def study_of(seed=0, groups=24):
    rng = np.random.default_rng(seed)
    group = np.arange(groups).repeat(rng.integers(2, 30, groups))
    columns = {name: rng.random(len(group)) for name in "abc"}
    columns |= {"kind": rng.choice(["u", "v"], len(group)), "y": rng.choice(list("RS"), len(group))}
    columns["a"] = np.where(columns["a"] < 0.2, np.nan, columns["a"])
    table = table_of(columns | {"g": group})
    return table, define_task(
        table, Target(name="t", column="y"), Selection(group=Group(column="g"))
    )


def variant_of(table, task, **changes):
    whole = make_splits(table, task, GROUPED, Validation(), 0)
    variant = Variant(protocol="p", name="v", **changes)
    return whole, varied(whole, variant, table, task, GROUPED, Validation(), 0)


@pytest.mark.parametrize("kind", ["random", "grouped"])
def test_repeats_begin_with_the_plain_folds_and_then_divide_the_rows_anew(kind):
    table, task = study_of()
    plain = make_splits(table, task, replace(GROUPED, kind=kind), Validation(), 0)
    folds = make_splits(table, task, replace(GROUPED, kind=kind, repeats=3), Validation(), 0).folds
    assert [(fold.number, fold.repeat) for fold in folds] == [(n, n // 4) for n in range(12)]
    assert [f.test.tolist() for f in folds[:4]] == [f.test.tolist() for f in plain.folds]
    parts = np.full((3, len(table)), -1)
    for fold in folds:
        parts[fold.repeat, fold.test] = fold.number
        assert 0.15 < len(fold.test) / len(table) < 0.35
    assert (parts >= 0).all()
    assert all(adjusted_rand_score(a, b) < 0.4 for a, b in combinations(parts, 2))


def test_repeats_that_cannot_differ_are_refused_and_identical_protocols_are_noted():
    with pytest.raises(SamefoldError, match=r"p\.repeats: the 4 groups of t gave only 1 "):
        make_splits(*study_of(groups=4), replace(GROUPED, repeats=2), Validation(), 0)
    protocols = [GROUPED, replace(GROUPED, name="again"), replace(GROUPED, name="other", folds=3)]
    (found,) = identical_protocols(
        [make_splits(*study_of(), p, Validation(), 0) for p in protocols]
    )
    assert "p and again have identical folds" in found.message
    assert "repeats" in found.message


@pytest.mark.parametrize("seed", range(3))
def test_subsets_are_nested_whole_groups_of_the_training_rows_and_test_the_same_rows(seed):
    table, task = study_of(seed)
    made = [variant_of(table, task, share=share) for share in (0.01, 0.25, 0.5, 0.75)]
    for whole, *subsets in zip(
        made[0][0].folds, *(subset.folds for _, subset in made), strict=True
    ):
        for smaller, larger in pairwise([*subsets, whole]):
            assert set(smaller.train) < set(larger.train)
            assert smaller.test.tolist() == whole.test.tolist()
            assert set(smaller.train) == {*smaller.inner[0].train, *smaller.inner[0].validation}
            assert set(smaller.train) == {
                *np.flatnonzero(np.isin(task.groups, task.groups[smaller.train]))
            }
        sizes = [len(set(task.groups[fold.train])) for fold in (subsets[2], whole)]
        assert sizes[0] == np.ceil(sizes[1] / 2)


def test_an_ablated_column_reaches_the_model_in_no_way():
    table, task = study_of()
    rules = [Block(columns="a", impute={"median_by": "kind"})]
    _, splits = variant_of(table, task, only=[{"from": "a", "to": "g"}], without=["kind", "c"])
    data, (*_, fitted) = preprocess_fold(table, task, splits, 0, rules)
    assert fitted.source_columns == ["a", "b"]
    changed = replace(table, values=table.values.assign(kind="u", c=0.0))
    np.testing.assert_array_equal(
        preprocess_fold(changed, task, splits, 0, rules)[0].whole.X, data.whole.X
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"without": "g"}, "has every feature"),
        ({"only": "y"}, "has no feature"),
        ({"only": "d"}, "no column 'd'"),
    ],
)
def test_a_set_must_keep_some_features_and_lose_some(columns, message):
    with pytest.raises(SamefoldError, match=rf"ablations\.sets\.v.*{message}"):
        variant_of(*study_of(), **columns)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"ablations": {"sets": {"a": {}}}}, r"ablations\.sets\.a: name its columns"),
        (
            {"learning_curve": {"models": ["svm"]}},
            r"learning_curve\.models: the study has no 'svm'",
        ),
        (
            {"protocols": {"p": {"kind": "leave_one_out", "column": "c", "repeats": 2}}},
            r"p\.repeats",
        ),
    ],
)
def test_a_question_that_cannot_be_asked_names_its_key(keys, message):
    base = {
        "name": "s",
        "data": {"path": "x"},
        "targets": {"t": {"column": "y"}},
        "models": ["knn"],
    }
    with pytest.raises(SamefoldError, match=message):
        load_study(base | keys)


def beats_chance(rng, signal, seen):
    """Labels and predictions both follow the group; if it was `seen`, in the same way."""
    group = np.arange(30).repeat(rng.integers(2, 20, 30))
    bias = 2 * rng.normal(size=(2, 30))[:, group]
    y = bias[0] + rng.normal(size=len(group)) > 0
    called = bias[0 if seen else 1] + rng.normal(size=len(group)) + signal * (2 * y - 1) > 0
    rows = pd.DataFrame({"group": group, "p_False": 1.0 - called, "p_True": 1.0 * called})
    rows = rows.assign(protocol="p", model="m", fold=0, repeat=0, row=rows.index, seen=seen)
    rows = rows.assign(y_true=y.astype(str), y_pred=called.astype(str))
    kind = Classes(name="t", classes=["False", "True"], ordinal=False, positive=1)
    scorer = Scorer(kind, METRICS["macro_f1"], Statistics(), 0)
    return chance(rows, scorer, [])["verdict"].item() == "better than chance"


@pytest.mark.parametrize("seen", [False, True])
def test_clustered_labels_and_predictions_are_not_taken_for_a_signal(seen):
    rng = np.random.default_rng(0)
    assert np.mean([beats_chance(rng, 0, seen) for _ in range(80)]) <= 0.05
    assert np.mean([beats_chance(rng, 2, seen) for _ in range(10)]) >= (0.5 if seen else 0.9)


def test_levels_merge_spellings_keep_blanks_and_cut_a_measurement_at_its_quartiles():
    table = table_of({"sex": ["F", "f", "F", "M", None] * 12, "age": range(21, 81)})
    levels = levels_of(table, ["sex", "age", "absent"])
    assert levels["sex"].value_counts().to_dict() == {"F": 36, "M": 12, "(blank)": 12}
    assert levels["age"][::15].tolist() == ["21 to 35", "36 to 50", "51 to 65", "66 to 80"]
    assert set(levels["absent"]) == {"(blank)"}


def test_a_subgroup_is_tested_on_recall_whatever_its_share_of_the_classes():
    """Four in five of each class are named rightly, but for the positives of `missed`."""
    row = np.arange(1200)
    level = np.array(["rare", "common", "missed"])[row // 400]
    y = row // 5 % 10 < np.array([1, 5, 5])[row // 400]
    kind = Classes(name="t", classes=["False", "True"], ordinal=False, positive=1)

    def table(right):
        called = y == right
        rows = pd.DataFrame({"row": row, "group": row // 10, "p_False": 1.0 - called})
        rows = rows.assign(protocol="p", model="m", fold=0, repeat=0, p_True=1.0 * called)
        rows = rows.assign(y_true=y.astype(str), y_pred=called.astype(str))
        levels = {"p": pd.DataFrame({"site": pd.Categorical(level)})}
        scorer = Scorer(kind, METRICS["macro_f1"], Statistics(), 0)
        return subgroups.table(rows, scorer, levels).set_index("level")

    alike = table(row % 5 > 0)
    assert alike["ci_high"]["rare"] < alike["ci_low"]["common"]
    assert not subgroups.differs(alike).any()
    found = table(row % 5 > np.where(y & (level == "missed"), 2, 0))
    assert found.loc["missed", ["class", "rate", "rate_of_others"]].tolist() == ["True", 0.4, 0.8]
    assert subgroups.differs(found)["missed"]
    assert (subgroups.differs(found) == (found["p_adjusted"] < 0.05)).all()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    keys = questions() | {"subgroups": ["g"], "models": ["knn", "random_forest", "svm"]}
    return made_up_results(tmp_path_factory.mktemp("results"), 0, list("abc"), **keys)


def f1(rows):
    each = (repeat for _, repeat in rows.groupby("repeat"))
    return np.mean(
        [
            f1_score(r["y_true"], r["y_pred"], labels=r["y_true"].unique(), average="macro")
            for r in each
        ]
    )


def test_each_table_holds_the_scores_of_its_own_predictions(results):
    def of_forest(name, protocol="grouped"):
        return results.table(name).query("protocol == @protocol and model == 'random_forest'")

    rows = of_forest("predictions_t")
    assert of_forest("repeats")["value"].tolist() == pytest.approx(
        [f1(r) for _, r in rows.groupby("repeat")]
    )
    fewer = of_forest("ablations").set_index("set").loc["fewer"]
    assert fewer["value"] == pytest.approx(f1(of_forest("variant_predictions_t", "grouped@fewer")))
    assert fewer["difference"] == pytest.approx(fewer["value"] - f1(rows))
    curve = of_forest("learning_curve")
    assert curve["groups"].tolist() == pytest.approx([4, 8, 12, 15], abs=0.5)
    assert curve["rows"].tolist() == (8 * curve["groups"]).tolist()
    half = of_forest("variant_predictions_t", "grouped@share=0.5")
    assert curve["value"].iloc[[1, 3]].tolist() == pytest.approx([f1(half), f1(rows)])
    levels = of_forest("subgroups").set_index("level")
    assert (len(levels), set(levels["rows"]), levels["small"].all()) == (30, {8}, True)
    assert levels["value"]["0"] == pytest.approx(f1(rows[rows["row"] < 8]))


def test_the_plain_answer_follows_the_tables(results):
    text = str(answer(voice_of(results), "t"))
    for words in (
        "3 of 3 models beat chance",
        "Only the support vector machine could be best",
        "With groups spanning folds",
    ):
        assert words in text
    curve = said(results, "phrases", "answer_to", "learning_curve")
    half, whole = results.leading("learning_curve", "t").iloc[[1, 3]].itertuples()
    assert "From 8 to 15 training groups" in curve
    assert half.difference_high < 0
    (gain,) = re.findall(r"A gain was shown \(change in macro F1 ([\d.]+),", curve)
    assert gain == f"{whole.value - half.value:.{len(gain) - 2}f}"
