"""Data that would flatter or spoil the scores in silence, and their harmless neighbours."""

from itertools import product

import numpy as np
import openpyxl
import pandas as pd
import pytest

from builders import table_of
from samefold import SamefoldError
from samefold.core.findings import said_once
from samefold.core.settings import Reading
from samefold.data.groups import group_key
from samefold.data.simulate import simulate_scaffolds
from samefold.data.spectra.matrix import read_matrix
from samefold.data.spellings import spelling_findings
from samefold.data.tables.joined import load_joined
from samefold.data.tables.table_file import load_table
from samefold.folds.audit.association import chance_of
from samefold.folds.audit.audit import audit
from samefold.folds.audit.feature import features_of
from samefold.folds.audit.leaks import leaks
from samefold.targets.task import define_task
from test_other_files import EXTERNAL, FOLD, GIVEN, N, Study, visits

RANDOM = {"kind": "random", "folds": 2}
NUMBERS = ['targets.t.kind: "regression"']


def codes(study, column):
    return {finding.code for finding in study.findings() if column in finding.columns}


def test_the_chance_of_a_pattern_bounds_the_share_of_shuffles_that_have_it():
    x, y = np.arange(8) // 4, np.array([0, 0, 0, 1, 1, 1, 1, 0])
    every = np.array([each for each in product((0, 1), repeat=8) if sum(each) == 4])
    wrong = np.minimum((every != x).sum(axis=1), (every == x).sum(axis=1))
    alone = np.arange(8)
    assert chance_of(x == x, x, alone, np.log(2)) == pytest.approx((wrong == 0).mean())
    assert chance_of(x == y, y, alone, np.log(2)) >= (wrong <= 2).mean()
    # Copies of a row within its group are no further evidence.
    copied = np.repeat(x, 5)
    assert chance_of(copied == copied, copied, np.repeat(alone, 5), np.log(2)) == pytest.approx(
        1 / 35
    )


