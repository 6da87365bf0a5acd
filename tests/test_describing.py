"""Table 1 and the flow of rows, against pandas."""

import numpy as np
import pandas as pd
import pytest

from builders import table_of, task_of
from samefold.analysis.characteristics import MOST_COLUMNS, characteristics
from samefold.analysis.flow import REASONS, flow
from samefold.core.findings import LEAVES_ROWS_OUT
from samefold.core.settings import Block, Group, Protocol, Selection, Target, Validation
from samefold.data.tables.keep import with_kept_rows
from samefold.folds.protocols import make_splits
from samefold.report.table_1 import printed_lines
from samefold.targets.task import define_task

KEEP = {"year": {"min": 2016}}
PROTOCOLS = {
    "k-fold": {"kind": "grouped", "folds": 3, "repeats": 2},
    "holdout": {"kind": "random", "test_fraction": 0.3},
    "temporal": {"kind": "temporal", "column": "year", "folds": 2, "grouped": True},
    "external": {"kind": "external", "path": "other.csv"},
}


def sheet(seed, n=300):
    """With every reason to leave a row out, and rows that have several."""
    rng = np.random.default_rng(seed)
    patient = rng.integers(150, size=n)
    rows = pd.DataFrame(
        {
            "age": np.where(rng.random(n) < 0.1, np.nan, rng.normal(50, 9, n).round(1)),
            "dose": rng.choice([0, 0, 0, 0, 1.5, 4, 9], n),
            "smoker": rng.choice([0, 1, np.nan], n),
            "ward": rng.choice([*"aaaaaabbbbbccccdddeefgh", None], n),
            "year": 2015 + patient // 30 + (rng.random(n) < 0.1),
            "patient": np.where(rng.random(n) < 0.05, None, [f"p{seed}-{p}" for p in patient]),
            "y": rng.choice(["R", "S", "S", "-x", None], n, p=[0.3, 0.3, 0.25, 0.1, 0.05]),
        }
    )
    return pd.concat([rows, rows[:20]], ignore_index=True)


def left_after_each(rows, is_study=True):
    steps = [rows, rows := rows[rows["year"] >= 2016], rows := rows[rows["y"] != "-x"]]
    steps.append(rows := rows.dropna(subset="y"))
    if is_study:
        steps.append(rows := rows.dropna(subset="patient"))
        steps.append(rows[~rows.drop(columns="patient").duplicated()])
    return steps


@pytest.fixture(scope="module", params=PROTOCOLS)
def study(request):
    table, other = (with_kept_rows(table_of(sheet(s), f"{s}.csv"), KEEP) for s in (0, 1))
    selection = Selection(group=Group(column="patient", blank="drop"), drop_duplicates=True)
    task = define_task(table, Target(name="t", column="y", drop_classes=["-x"]), selection)
    protocol, external = Protocol(name="p", **PROTOCOLS[request.param]), request.param == "external"
    splits = make_splits(table, task, protocol, Validation(), 0, other if external else None)
    return table, task, [splits], [other if external else table]


def test_the_flow_adds_up_and_counts_each_row_under_its_first_reason(study):
    steps, splits, expected = flow(*study), study[2][0], left_after_each(sheet(0))
    study, roles = steps[steps["protocol"].isna()], steps[steps["protocol"] == "p"]
    sizes = np.array([*map(len, expected)])
    assert study["step"].tolist() == ["read", *["left_out"] * 5, "used"]
    assert study["rows"].tolist() == [sizes[0], *-np.diff(sizes), sizes[-1]]
    assert study["reason"].tolist()[3:5] == ["no value of y", "no value of patient"]
    assert study["groups"].iloc[-1] == expected[-1]["patient"].nunique()
    assert roles.loc[roles["source"] == "0.csv", "rows"].sum() == sizes[-1]
    tested = {row for fold in splits.folds for row in fold.test}
    assert roles.set_index("step")["rows"]["tested"] == len(tested)
    if splits.external:
        sizes = np.array([*map(len, left_after_each(sheet(1), is_study=False))])
        theirs = roles.loc[roles["source"] == "1.csv", "rows"]
        assert theirs.tolist() == [sizes[0], *-np.diff(sizes), sizes[-1]]


def test_every_finding_that_leaves_rows_out_has_its_words():
    never_read = {"reading.repeated_header", "reading.footer", "missing.external_left_out"}
    assert LEAVES_ROWS_OUT - never_read <= set(REASONS)


