from dataclasses import fields, replace
from itertools import product
from typing import get_args, get_type_hints

import numpy as np
import pytest
from hypothesis import assume, given, strategies as st
from sklearn.model_selection import StratifiedKFold, train_test_split

from builders import table_of, task_of
from samefold import SamefoldError
from samefold.core.settings import Protocol, Validation
from samefold.data.simulate import simulate_scaffolds
from samefold.folds.allocation import held_out_sets
from samefold.folds.checks import check_splits
from samefold.folds.inner import inner_splits
from samefold.folds.protocols import PROTOCOL_KINDS, make_splits, protocol_kind
from samefold.folds.splits import Inner


def split(columns, given=None, inner_folds=1, seed=0, **protocol):
    table = table_of({"x": range(len(columns["y"])), **columns})
    task = task_of(table, "g" if "g" in columns else None)
    assignments = table_of(given, "folds.csv") if given else None
    protocol, validation = Protocol(name="p", **protocol), Validation(inner_folds=inner_folds)
    return make_splits(table, task, protocol, validation, seed, assignments), task


def scaffolds(seed=0):
    table = simulate_scaffolds(300, 30, seed)
    return {"y": table["Printability"], "g": table["Study"], "site": table["Tissue"]}


@given(st.integers(0, 999), st.integers(2, 5), st.integers(1, 3), st.booleans())
def test_grouped_folds_test_each_row_once_and_keep_groups_apart(seed, folds, inner_folds, holdout):
    columns = scaffolds(seed)
    size = {"test_fraction": 0.25} if holdout else {"folds": folds}
    splits, _ = split(columns, kind="grouped", inner_folds=inner_folds, seed=seed, **size)
    if not holdout:
        assert sorted(np.concatenate([fold.test for fold in splits.folds])) == list(range(300))
    for fold in splits.folds:
        assert len(fold.inner) == inner_folds
        for inner in fold.inner:
            roles = [inner.train, inner.validation, fold.test]
            assert sorted(np.concatenate(roles)) == list(range(300))
            assert sum(columns["g"][rows].nunique() for rows in roles) == 30
            assert columns["y"][inner.train].nunique() == 4


def test_fewer_inner_folds_fit_the_groups_and_never_train_on_one_class():
    y, groups = np.array([1, 1, 0, 0, 0, 0, 0, 0]), np.arange(8) // 2
    task = task_of(table_of({"x": range(8), "y": y}))
    assert inner_splits(np.arange(8), task, groups, Validation(inner_folds=5), 0) is None
    fewer = Validation(inner_folds=5, fewer_inner_folds=True)
    held = [
        inner.validation.tolist() for inner in inner_splits(np.arange(8), task, groups, fewer, 0)
    ]
    assert sorted(held) == [[2, 3], [4, 5], [6, 7]]


def faults(y, held_sets):
    classes = set(y)
    return (
        sum(held.all() or not held.any() for held in held_sets),
        sum(len(classes - set(y[~held])) for held in held_sets),
        sum(len(classes - set(y[held])) for held in held_sets),
    )


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 5)), min_size=4, max_size=16),
    st.sampled_from([2, 3, None]),
    st.integers(0, 99),
)
def test_a_repaired_split_lacks_no_more_classes_than_the_best_possible(rows, folds, seed):
    y, groups = np.array(rows).T
    groups = np.unique(groups, return_inverse=True)[1]
    assume(groups.max() + 1 >= (folds or 2))
    ours = held_out_sets(y, groups, folds=folds, fraction=None if folds else 0.2, seed=seed)
    held = range(folds) if folds else [1]
    every = (np.array(p)[groups] for p in product(range(folds or 2), repeat=groups.max() + 1))
    assert faults(y, ours) == min(faults(y, [part == h for h in held]) for part in every)


def test_the_split_that_scikit_learn_leaves_without_a_class_is_repaired():
    y, groups = np.array([1, 1, 0, 0, 2, 2]), np.array(list("abbccd"))
    assert faults(y, held_out_sets(y, groups, folds=2, fraction=None, seed=3)) == (0, 0, 0)


def test_random_splits_are_scikit_learns_own():
    y = scaffolds()["y"]
    splits, _ = split({"y": y}, kind="random", seed=42)
    expected = StratifiedKFold(5, shuffle=True, random_state=42).split(y, y)
    assert [fold.test.tolist() for fold in splits.folds] == [test.tolist() for _, test in expected]

    other = np.arange(300) % 2
    splits, _ = split({"y": other, "p": y}, kind="random", test_fraction=0.2, stratify="p", seed=42)
    _, test = train_test_split(range(300), test_size=0.2, stratify=y, random_state=42)
    assert splits.folds[0].test.tolist() == sorted(test)


