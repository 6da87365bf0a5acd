"""One odd cell changes no column in silence, and new rows are read as the study's were."""

import datetime as dt
import json
from types import SimpleNamespace

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings, strategies as st

from samefold import SamefoldError
from samefold.analysis.provenance import _forms
from samefold.core.settings import Reading
from samefold.data.form import Form
from samefold.data.tables.joined import load_joined
from samefold.data.tables.keep import with_kept_rows
from samefold.data.tables.known import load_known
from samefold.data.tables.table_file import load_table
from samefold.workflow.using.flags import check_columns
from samefold.workflow.using.intake import Intake
from samefold.workflow.using.new_rows import new_rows


def day(n):
    return dt.datetime(2022, 1, 1) + dt.timedelta(days=3 * n)


# From a whole number to a cell, and to what the cell means.
KINDS = {
    "whole": lambda n: (str(n), n),
    "grade": lambda n: (str(n % 3), n % 3),
    "point": lambda n: (f"{n}.25", n + 0.25),
    "comma": lambda n: (f"{n},{'125' if n % 2 else '5'}", n + (0.125 if n % 2 else 0.5)),
    "unit": lambda n: (f"{n} mm", n),
    "percent": lambda n: (f"{n}%", n / 100),
    "money": lambda n: (f"${n}", n),
    "power": lambda n: (f"{n}×10³", 1000 * n),
    "time": lambda n: (f"{n}:30", 60 * n + 30),
    "iso": lambda n: (f"{day(n):%Y-%m-%d}", day(n)),
    "day first": lambda n: (f"{day(n):%d/%m/%Y}", day(n)),
    "month first": lambda n: (f"{day(n):%m/%d/%Y}", day(n)),
    "serial date": lambda n: (str(44562 + 3 * n), day(n)),
    "code": lambda n: (f"{n:04}", f"{n:04}"),
    "word": lambda n: (word := ["Poor", "Average", "Total", "#red"][n % 4], word),
    "region": lambda n: (word := ["EU", "NA", "AS"][n % 3], word),
}
ODD = ["08", "007", "1234567890123456789", "None", "lost", "X", "<5", "3-5", "7 cm", "7%", "7", "0"]
ODD += ["7.0", "0,5", "€7", "1:15", "2022-05-17", "31/31/2022", "45000", "7²", "-999", "NA", "?"]


def written(path, columns):
    table = pd.DataFrame(columns)
    table.astype(str).to_parquet(path) if path.suffix == ".parquet" else table.to_csv(
        path, index=False
    )
    return path


@settings(max_examples=200)
@given(
    st.sampled_from(list(KINDS)),
    st.lists(st.integers(1, 70), min_size=2, max_size=25),
    st.sampled_from(ODD),
    st.sampled_from(["d.csv", "d.parquet", "joined"]),
)
def test_one_odd_cell_never_changes_a_columns_type_in_silence(tmp_path, kind, numbers, odd, file):
    def read(cells):
        def part(name, some):
            return written(tmp_path / name, {"id": [f"r{n}" for n in range(len(some))], kind: some})

        if file != "joined":
            return load_table(part(file, cells), Reading(header_line=1))
        files = {"a": part("a.csv", cells[:-1]), "b": part("b.csv", cells[-1:])}
        return load_joined(files, Reading(header_line=1))

    cells = [KINDS[kind](n)[0] for n in numbers]
    before, after = read(cells), read([*cells, odd])
    assume(before.values[kind].notna().any())
    assert len(after) == len(cells) + 1
    named = any(kind in f.columns and repr(odd) in f.message for f in after.findings)
    assert after.kind(kind) == before.kind(kind) or named