def test_table_1_is_what_pandas_gives_for_each_class_and_split(study):
    used, (splits,) = left_after_each(sheet(0))[-1], study[2]
    tested = left_after_each(sheet(1), is_study=False)[-1] if splits.external else used
    tests = [tested.loc[fold.test] for fold in splits.folds if fold.repeat == 0]
    only = used.loc[splits.folds[0].train] if len(tests) == 1 else used[:0]
    if splits.split_by:
        trained = np.union1d(*(fold.train for fold in splits.folds))
        only = used.loc[np.setdiff1d(trained, pd.concat(tests).index)]
    expected = [used, *(part for _, part in used.groupby("y")), *[only] * bool(len(only)), *tests]
    subsets = characteristics(*study, [], []).groupby("subset", sort=False)
    for (_, ours), rows in zip(subsets, expected, strict=True):
        assert ours[["rows", "groups"]].iloc[0].tolist() == [len(rows), rows["patient"].nunique()]
        found = dict(iter(ours.groupby("column")))
        assert {c: part["missing"].iloc[0] for c, part in found.items()} == {
            c: rows[c].isna().sum() for c in found
        }
        for name, values in (("age", rows["age"]), ("dose", rows.query("dose != 0")["dose"])):
            assert found[name][["count", "q1", "median", "q3"]].iloc[0].tolist() == pytest.approx(
                values.describe()[["count", "25%", "50%", "75%"]].tolist()
            )
        assert found["smoker"]["count"].tolist() == [rows["smoker"].sum()]
        wards = [(rows["ward"] == level).sum() for level in found["ward"]["level"].dropna()]
        assert found["ward"]["count"].tolist() == [*wards, rows["ward"].count() - sum(wards)]


def test_a_number_is_described_by_its_ranges_and_a_wide_table_by_its_fullest_columns():
    rng = np.random.default_rng(0)
    columns = {f"x{n}": rng.random(40) * (rng.random(40) < 0.2 + (n >= 5)) for n in range(305)}
    table = table_of(columns | {"y": (y := np.arange(40.0))})
    task = task_of(table, kind="regression")
    splits = make_splits(table, task, Protocol(name="p", **PROTOCOLS["holdout"]), Validation(), 0)
    ours = characteristics(table, task, [splits], [table], [], [])
    assert set(ours["column"]) == {"y", *list(columns)[-MOST_COLUMNS:]}
    assert ours.groupby("subset", sort=False)["rows"].first().to_dict() == (
        {"": 40, "< 20": 20, "≥ 20": 20, "Training": 28, "Test": 12}
    )
    assert ours.query("column == 'y'")["median"].iloc[-1] == np.median(y[splits.folds[0].test])


def test_printed_cells_have_shares_of_the_known_values_and_a_line_for_gaps():
    columns = {
        "y": list("ababab"),
        "sex": ["f", "F", "f", "m", None, "m"],
        "cells": [0, 0, 0, 0, 2e6, 4e6],
        "born": ["1990-01-02"] * 2 + ["1991-05-06"] * 4,
        "year": [2016, 2016, 2017, 2018, 2018, -0.5],
    }
    table = table_of(columns)
    lines = printed_lines(characteristics(table, task_of(table), [], [], [], []))
    assert [[cell.strip() for cell in line[:2]] for line in lines] == [
        ["Rows", "6"],
        *(["sex", ""], ["f", "3 (60%)"], ["m", "2 (40%)"], ["Missing", "1 (17%)"]),
        *(["cells: not 0", "2 (33%)"], ["Where not 0", "3×10⁶ (2.5×10⁶ to 3.5×10⁶)"]),
        *(["born", ""], ["1990", "2 (33%)"], ["1991", "4 (67%)"]),
        ["year", "2016 (2016 to 2018)"],
    ]


def test_table_1_shows_a_small_spread_codes_as_categories_and_percentages_as_typed():
    columns = {
        "y": list("ababa"),
        "mass": [1200.0412, 1200.0431, 1200.0457, 1200.0479, 1200.0502],
        "clinic": [7, 7, 12, 30, 7],
        "yield": ["8%", "21%", "57%", "64%", "90%"],
        "purity": ["99.91%", "99.93%", "99.94%", "99.97%", "99.99%"],
    }
    table, rules = table_of(columns), [Block(columns="clinic", encode="one_hot")]
    lines = printed_lines(characteristics(table, task_of(table), [], [], [], [], rules))
    assert [[cell.strip() for cell in line[:2]] for line in lines][1:] == [
        ["mass", "1200.0457 (1200.0431 to 1200.0479)"],
        *(["clinic", ""], ["7", "3 (60%)"], ["12", "1 (20%)"], ["30", "1 (20%)"]),
        ["yield", "57% (21% to 64%)"],
        ["purity", "99.94% (99.93% to 99.97%)"],
    ]


def test_the_smallest_of_many_classes_share_a_column():
    y = np.arange(25).repeat(np.arange(25) + 3)
    table = table_of({"x": np.arange(len(y)), "y": y})
    sizes = characteristics(table, task_of(table), [], [], [], []).set_index("subset")["rows"]
    assert sizes.index.tolist() == ["", *map(str, range(6, 25)), "(6 others)"]
    assert sizes.iloc[1:].sum() == sizes.iloc[0] == len(y)
