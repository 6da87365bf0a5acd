"""Several files as one table, the rows that are kept, ids, and merged classes."""

import numpy as np
import pandas as pd
import pytest
import yaml

from builders import table_of, task_of
from samefold import SamefoldError
from samefold.core.settings import Reading, Selection, Target
from samefold.data.tables.alike import load_external
from samefold.data.tables.joined import load_joined
from samefold.data.tables.keep import with_kept_rows
from samefold.targets.external import external_task
from samefold.targets.task import define_task
from samefold.workflow.config.study import load_study
from samefold.workflow.plan import Plan


@pytest.fixture
def joined(tmp_path):
    def join(*texts, **reading):
        files = {f"{2017 + n}.csv": tmp_path / f"{n}.csv" for n in range(len(texts))}
        for path, text in zip(files.values(), texts, strict=True):
            path.write_text(text, encoding="utf-8")
        return load_joined(files, Reading(**reading))

    return join


@pytest.mark.parametrize("seed", range(5))
def test_a_table_cut_into_files_of_any_dialect_and_column_order_is_that_table(joined, seed):
    rng = np.random.default_rng(seed)
    whole = pd.DataFrame(
        {
            "Dose": rng.normal(size=30).round(2),
            "Cell line": rng.choice(["HeLa", "CHO"], 30),
            "Day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 99, 30), "D"),
            "Count": rng.integers(0, 50, 30),
        }
    )
    whole["Day"] = whole["Day"].dt.as_unit("s")
    whole.loc[10:19, rng.choice(["Dose", "Day", "Cell line"])] = None
    first, second, third = (whole[n : n + 10][rng.permutation(whole.columns)] for n in (0, 10, 20))
    table = joined(
        first.to_csv(index=False),
        second.to_csv(index=False, sep="\t"),
        third.rename(columns=str.upper).to_csv(index=False, sep=";", decimal=","),
    )
    pd.testing.assert_frame_equal(table.values[whole.columns], whole, check_dtype=False)
    assert [table.kind(name) for name in whole] == ["number", "text", "date", "number"]
    assert not any(finding.remedy for finding in table.findings)  # it would harm the other files
    assert table.locate([0, 12, 13]) == "line 2 of 2017.csv and lines 4, 5 of 2018.csv"


def test_a_column_that_one_file_lacks_is_gaps_there_and_said(joined):
    table = joined("a,b,y\n1,2,R\n3,4,S\n", "a,y\n5,R\n6,S\n")
    assert table.values["b"].isna().tolist() == [False, False, True, True]
    assert [f.columns for f in table.findings if f.code == "missing.column"] == [["b"]]
    assert task_of(table).features == ["a", "b"]
    asked = define_task(table, Target(name="t", column="y"), Selection(file_is_feature=True))
    assert asked.features == ["a", "b", "source_file"]
    with pytest.raises(SamefoldError, match="shares no column"):
        joined("a,y\n1,R\n2,S\n", "c,d\n1,2\n3,4\n")
    with pytest.raises(SamefoldError, match=r"data\.types: .* no column 'c'"):
        joined("a,y\n1,R\n2,S\n", "a,y\n1,R\n2,S\n", types={"c": "text"})


def test_a_column_has_one_kind_and_one_unit_in_all_files(joined):
    numbers = "a,y\n" + "".join(f"{n}.5,R\n" for n in range(10))
    with pytest.raises(SamefoldError, match=r"2018\.csv: .*'high' on line 2"):
        joined(numbers, "a,y\nhigh,S\nlow,S\n").require_readable(["a"])
    words = joined("a,y\n1,R\n2,R\n", "a,y\nhigh,S\nlow,S\n")
    assert words.values["a"].tolist() == ["1", "2", "high", "low"]
    with pytest.raises(SamefoldError, match=r"in mm in 2017\.csv and in cm in 2018\.csv"):
        joined("a,y\n10 mm,R\n20 mm,S\n", "a,y\n1 cm,R\n2 cm,S\n").require_readable(["a"])
    with pytest.raises(SamefoldError, match=r"in % in .* and in plain numbers"):
        joined("a,y\n10%,R\n20%,S\n", "a,y\n1,R\n2,S\n").require_readable(["a"])
    for plain in ("a,y\n57,R\n20,S\n", "a,y\n0.57,R\n0.2,S\n"):
        table = joined(plain, "a,y\n10%,R\n20%,S\n")
        table.require_readable(["a"])
        assert table.values["a"].tolist() == [0.57, 0.2, 0.1, 0.2]
    joined("a,y\n1 mm,R\n", "a,y\n1 cm,R\n", accepted=["a"]).require_readable(["a"])