@pytest.mark.parametrize("odd", ODD)
def test_a_long_column_of_numbers_or_dates_keeps_its_type_and_its_other_values(tmp_path, odd):
    kinds = {name: make for name, make in KINDS.items() if not isinstance(make(1)[1], str)}
    del kinds["grade"]  # beside `None`, its few numbers are levels
    columns = {name: [*(make(n)[0] for n in range(1, 41)), odd] for name, make in kinds.items()}
    table = load_table(written(tmp_path / "d.csv", columns), Reading(last_line=42))
    for name, make in kinds.items():
        assert table.values[name][:40].tolist() == [make(n)[1] for n in range(1, 41)], name


def study_of(path, keep=None, released=False, **reading):
    """What `predict` knows of a study that had every column as a feature, but those of `keep`."""
    table = with_kept_rows(load_table(path, Reading(**reading)), keep or {})
    kinds = {name: table.kind(name) for name in table.values if name not in (keep or {})}
    forms = json.loads(json.dumps(_forms(table, [SimpleNamespace(features=kinds)])))
    forms = None if released else msgspec.convert(forms, dict[str, Form])
    return Intake(
        kinds=kinds, needed=[*kinds], reading=Reading(**reading), forms=forms, keep=keep or {}
    )


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    columns = {name: [make(n)[0] for n in range(1, 41)] for name, make in KINDS.items()}
    return study_of(written(tmp_path_factory.mktemp("study") / "d.csv", columns))


@given(st.lists(st.integers(1, 70), min_size=1, max_size=8), st.permutations(list(KINDS)))
def test_a_new_row_is_the_same_among_any_rows_and_in_any_order_of_columns(
    tmp_path, every_kind, numbers, order
):
    columns = {name: [KINDS[name](n)[0] for n in numbers] for name in order}
    table = new_rows(every_kind, written(tmp_path / "new.csv", columns), None)[0]
    for name, make in KINDS.items():
        assert table.values[name].tolist() == [make(n)[1] for n in numbers], name


@pytest.fixture
def new(tmp_path):
    def new(study, cells, **options):
        results = study_of(written(tmp_path / "d.csv", {"x": study, "z": 1}), **options)
        table = new_rows(results, written(tmp_path / "new.csv", {"z": 2, "X": cells}), None)[0]
        return [None if pd.isna(value) else value for value in table.values["X"]]

    return new


@pytest.mark.parametrize(
    ("study", "cells", "expected"),
    [
        (["40", "95"], ["80%", "57", "0.5%"], [80, 57, 0.5]),
        (["40%", "95%"], ["80", "57%", "0.8", "0"], [0.8, 0.57, 0.8, 0]),
        (["0.4", "0.95"], ["80%", "0.5%"], [0.8, 0.5]),
        (["0.1%", "0.9%"], ["0.5"], [0.005]),
        (["0,5", "2,25"], ["1,250", "1.250"], [1.25, 1250]),
        (["0.5", "2.25"], ["0,5", "08", "n/a"], [0.5, 8, None]),
        (["4", "-999", "9"], ["-999", "-999.0"], [None, None]),
        (["mild", "NA", "severe"], ["NA", "", "EU"], [None, None, "EU"]),
        (["007", "012"], ["100"], ["100"]),
        (["2024-01-31", "2024-02-01"], ["13/02/2024"], [dt.datetime(2024, 2, 13)]),
    ],
)
def test_a_new_cell_gets_the_studys_meaning(new, study, cells, expected):
    assert new(study, cells) == expected


def test_the_studys_answers_hold_for_new_rows(new):
    study = ["10%", "20%", "40%", "<5%"]
    assert new(study, ["<5%", "30%"], replace={"<5%": 2.5}) == [0.025, 0.3]
    assert new(study, ["<7%", "30%"], stray_text="number") == [0.07, 0.3]
    assert new(study, ["<5%", "30%"], accepted=["x"]) == [None, 0.3]
    assert new(["4", "-999", "9"], ["-999"], released=True) == [-999]