def test_a_class_in_one_group_is_reported_with_the_groups_per_class():
    columns = {"y": ["a", "b"] * 8 + ["rare"] * 2, "g": [*(np.arange(16) // 2), 9, 9]}
    splits, _ = split(columns, kind="grouped", folds=3)
    (finding,) = splits.findings
    assert "class 'rare' is missing from" in finding.message
    assert "training of fold" in finding.message
    assert "Groups per class: a: 8, b: 8, rare: 1" in finding.message


def test_leave_one_out_removes_studies_that_span_the_held_out_value():
    columns = scaffolds()
    columns["site"] = columns["site"].mask(np.arange(300) % 40 == 0, "nerve")
    columns["y"] = columns["y"].astype(object).mask(np.arange(300) == 40, "")  # unused, but touches
    splits, task = split(columns, kind="leave_one_out", column="site")
    assert [fold.held_out for fold in splits.folds] == sorted(set(columns["site"]))
    for fold in splits.folds:
        at_site = columns["site"] == fold.held_out
        assert set(fold.test) == set(np.flatnonzero(at_site)) & set(task.rows)
        touching = columns["g"].isin(columns["g"][at_site])
        assert set(fold.train) == set(np.flatnonzero(~touching)) & set(task.rows)
        (inner,) = fold.inner
        assert sorted([*inner.train, *inner.validation]) == list(fold.train)
        assert not set(columns["g"][inner.train]) & set(columns["g"][inner.validation])
        assert set(columns["site"][inner.validation]) - set(columns["site"][inner.train])


def test_leave_one_out_reports_the_values_it_skips_and_a_finer_validation():
    columns = {
        "y": [0, 1] * 11,
        "g": np.arange(22) // 2,
        "site": ["A"] * 10 + ["B"] * 10 + ["C", ""],
    }
    splits, _ = split(columns, kind="leave_one_out", column="site", min_test_rows=5)
    assert [fold.held_out for fold in splits.folds] == ["A", "B"]
    assert "C (1 rows), blank (1 rows)" in splits.findings[0].message

    columns = {key: list(values)[:20] for key, values in columns.items()}
    splits, _ = split(columns, kind="leave_one_out", column="site")
    assert "validated on groups of 'g'" in splits.findings[0].message


def test_given_folds_keep_their_numbers_and_join_by_row():
    given = {"row": range(11, -1, -1), "t_fold": [1] * 4 + [5] * 4 + [-1] * 4}
    splits, _ = split({"y": [0, 1] * 6}, given, kind="given", column="{target}_fold")
    assert {f.number: f.test.tolist() for f in splits.folds} == {1: [8, 9, 10, 11], 5: [4, 5, 6, 7]}

    splits, _ = split(
        {"y": [0, 1] * 6}, {"f": ["Train"] * 8 + ["test"] * 4}, kind="given", column="f"
    )
    assert {f.number: f.test.tolist() for f in splits.folds} == {0: [8, 9, 10, 11]}


EIGHT = {"y": [0, 1] * 4}
GIVEN = {"kind": "given", "column": "f"}


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (EIGHT | {"g": list("aabbccdd")}, {"kind": "grouped"}, "4 groups in 'g', too few for 5"),
        (
            EIGHT | {"g": list("aaaabbbb")},
            {"kind": "grouped", "folds": 2},
            "too few groups in training",
        ),
        (
            EIGHT | {"g": list("abababab")},
            {"kind": "grouped", "folds": 2},
            "only class .* 0: 1, 1: 1",
        ),
        (
            EIGHT | {"g": [*"aabbccd", ""]},
            {"kind": "grouped"},
            "blank on line 9 of data.csv.*blank: drop",
        ),
        (
            EIGHT | {"s": list("aabbccdd")},
            {"kind": "leave_one_out", "column": "s", "inner_folds": 5},
            "too few values of 's'.*Lower tuning.inner_folds.$",
        ),
        (EIGHT, GIVEN | {"given": {"f": [0, 1]}}, "folds.csv has 2 rows and data.csv has 8"),
        (EIGHT, GIVEN | {"given": {"row": [0, 0], "f": [0, 1]}}, "each row once.*line 3"),
        (EIGHT, GIVEN | {"given": {"row": [0, 1], "f": [0, 1]}}, "no fold for rows 2, 3"),
        (
            EIGHT | {"g": list("aabbbbcc")},
            GIVEN | {"given": {"f": [0, 0, 0, 0, 1, 1, 1, 1]}, "grouped": True},
            "groups 'b' of 'g' in both",
        ),
    ],
)
def test_an_impossible_split_says_why(columns, options, message):
    with pytest.raises(SamefoldError, match=f"protocols.p.*{message}"):
        split(columns, **options)


def test_the_checks_catch_a_leak_in_an_inner_split():
    splits, task = split(scaffolds(), kind="grouped")
    rows = splits.folds[0].train
    by_rows = replace(splits.folds[0], inner=[Inner(rows[::2], rows[1::2])])
    with pytest.raises(SamefoldError, match="in both training and validation"):
        check_splits(replace(splits, folds=[by_rows]), task)


def test_every_kind_and_key_of_a_protocol_belongs_to_a_class():
    assert set(PROTOCOL_KINDS) == set(get_args(get_type_hints(Protocol)["kind"]))
    taken = {key for kind in PROTOCOL_KINDS.values() for key in kind.needs + kind.takes}
    assert taken == {key.name for key in fields(Protocol)} - {"name", "kind"}


@pytest.mark.parametrize(
    "protocol",
    [
        {"kind": "random", "folds": 3, "repeats": 2},
        {"kind": "grouped", "test_fraction": 0.3, "repeats": 2},
        {"kind": "leave_one_out", "column": "site"},
        {"kind": "temporal", "column": "x", "folds": 3},
        {"kind": "temporal", "column": "x", "test_from": 200},
        {"kind": "given", "column": "fold"},
        {"kind": "external"},
    ],
)
def test_what_a_kind_says_before_the_data_are_read_holds_for_its_splits(protocol):
    columns = scaffolds()
    file = {"x": range(300), "y": columns["y"], "site": "new", "fold": np.arange(300) % 3}
    splits, _ = split(columns, file, **protocol)
    kind = protocol_kind(Protocol(name="p", **protocol))
    assert kind.known_folds is None or [*kind.known_folds] == [f.number for f in splits.folds]
    assert kind.is_external == (splits.external is not None)
    assert kind.holds_column_out == (splits.split_by is not None)
    assert kind.column_is_group == (splits.sites is not None)
    assert kind.in_time_order == all(f.train.max() < f.test.min() for f in splits.folds)
