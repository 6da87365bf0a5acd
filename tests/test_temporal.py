import numpy as np
import pandas as pd
import pytest

from builders import table_of, task_of
from samefold import SamefoldError
from samefold.core.settings import Protocol, Validation
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import final_splits, make_splits

MONTHS = pd.date_range("2016-01-01", periods=36, freq="MS").repeat(4) + pd.Timedelta(days=14)


def made(times, groups=None, inner_folds=1, make=make_splits, **protocol):
    rows = np.arange(len(times))
    columns = {"when": times, "x": rows % 7, "y": rows % 2}
    table = table_of(columns if groups is None else columns | {"patient": groups})
    task = task_of(table, None if groups is None else "patient")
    settings = Protocol(
        name="p", kind="temporal", column="when", grouped=groups is not None, **protocol
    )
    return table, task, make(table, task, settings, Validation(inner_folds=inner_folds), 0)


@pytest.mark.parametrize("seed", range(12))
def test_every_split_trains_on_the_past_and_keeps_groups_apart(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(0, 120, 300)
    times = rng.integers(0, 60, 120)[groups] + rng.integers(0, 4, 300)
    how = [{"folds": 3}, {"test_from": 40}, {"test_fraction": 0.25}][seed % 3]
    options = {"inner_folds": 1 + seed % 4, **how}
    folds = made(times, groups, **options)[2].folds
    final = made(times, groups, make=final_splits, **options)[2].folds[0]
    pairs = [(fold.train, fold.test) for fold in folds]
    pairs += [(inner.train, inner.validation) for fold in [*folds, final] for inner in fold.inner]
    for past, future in pairs:
        assert times[past].max() < times[future].min()
        assert not set(groups[past]) & set(groups[future])
    for fold in folds:  # and no row leaves training without that reason
        earlier = (times < times[fold.test].min()) & ~np.isin(groups, groups[fold.test])
        assert fold.train.tolist() == np.flatnonzero(earlier).tolist()
        assert all({*inner.train, *inner.validation} <= {*fold.train} for inner in fold.inner)
    tested = np.concatenate([fold.test for fold in folds])
    assert sorted(tested) == np.flatnonzero(times >= times[tested].min()).tolist()
    assert (len(folds), len(final.inner)) == (how.get("folds", 1), options["inner_folds"])
    if "test_from" not in how:
        assert [len(fold.test) for fold in folds] == pytest.approx([75] * len(folds), abs=15)


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d %b %Y", "%Y%m%d", "%Y-%m", "%B %Y", "%Y", "%m/%Y"],
)
def test_times_are_ordered_as_people_spell_them(spelling):
    (fold,) = made(MONTHS.strftime(spelling), test_from=2018)[2].folds
    assert fold.test.tolist() == list(range(96, 144))
    assert fold.inner[0].validation.max() == 95


@pytest.mark.parametrize("first", ["2018-04-01", "2018-04", "1 April 2018", "Q2 2018", 20180401])
def test_the_first_test_date_may_be_spelled_in_many_ways(first):
    assert made(MONTHS, test_from=first)[2].folds[0].test.min() == 108


@pytest.mark.parametrize(
    ("times", "protocol", "message"),
    [
        (["01/02/2018", "03/04/2018"] * 9, {"folds": 2}, "(?s)day or the month first.*day_first"),
        (MONTHS, {"test_from": "01/02/2018"}, "day or the month first.*2018-03-31"),
        (["spring", "autumn"] * 9, {"folds": 2}, "must hold numbers or dates.*'spring'"),
        (MONTHS.year, {"test_from": 2019}, "both before 2019 .* covers 2016 to 2018"),
        (MONTHS.year, {"test_from": "2018-06-01"}, "holds numbers"),
        (MONTHS.year, {"folds": 3}, "need 4 different times, but 'when' has 3"),
        (MONTHS.year, {"folds": 2, "groups": np.arange(144) % 9}, "grouped: false"),
    ],
)
def test_what_cannot_be_put_in_order_gets_a_message(times, protocol, message):
    with pytest.raises(SamefoldError, match=message):
        made(times, **protocol)


def test_a_single_training_year_and_blank_times_are_said_and_the_time_is_no_feature():
    table, task, splits = made([*MONTHS.year, None], folds=2)
    assert [fold.held_out for fold in splits.folds] == ["2017", "2018"]
    said = {finding.code: finding for finding in splits.findings}
    assert said["split.left_out"].rows == [144]
    assert "fold 0" in said["split.one_time"].message
    assert preprocess_fold(table, task, splits, 1, [])[1][-1].source_columns == ["x"]