@pytest.mark.parametrize(
    ("study", "cells", "fault"),
    [
        (["1.5", "2"], ["3", "lost"], "'lost' on line 3 of new.csv is not a number"),
        (["0%", "95%"], ["0.8"], "percentage or a fraction"),
        (["1.5", "2"], ["1,250", "0,5"], "'1,250' on line 2 .* thousands mark"),
        (["950", "1200"], ["1,250"], "thousands mark"),
        (["13/02/2024", "01/02/2024"], ["02/13/2024"], "is not day first"),
        (["2024-01-31", "2024-02-01"], ["01/02/2024", "13/02/2024"], "day or the month first"),
        ([f"{n}:30" for n in range(12)], ["02:30:00"], "not a time such as the study's"),
    ],
)
def test_a_new_cell_that_cannot_be_read_that_way_is_named(new, study, cells, fault):
    with pytest.raises(SamefoldError, match=fault) as error:
        new(study, cells)
    assert "config" not in str(error.value)


def test_only_what_cannot_be_a_row_is_left_out_of_new_rows(tmp_path):
    study = study_of(written(tmp_path / "d.csv", {"grade": ["Good", "Average"], "x": [1, 3]}))
    lines = ["Batch 7", "id,grade,x", ",,mm", "a,Good,1", "id,grade,x", "b,Good,3", "c,Good,5"]
    lines += ["", ",Average,3", "Source: the lab book,,"]
    (path := tmp_path / "new.csv").write_text("\n".join(lines))
    assert new_rows(study, path, None)[0].lines.tolist() == [4, 6, 7, 9]
    path.write_text("grade,x\nGood,1\nGood,2,3\nGood,4")
    with pytest.raises(SamefoldError, match=r"Line 3 .* another one\.$"):
        new_rows(study, path, None)


@pytest.mark.parametrize("released", [False, True])
def test_new_rows_outside_the_kept_ones_or_in_another_unit_get_a_reason(tmp_path, released):
    columns = {"x": ["1 mm", "2 mm"], "species": ["E. coli", "other"], "year": [2020, 2021]}
    keep = {"species": "E. coli", "year": {"min": 2020}}
    study = study_of(written(tmp_path / "d.csv", columns), keep, released)
    columns = {"x": ["3 cm", None, None], "species": ["e. coli", "other", "E. coli"]}
    path = written(tmp_path / "new.csv", columns | {"year": [2022, 2019, 2020]})
    table, model = (
        new_rows(study, path, None)[0],
        SimpleNamespace(preprocessors=[], columns=["x"]),
    )
    assert check_columns(model, table, {"x": "mm"}) == [
        "'x' is in cm, but was in mm in training",
        "'species' is 'other', but the study kept only 'E. coli'; "
        "'year' is '2019', but the study kept only at least 2020",
        "",
    ]
    np.testing.assert_array_equal(table.values["x"], [3, np.nan, np.nan])


@given(
    st.sampled_from(list(KINDS)),
    st.lists(st.integers(1, 70), min_size=12, max_size=25),
    st.sampled_from(ODD),
    st.sampled_from(["refuse", "missing"]),
)
def test_a_studys_rows_mean_the_same_as_new_rows(tmp_path, kind, numbers, odd, strays):
    cells = [KINDS[kind](n)[0] for n in numbers]
    path = written(tmp_path / "d.csv", {kind: [*cells, odd], "z": 1})
    study = load_table(path, Reading(header_line=1, last_line=99, stray_text=strays))
    assume(not study.questions([kind]))
    again = load_known(path, Reading(), study.forms, [kind, "z"])[0].values[kind]
    read = study.values[kind].dropna()
    assert again[read.index].tolist() == read.tolist()


def test_a_number_inside_a_stray_has_its_columns_decimal_mark(tmp_path):
    path = written(tmp_path / "d.csv", {"x": ["0,5", "2,75", "3,5", "<1,250"], "z": 1})
    table = load_table(path, Reading(stray_text="number"))
    assert table.values["x"].tolist() == [0.5, 2.75, 3.5, 1.25]
