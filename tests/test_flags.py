"""What `predict` says of a row, and that nothing about a row depends on the others."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from builders import table_of, task_of
from final_models import final_models, small
from samefold.core.settings import Block
from samefold.models.registry import builtin_models
from samefold.workflow.using.flags import check_columns, flag_columns

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "dose": np.arange(60) % 11,
        "age": np.where(np.arange(60) % 6, RNG.integers(20, 60, 60), np.nan),
        "ink": RNG.choice(["a", "b", "c"], 60),
        "lab": RNG.choice(["x", "y", None], 60),
    }
)
ROWS["y"] = 10 + 2 * ROWS["dose"] + RNG.normal(0, 0.1, 60)
NEW = pd.DataFrame(
    [
        [3, 30, "a", "x"],
        [3, None, "a", None],
        [None, 30, None, "x"],
        [None, None, None, None],
        [14, 30, "a", "x"],
        [-1e6, 30, "a", "x"],
    ],
    columns=["dose", "age", "ink", "lab"],
)


def flags(model, rows):
    return pd.DataFrame(flag_columns(model, None, rows)).drop(columns="unfamiliarity")


def ridge(rows=ROWS, preprocess=(), **target):
    task = task_of(table := table_of(rows), kind="regression", **target)
    (model,) = final_models(
        table, task, {"logistic_regression": {}}, preprocess=preprocess
    ).values()
    return model


def test_what_was_filled_in_or_clipped_is_named_and_flagged_where_it_matters(caplog):
    found = flags(ridge(bounds=[None, 35]), NEW)
    assert found["filled"].tolist() == ["", "age; lab", "dose; ink", "dose; age; ink; lab", "", ""]
    assert found["clipped"].tolist() == ["", "", "", "", "t", "dose"]
    assert found["outside"].tolist() == ["", "", "", "", "", "dose"]
    assert found["flagged"].tolist() == [False, False, True, True, True, True]
    assert found["flag_reason"][2:].tolist() == [
        "filled in, though never blank in training: 'dose', 'ink'",
        "every feature is blank, and was filled in",
        "the prediction was clipped",
        "'dose' is -1000000, far outside the 0 to 10 seen in training; clipped: 'dose'",
    ]
    assert not caplog.records


def test_a_column_that_is_blank_in_all_new_rows_gets_a_warning(caplog):
    check_columns(ridge(), replace(table_of(NEW.assign(age=np.nan)), source="new.csv"), {})
    assert "no row of new.csv has a value for 'age'." in caplog.text


def test_a_row_without_any_value_is_flagged_though_each_gap_is_ordinary():
    assert flags(ridge(ROWS[["age", "lab", "y"]]), NEW[:2])["flagged"].tolist() == [False, True]


@pytest.mark.parametrize("rule", [{"clip": True}, {"scale": "quantile", "clip": False}])
def test_a_value_just_outside_the_range_is_named_if_a_rule_clips_it(rule):
    model = ridge(preprocess=[Block(columns="dose", **rule)])
    assert flags(model, NEW[:2].assign(dose=[10, 10.5]))["clipped"].tolist() == ["", "dose"]


@pytest.mark.parametrize("name", [name for name in builtin_models() if "Maldi" not in name])
def test_a_row_does_not_depend_on_the_others_or_on_the_order_of_columns(name, request):
    table = table_of(ROWS.assign(y=ROWS["y"] > 20) if name == "TabICL" else ROWS)
    task = task_of(table, kind="classification" if name == "TabICL" else "regression")
    search = small(name, task)
    if name == "TabICL":
        search["weights"] = str(request.getfixturevalue("tabicl_weights"))
    (model,) = final_models(table, task, {name: search}).values()
    rows = pd.concat([NEW, ROWS[list(NEW)][:10]], ignore_index=True)
    outputs, said = model.outputs(rows), flags(model, rows)

    @settings(max_examples=4)
    @given(st.lists(st.sampled_from(range(len(rows))), min_size=1), st.permutations(list(rows)))
    def check(chosen, columns):
        some = rows.loc[chosen, columns]
        np.testing.assert_allclose(model.outputs(some), outputs[chosen], rtol=1e-4, atol=1e-5)
        assert flags(model, some).to_numpy().tolist() == said.loc[chosen].to_numpy().tolist()

    check()
    alone = np.vstack([model.outputs(rows[row : row + 1]) for row in range(len(NEW))])
    np.testing.assert_allclose(alone, outputs[: len(NEW)], rtol=1e-4, atol=1e-5)