def test_a_leak_stops_with_few_groups_a_rare_class_or_many_gaps():
    rows = visits().assign(patient=np.arange(N) // 15)
    rare, level = (rows.index % 12 == 0).astype(int), np.exp(rows["a"]).round(3)
    for y, told, lines in [
        (rows["y"], 9 * rows["y"] + rows["a"], []),
        (rare, 2 - rare, []),
        (rows["y"], rows["y"].where(rows.index % 5 < 2), []),
        (level, level**2, NUMBERS),
        (level, level.where(rows.index % 5 < 2), NUMBERS),
    ]:
        study = Study(rows.assign(y=y, told=told), None, RANDOM, lines, group="patient")
        assert "leak.column" in codes(study, "told")


def test_a_pattern_among_few_groups_is_only_a_warning():
    rows = visits().assign(patient=np.arange(N) // 6, y=np.arange(N) // 6 % 2)
    study = Study(rows.assign(told=1 - rows["y"]), None, RANDOM, group="patient")
    assert codes(study, "told") == {"leak.suspected"}


def test_among_many_noisy_columns_of_a_small_study_only_the_copy_stops():
    rng, y = np.random.default_rng(0), np.arange(14) % 2
    rows = pd.DataFrame(rng.normal(size=(14, 600)).round(3)).add_prefix("gene ")
    separating = rows.assign(sample=0, patient=0, y=y, lucky=y + rng.random(14).round(3), copy=y)
    study = Study(separating, None, RANDOM)
    found = leaks(features_of(study.table, study.task), study.task)
    assert [finding.columns for finding in found if finding.stops] == [["copy"]]


def test_one_value_that_marks_one_of_several_classes_stops_nothing():
    rows = simulate_scaffolds().rename(columns={"Cell Response": "y", "Study": "patient"})
    rows["density"] = (rows["y"] > 1) * (1 + rows.index % 17)
    study = Study(rows.assign(sample=0), None, RANDOM, group="patient")
    assert codes(study, "density") == {"leak.one_class"}
    assert not [finding for finding in study.findings() if finding.stops]


def test_a_fold_file_is_joined_by_file_names_or_its_index_and_else_stops():
    rows, expected = visits(), np.flatnonzero(FOLD == 0).tolist()
    for header, names in [("scan", "raw/" + rows["sample"] + ".mzML"), ("", rows.index + 1)]:
        file = pd.DataFrame({header: names, "fold": FOLD})[::-1]
        assert Study(rows, file, GIVEN, id="sample").fold().test.tolist() == expected
    file = pd.DataFrame({"scan": rows["sample"].replace("s0-4", "s0-4x"), "fold": FOLD})[::-1]
    with pytest.raises(SamefoldError, match="no line for the 'sample' on line 6"):
        Study(rows, file, GIVEN, id="sample").fold()
    file = {"scan": [f"image {n}" for n in range(N)], "fold": FOLD}
    assert codes(Study(rows, file, GIVEN, id="sample"), "sample") == {"unreadable.names"}


def test_shared_ids_leave_training_unless_they_count_the_rows():
    rows, other = visits(), visits(1, 100)
    other.loc[:9, "sample"] = rows["sample"].str.upper()
    assert Study(rows, other, EXTERNAL, id="sample").fold().train.tolist() == list(range(10, N))
    distinct = Study(rows, other, EXTERNAL | {"shared": "distinct"}, id="sample")
    rows, other = rows.assign(sample=range(N)), other.assign(sample=range(N, 0, -1))
    counting = Study(rows, other, EXTERNAL, id="sample")
    assert len(distinct.fold().train) == len(counting.fold().train) == N


MONTHS = pd.date_range("2016-07-01", periods=N, freq="MS")
LATER = {"kind": "temporal", "column": "when", "test_fraction": 0.15}


@pytest.mark.parametrize("form", ["{0:%m.%Y}", "{0.year}.{0.month}", "{0:%Y.%m}"])
def test_months_with_a_point_are_in_the_order_of_time(form):
    study = Study(visits().assign(when=list(map(form.format, MONTHS))), None, LATER)
    assert study.fold().test.tolist() == list(range(51, N))


def test_decimals_that_may_be_dates_are_refused_and_others_are_times():
    days = pd.date_range("2020-01-01", periods=N, freq="5D").strftime("%d.%m")
    for when in (days, [float(f"{month.year}.{month.month}") for month in MONTHS]):
        with pytest.raises(SamefoldError, match="whole year first"):
            Study(visits().assign(when=when), None, LATER).fold()
    assert Study(visits().assign(when=np.arange(N) / 4), None, LATER).fold().test[0] == 51


RARELY, EACH = np.arange(N) % 20 == 0, np.arange(N) % 15


@pytest.mark.parametrize(
    ("here", "there", "code"),
    [
        (RARELY + 0, RARELY + 1, "unreadable.recoded"),
        ([f"clinic {n}" for n in EACH], [f"{n}" for n in EACH], "unreadable.recoded"),
        (900 + 10 * EACH, 0.9 + EACH / 100, "unreadable.units"),
        (2000 + EACH, 2020 + EACH, "drift.column"),
        (EACH, "", "drift.column"),
        (
            np.where(EACH < 7, "Bruker", "Waters"),
            np.where(EACH < 7, "Sciex", "Thermo"),
            "drift.column",
        ),
        (EACH, EACH + 3, None),
    ],
)
def test_a_column_that_differs_in_an_external_set(here, there, code):
    study = Study(visits().assign(x=here), visits(1, 100).assign(x=there), EXTERNAL)
    found = {c for c in codes(study, "x") if c.startswith(("unreadable", "drift"))}
    assert found - {"drift.outside"} == {code} - {None}
    assert code or not found


def test_a_translation_covers_rare_labels():
    rows, other = (
        visits().assign(x=np.where(RARELY, "pos", "neg")),
        visits(1, 100).assign(x=RARELY + 0),
    )
    (finding,) = (f for f in Study(rows, other, EXTERNAL).findings() if f.stops)
    assert finding.setting == ("data.replace", {"x": {"0": "neg", "1": "pos"}})


@pytest.mark.parametrize(
    ("labels", "stops"), [([0, 1], True), ([1, 2], True), (["no", "maybe"], False)]
)
def test_joined_files_must_code_the_target_alike(tmp_path, labels, stops):
    files = {name: tmp_path / name for name in ("a.csv", "b.csv")}
    for seed, (file, classes) in enumerate(
        zip(files.values(), (["no", "yes"], labels), strict=True)
    ):
        visits(seed).assign(y=classes * (N // 2)).to_csv(file, index=False)
    study, table = Study(visits(), None, RANDOM).study, load_joined(files, Reading())
    task = define_task(table, study.targets["t"], study.selection)
    found = audit(table, [task], [], study.validation, 0, {})
    assert [finding.columns for finding in found if finding.stops] == [["y"]] * stops


@pytest.mark.parametrize("binary", [False, True])
def test_a_corrected_copy_of_the_target_is_no_bin(tmp_path, binary):
    rng, y = np.random.default_rng(0), np.arange(N) % 2
    bins = rng.integers(0, 2, (N, 25)) if binary else rng.random((N, 25))
    copy = np.where(np.arange(N) == 1, 0, y)
    np.savetxt(tmp_path / "m.csv", np.column_stack([bins, copy]), "%g", ",")
    labels = table_of({"y": np.where(y, "ill", "well")})
    assert read_matrix(tmp_path / "m.csv", labels)[0] == pytest.approx(bins, rel=1e-4)


@pytest.mark.parametrize(
    ("usual", "odd", "code"),
    [
        ((0.4, "0%"), (35, "General"), "unreadable.percent"),
        ((35, "General"), (0.4, "0%"), "unreadable.stray_text"),
        ((0.4, "0%"), (0.35, "General"), None),
        ((3, "0.00"), (1, '"<"0.00'), "unreadable.stray_text"),
        ((3, '0.0" mL"'), (3, '0.0" L"'), "unreadable.stray_text"),
        ((3, '0.0" mL"'), (3, "General"), None),
    ],
)
def test_cells_that_a_sheet_shows_on_another_scale_are_asked_about(tmp_path, usual, odd, code):
    book = openpyxl.Workbook()
    book.active.append(["n", "x"])
    for row in range(30):
        value, shown = usual if row % 10 else odd
        book.active.append([row, round(value * (1 + row / 100), 3)])
        book.active.cell(row + 2, 2).number_format = shown
    book.save(tmp_path / "d.xlsx")
    found = load_table(tmp_path / "d.xlsx", Reading()).findings
    assert {finding.code for finding in found if finding.stops} == {code} - {None}


@pytest.mark.parametrize(
    ("ways", "stops"),
    [
        (["KkFyab", "KKFyab"], True),
        (["Vrn/vrn", "vrn/vrn"], True),
        (["BioRender", "Biorender"], False),
        (["Left Arm", "left arm", "LEFT ARM"], False),
    ],
)
def test_common_spellings_that_are_no_forms_of_a_word_are_doubtful(ways, stops):
    assert any(finding.stops for finding in spelling_findings("x", [*ways, "other"] * 10)) == stops


def test_a_group_is_the_same_with_any_dash_or_a_point():
    assert len(set(map(group_key, ["M-7", "M–7", "M.07", "m7"]))) == 1
    assert group_key("M7.1") != group_key("M71")


def test_a_doubt_says_which_cells_it_is_about():
    measured = (1 + np.arange(N) / 7).round(2).astype(str)
    rows = visits().assign(
        y=np.where(RARELY, "n.d.", measured),
        a=np.where(EACH, measured, "lost"),
        b=np.where(EACH, measured, "lost"),
    )
    study = Study(rows, None, RANDOM, [*NUMBERS, 'accept.unreadable: ["y", "a", "b"]'])
    cells = [c for f in said_once(study.findings()) if f.accepted for c in f.details["cells"]]
    assert sorted((c["column"], c["count"], c["held"], c["taken_as"]) for c in cells) == [
        ("a", 4, ["lost"], "gaps"),
        ("b", 4, ["lost"], "gaps"),
        ("y", 3, ["n.d."], "gaps"),
    ]
    logged = [*NUMBERS, 'targets.t.transform: "log"']
    with pytest.raises(SamefoldError, match=r'`data.replace: {"y": {"n.d.": 0.57}}`'):
        Study(rows, None, RANDOM, [*logged, 'data.replace: {"y": {"n.d.": 0}}'])


def test_codes_for_no_result():
    logged = table_of({"n": range(N), "x": np.where(RARELY, -999.25, 2 + EACH / 10)})
    assert logged.values["x"].isna().tolist() == RARELY.tolist()
    study = Study(visits().assign(y=["pass", "fail", "not tested"] * 20), None, RANDOM)
    assert "missing.as_class" in codes(study, "y")


@pytest.mark.parametrize("classes", [["Res", "Susc"], ["asthma", "matched control"], ["+", "-"]])
def test_the_finding_is_the_positive_class(classes):
    kind = Study(visits().assign(y=classes * (N // 2)), None, RANDOM).task.kind
    assert kind.classes[kind.positive] == classes[0]