def test_an_answer_about_one_file_leaves_the_others_readable(joined):
    files = [f"a,y\n1.5,R\n2.5,S\n3.5,S\n{word},R\n" for word in ("lost", "n/a")]
    key, value = joined(*files).questions(["a"])[0].setting
    assert key == "data.missing"
    assert joined(*files, missing=value).questions(["a"]) == []


@pytest.mark.parametrize(
    ("home", "away", "expected"),
    [
        (["57%", "90%"], ["57", "80"], [0.57, 0.8]),
        (["57%", "90%"], ["0.57", "0.8"], [0.57, 0.8]),
        (["60", "90"], ["57%", "80%"], [57, 80]),
        (["0.6", "0.9"], ["57%", "80%"], [0.57, 0.8]),
        (["1", "2", "X", "Y"], ["1", "2"], ["1", "2"]),
        (["8", "12"], ["08", "09"], [8, 9]),
        (["8", "12"], ["low", "high"], "holds numbers, but also 'low'"),
        (["8 mm", "12 mm"], ["1 cm", "2 cm"], "in mm in data.csv and in cm in away.csv"),
    ],
)
def test_an_external_column_has_the_studys_kind_and_scale_or_stops(tmp_path, home, away, expected):
    pd.DataFrame({"X": away, "y": ["R", "S"]}).to_csv(path := tmp_path / "away.csv", index=False)
    study = table_of({"x": home, "y": "R"})
    table = load_external(path, Reading(), study)
    if isinstance(expected, str):
        with pytest.raises(SamefoldError, match=expected):
            table.require_readable(["X"])
        table = load_external(path, Reading(accepted=["x"]), study)
    else:
        assert table.values["X"].tolist() == expected
    table.require_readable(["X"])
    assert table.kind("X") == study.kind("x")


VIABILITY = {"v": ["0%", "29%", "57%", "70%", "100%"], "x": range(5)}


@pytest.mark.parametrize("limit", [57, 0.57, "57%"])
def test_a_limit_on_percentages_may_be_written_either_way(limit):
    table = table_of(VIABILITY)
    assert with_kept_rows(table, {"v": {"min": limit}}).kept.tolist() == [0, 0, 1, 1, 1]
    assert with_kept_rows(table, {"v": {"max": limit}}).kept.tolist() == [1, 1, 1, 0, 0]
    if limit != "57%":
        task = task_of(table, column="v", cut=[limit])
        assert (task.classes, task.y.tolist()) == ([f"< {limit}", f"≥ {limit}"], [0, 0, 1, 1, 1])


def test_a_limit_on_another_scale_is_told_what_to_write():
    with pytest.raises(SamefoldError, match=r"80% is read as 0.8.*`bounds: \[0.0, 1.0\]`"):
        task_of(table_of(VIABILITY), column="v", kind="regression", bounds=[0, 100])
    task_of(table_of(VIABILITY), column="v", kind="regression", bounds=[0, 1.2])
    small = table_of({"v": ["0.5%", "1%", "4%"], "share": [0.3, 0.6, 0.9]})
    with pytest.raises(SamefoldError, match='Write "1%" or "100%"'):
        with_kept_rows(small, {"v": {"max": 1}})
    with pytest.raises(SamefoldError, match=r"stores 0.8.*`cut: \[0.7\]`"):
        task_of(small, column="share", cut=[70])


def test_a_pattern_finds_files_in_order_and_tells_those_of_one_name_apart(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b/2017.csv", "a/2017.csv", "a/~$2017.csv", "x[1].csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def plan(path):
        config = {"name": "s", "data": {"path": path}, "targets": {"t": {"column": "y"}}}
        return Plan(load_study(config), "cpu")

    assert plan("*/*.csv").file_names == ["a/2017.csv", "b/2017.csv"]
    assert plan(["b/2017.csv", "*/*.csv"]).file_names == ["b/2017.csv", "a/2017.csv"]
    assert plan("a/*.csv").file_names == ["2017.csv"]
    assert plan("x[1].csv").file_names is None
    with pytest.raises(SamefoldError, match=r"data\.path: no file matches c/\*\.csv"):
        plan("c/*.csv").check()


ISOLATES = {
    "sample": ["007", "008", "009", "010", "011", "012"],
    "species": ["E. coli", "e. coli", "K. pneumoniae", "E. coli", "E. coli", None],
    "year": [2015, 2016, 2017, 2018, None, 2018],
    "day": ["2017-12-31", "2018-01-01", "2018-02-28", "2018-12-31", "2019-01-01", None],
    "y": ["S", "R", "I", "S", "-", "i"],
}


@pytest.mark.parametrize(
    ("keep", "rows", "removed"),
    [
        ({"species": "E. coli"}, [0, 1, 3, 4], [2]),
        ({"species": ["E. coli"], "year": {"min": 2016, "max": 2018}}, [1, 3], [2, 2]),
        ({"year": [2015, "2018"]}, [0, 3, 5], [3]),
        ({"day": {"min": 2018, "max": 2018}}, [1, 2, 3], [3]),
        ({"day": {"max": "2018-02"}}, [0, 1, 2], [3]),
    ],
)
def test_kept_rows_keep_their_numbers_and_each_condition_counts_its_own(keep, rows, removed):
    table = with_kept_rows(table_of(ISOLATES), keep)
    assert task_of(table).rows.tolist() == rows
    assert [len(f.rows) for f in table.findings if f.code == "selection.rows_left_out"] == removed


@pytest.mark.parametrize(
    ("keep", "message"),
    [
        ({"species": ["E. colli"]}, "Did you mean 'E. coli'"),
        ({"specie": "x"}, "Did you mean 'species'"),
        ({"year": {"min": 2030}}, "no row .* is left in which it is at least 2030"),
        ({"year": {"min": "soon"}}, "holds numbers"),
        ({"species": {"min": 1}}, "must hold numbers or dates"),
        ({"day": {"min": "01/02/2018"}}, "day or the month first"),
    ],
)
def test_a_condition_that_cannot_be_meant_is_refused(keep, message):
    with pytest.raises(SamefoldError, match=rf"data\.keep.*{message}"):
        with_kept_rows(table_of(ISOLATES), keep)


def test_a_config_takes_dates_as_limits_and_refuses_a_misspelled_limit():
    def keep(text):
        data = {"path": "d.csv", "keep": yaml.safe_load(text)}
        return load_study(
            {"name": "s", "data": data, "targets": {"t": {"column": "y"}}}
        ).selection.keep

    assert keep("day: {min: 2018-01-01}") == {"day": {"min": "2018-01-01"}}
    with pytest.raises(SamefoldError, match=r"data\.keep\.day\.minimum: unknown key"):
        keep("day: {minimum: 2018}")


def test_an_unreadable_cell_in_a_row_that_is_not_kept_stops_nothing():
    table = table_of({"x": [*np.arange(9) + 0.5, "see note"], "run": [1] * 9 + [2]})
    with_kept_rows(table, {"run": 1}).require_readable(["x"])
    with pytest.raises(SamefoldError, match="see note"):
        with_kept_rows(table, {"run": [1, 2]}).require_readable(["x"])


def test_merged_classes_ids_and_kept_rows_hold_for_an_external_table_too():
    target = Target(name="t", column="y", merge={"R": ["R", "I"]}, drop_classes=["-"], positive="R")
    table = table_of(ISOLATES)
    task = define_task(table, target, Selection(id="Sample"))
    assert (task.classes, task.y.tolist()) == (["R", "S"], [1, 0, 0, 1, -1, 0])
    assert (task.ids[0], task.features) == ("007", ["species", "year", "day"])

    other = table_of(pd.DataFrame(ISOLATES).iloc[[2, 3, 4]].assign(y=["I", "S", "other"]))
    other = with_kept_rows(other, {"year": [1999, 2017, 2018], "ward": "A"}, strict=False)
    external = external_task(table, task, other, "protocols.p")
    assert (external.y.tolist(), external.ids[0]) == ([0, 1, -1], "009")


@pytest.mark.parametrize(
    ("merge", "message"),
    [({"R": ["R", "J"]}, "no class 'J'"), ({"R": ["I"], "S": ["I"]}, "under both R and S")],
)
def test_a_merge_that_cannot_be_meant_is_refused(merge, message):
    with pytest.raises(SamefoldError, match=rf"targets\.t\.merge.*{message}"):
        task_of(table_of(ISOLATES), merge=merge)
