"""What instruments, portals and statistics programs export. No row or value may go astray."""

import datetime as dt
import gzip
import re
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import yaml
from odf import opendocument, style, table as odf, text

from samefold import SamefoldError, read_table
from samefold.core.settings import Reading
from samefold.data.form import Form
from samefold.data.tables.known import load_known
from samefold.data.tables.table_file import load_table
from samefold.workflow.commands.cli import main

RNG = np.random.default_rng(0)
CLEAN = pd.DataFrame(
    {
        "sample": [f"m{i}" for i in range(30)],
        "weight": RNG.uniform(15, 30, 30).round(2),
        "glucose": RNG.uniform(4, 9, 30).round(2),
        "diet": ["lean", "rich"] * 15,
    }
)
HEAD, *BODY = CLEAN.to_csv(index=False).splitlines()


@pytest.fixture
def read(tmp_path):
    def read(*lines, **options):
        (tmp_path / "d.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_table(tmp_path / "d.csv", **options)

    return read


@pytest.fixture
def column(read):
    def column(cells, **options):
        table = read(CLEAN[: len(cells)].assign(x=cells).to_csv(index=False), **options)
        return [None if pd.isna(v) else v for v in table["x"]], " ".join(table.attrs["notes"])

    return column


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("marks", [{3: '"pale', 9: 'tail 2"'}, {3: '"', 4: '"'}])
def test_stray_quotes_swallow_no_rows(read, separator, marks):
    table = CLEAN.assign(sample=[marks.get(row, name) for row, name in enumerate(CLEAN["sample"])])
    rows = [list(table), *table.astype(str).to_numpy()]
    found = read(*(separator.join(row) for row in rows))
    pd.testing.assert_frame_equal(found, table)
    assert f"line 5 to {max(marks) + 2} " in found.attrs["notes"][-1]


@pytest.mark.parametrize("cell", ["one\ntwo", "one, two\nthree, four", "a\n\nb,c,d,e"])
def test_a_cell_of_several_lines_is_still_one_cell(column, cell):
    assert column(["a", cell, "b"])[0] == ["a", cell, "b"]


@pytest.mark.parametrize(
    "lines",
    [
        ["#Mouse,Weight,Glucose,Diet", "#TEXT,NUMBER,NUMBER,TEXT", "#1,1,1,1", HEAD, *BODY],
        ["# made by the scale, version 2", HEAD, *BODY],
        [HEAD, "#types,numeric,numeric,categorical", *BODY],
        [HEAD, "Ear tag,Body weight,Fasting glucose,Food", "CDE:1,CDE:2,CDE:3,CDE:4", *BODY],
        [HEAD, "text,decimal,decimal,factor", *BODY],
        [HEAD, "s,c,c,d", "meta,,,class", *BODY],
        [HEAD, ",[gram],[mmol/l],", *BODY],
        [HEAD, *BODY[:9], "# the scale was changed here", *BODY[9:]],
    ],
    ids=range(8),
)
def test_metadata_around_the_header_is_never_data(read, lines):
    table = read(*lines)
    pd.testing.assert_frame_equal(table, CLEAN)
    assert "line" in table.attrs["notes"][0].lower()


@pytest.mark.parametrize("cell", ["[Not Available]", "north"])
def test_comments_above_the_header_are_skipped_where_numbers_are_rare(read, cell):
    rows = [f"p{i},{cell if i % 5 else i + 30},{'ab'[i % 2]}" for i in range(20)]
    table = read("#Who,What,End", "#TEXT,ANY,TEXT", "#1,1,1", "id,x,y", *rows)
    assert (list(table), len(table)) == (["id", "x", "y"], 20)


def test_a_row_of_data_that_starts_with_a_hash_is_no_comment(read):
    assert len(read("colour,y", *(f"#{'0f'[i == 4]}{i}00,{'ab'[i % 2]}" for i in range(20)))) == 20


def test_a_second_header_row_may_be_numbers_or_have_units_under_it(read):
    rows = [f"m{i},{i}.5,2,3,{i}" for i in range(9)]
    for lower in ([",0,30,0,30"], [",0',30',0',30'", ",mg,mg,mU,mU"]):
        table = read("id,Sugar,,Insulin,", *lower, *rows)
        assert [name.strip("'") for name in table][2:4] == ["Sugar 30", "Insulin 0"]
        assert len(table) == 9


def test_a_first_row_that_only_lacks_measurements_is_data(read):
    assert len(read(HEAD, "m99,failed,failed,lean", *BODY, stray_text="missing")) == 31


@pytest.mark.parametrize(
    ("upper", "lower"),
    [
        ("id,Week 1,,Week 2,,diet", ",mass,sugar,mass,sugar,"),
        (",Week 1,,Week 2,,", "id,mass,sugar,mass,sugar,diet"),
        ("id,Week 1,Week 1,Week 2,Week 2,diet", "id,mass,sugar,mass,sugar,diet"),
    ],
)
def test_a_header_of_two_rows_is_joined(read, upper, lower):
    rows = [f"m{i},{i}.5,2,3,{i},{'ab'[i % 2]}" for i in range(9)]
    names = ["id", "Week 1 mass", "Week 1 sugar", "Week 2 mass", "Week 2 sugar", "diet"]
    for options in ({}, {"header_line": [1, 2]}):
        table = read(upper, lower, *rows, **options)
        assert (list(table), len(table)) == (names, 9)


@pytest.mark.parametrize(
    ("lines", "message", "option", "key"),
    [
        (["Tag,Body,Sugar,Food", HEAD, *BODY], "on line 2", ["--header-line", "2"], "header_line"),
        (["a,b,c,d", "1,1,1,1", HEAD, *BODY], "Line 3", ["--header-line", "3"], "header_line"),
        (CLEAN.T.to_csv(header=False).split(), "looks transposed", ["--transposed"], "transposed"),
    ],
    ids=range(3),
)
def test_init_names_the_option_that_settles_a_layout(tmp_path, capsys, lines, message, option, key):
    (tmp_path / "d.csv").write_text("\n".join(lines))
    command = ["init", f"{tmp_path}/d.csv", "--target", "diet", "--output", f"{tmp_path}/s.yaml"]
    with pytest.raises(SystemExit, match=f"{message}.*data.{key}.*{option[0]}"):
        main(command)
    main([*command, *option])
    assert "diet: 30 rows, 2 classes, 2 feature columns" in capsys.readouterr().out
    assert key in yaml.safe_load((tmp_path / "s.yaml").read_text())["data"]


def test_samples_in_columns_are_turned_into_rows(read):
    lines = CLEAN.T.to_csv(header=False).split()
    pd.testing.assert_frame_equal(read("Mice of 2024", *lines, transposed=True), CLEAN)
    from_r = read(lines[0].removeprefix("sample,"), *lines[1:], transposed=True)
    pd.testing.assert_frame_equal(from_r, CLEAN.rename(columns={"sample": "column 1"}))


@pytest.mark.parametrize("gaps", [1, 12, 27])
def test_a_measurement_stays_numbers_however_many_words_mark_its_gaps(column, gaps):
    numbers = CLEAN["weight"].tolist()[gaps:]
    assert column([*numbers, *["[Not Available]"] * gaps])[0] == [*numbers, *[None] * gaps]
    with pytest.raises(SamefoldError, match=r"holds numbers.*What does 'No Ct' mean"):
        column(cells := [*numbers, *["No Ct"] * gaps])
    assert column(cells, replace={"x": {"No Ct": 40}})[0] == [*numbers, *[40] * gaps]


TIMES = [f"{minute}:{minute + 10}" for minute in range(12)]


@pytest.mark.parametrize(
    ("cells", "expected", "note"),
    [
        (["$1,484.7", "-$3", "$ 12"], [1484.7, -3, 12], "without their '$'"),
        (["3,5 €", "12€"], [3.5, 12], "without their '€'"),
        (TIMES, [61 * minute + 10 for minute in range(12)], "'0:10' is 10"),
        (["50:50", "85:15"], None, "are times, say so"),
        (["$2.5", "3"], [2.5, 3], "without their '$'"),
        (["5 mg", "10 mg", "20 mg", "placebo"], None, ""),
        (["$1", "€2", "£3"], None, "in one unit"),
        (["20-29", "30-39", "40-49", "50"], None, ""),
    ],
)
def test_money_times_and_bands(column, cells, expected, note):
    values, notes = column(cells)
    assert values == (expected or cells)
    assert note in notes


@pytest.mark.parametrize("form", ["${}.5", "{} mm", "0:{}"])
def test_a_word_among_many_prices_lengths_or_times_is_asked_about(column, form):
    with pytest.raises(SamefoldError, match="holds numbers, but also 'lost' on line 22"):
        column([*map(form.format, range(10, 30)), "lost"])


def test_a_number_with_a_remark_can_be_taken(column):
    cells = ["14.5 (day 7)", "3.5 ± 0.2", "2", "7"]
    assert column(cells, stray_text="number")[0] == [14.5, 3.5, 2, 7]


def test_like_findings_are_said_once(read):
    gaps = pd.DataFrame(RNG.random((9, 40))).add_prefix("g").mask(np.eye(9, 40)[:, [3] * 40] > 0)
    (note,) = read(CLEAN[:9].join(gaps).to_csv(index=False, na_rep="NA")).attrs["notes"]
    assert "In 'g0', 'NA' was read as a gap. Likewise for 'g1'," in note
    assert len(note) < 200


@pytest.mark.parametrize("stored", [0, ""])
def test_formulas_that_were_never_calculated_are_gaps_and_never_zeros(tmp_path, stored):
    with xlsxwriter.Workbook(tmp_path / "d.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write_row(0, 0, ["a", "twice", "less one"])
        for row in range(1, 9):
            sheet.write_row(row, 0, [row, 2 * row])
            sheet.write_formula(row, 2, f"=A{row + 1}-1", None, row - 1)
        sheet.write_formula(3, 1, "=2*A4", None, stored)
    table = read_table(tmp_path / "d.xlsx")
    assert table["twice"].isna().tolist() == [row == 3 for row in range(1, 9)]
    assert table["less one"].tolist() == list(range(8))
    assert "never calculated, on line 4" in table.attrs["notes"][0]


def test_merged_cells_of_an_ods_fill_their_rows(tmp_path):
    def cell(content, **spans):
        made = odf.TableCell(valuetype="string", **spans)
        made.addElement(text.P(text=content))
        return made

    book, sheet = opendocument.OpenDocumentSpreadsheet(), odf.Table(name="Data")
    for cells, repeats in (
        ([odf.TableCell()], 3),
        ([cell("x"), cell("y"), cell("study")], 1),
        ([cell("1", numbercolumnsrepeated=2), cell("A", numberrowsspanned=3)], 1),
        ([cell("2"), cell("3"), odf.CoveredTableCell()], 2),
        ([cell("4"), cell("5"), cell("B")], 1),
    ):
        sheet.addElement(row := odf.TableRow(numberrowsrepeated=repeats))
        for one in cells:
            row.addElement(one)
    book.spreadsheet.addElement(sheet)
    book.save(tmp_path / "d.ods")
    assert read_table(tmp_path / "d.ods")["study"].tolist() == list("AAAB")


RICH = [("10", "4", ""), ("2×10", "-3", ""), ("5", "", "00")]


def xlsx_with_raised(path, cells, **options):
    """Each cell is a text, what is raised after it, and the rest."""
    with xlsxwriter.Workbook(path, options) as book:
        sheet, raised = book.add_worksheet(), book.add_format({"font_script": 1})
        sheet.write_rich_string(0, 0, "per m", raised, "2")
        sheet.write_row(0, 1, ["alive", "rate"])
        for row, (start, up, rest) in enumerate(cells, start=1):
            if up:
                sheet.write_rich_string(row, 0, start, raised, up)
            else:
                sheet.write_string(row, 0, start + rest)
            sheet.write(row, 1, row / 4, book.add_format({"num_format": "0.0%"}))
            sheet.write(row, 2, row, book.add_format({"num_format": '0"%"'}))


def ods_with_raised(path, cells):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), odf.Table(name="Data")
    book.automaticstyles.addElement(raised := style.Style(name="T1", family="text"))
    raised.addElement(style.TextProperties(textposition="super 58%"))
    for number, (start, up, rest) in enumerate([("per m", "2", ""), *cells]):
        sheet.addElement(row := odf.TableRow())
        lines = [text.P(text=words) for words in (start + rest, "alive", "rate")]
        lines[0].addElement(text.Span(stylename=raised, text=up))
        stored = [
            {},
            {"valuetype": "percentage", "value": number / 4},
            {"valuetype": "float", "value": number},
        ]
        for line, keys in zip(lines, stored, strict=True):
            row.addElement(
                cell := odf.TableCell(**(keys if number and keys else {"valuetype": "string"}))
            )
            cell.addElement(line)
    book.spreadsheet.addElement(sheet)
    book.save(path)


@pytest.mark.parametrize(
    "write", [xlsx_with_raised, partial(xlsx_with_raised, constant_memory=True), ods_with_raised]
)
def test_raised_characters_and_percent_formats_are_read_as_the_sheet_shows_them(tmp_path, write):
    write(path := tmp_path / "d.book", RICH)
    table = load_table(path, Reading())
    assert table.values.to_dict("list") == {
        "per m2": [1e4, 0.002, 500],
        "alive": [0.25, 0.5, 0.75],
        "rate": [1, 2, 3],
    }
    assert table.units == {"alive": "%"}
    as_points = {"alive": Form(kind="number", sizes=(10, 90))}
    assert load_known(path, Reading(), as_points, ["alive"])[0].values["alive"].tolist() == [
        25,
        50,
        75,
    ]
    write(path, [("12.5", "1", ""), ("14", "a", ""), ("3", "", ".5")])
    with pytest.raises(SamefoldError, match=r"'12\.5¹' on line 2, '14\^a' on line 3.*footnote"):
        read_table(path)


def test_a_lone_percent_format_among_typed_numbers_can_be_replaced(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["alive", "40", "55", "70"])
        sheet.write(4, 0, 0.8, book.add_format({"num_format": "0%"}))
    assert read_table(path, replace={"0.8": 80})["alive"].tolist() == [40, 55, 70, 80]


DAYS = pd.Series(pd.date_range("2023-02-03", periods=30, freq="11D", unit="s"))


@pytest.mark.parametrize("day_first", [True, False])
def test_dates_that_a_spreadsheet_swapped_are_asked_about_and_swapped_back(tmp_path, day_first):
    cells = [
        day.replace(month=day.day, day=day.month)
        if day.day <= 12
        else day.strftime("%d/%m/%Y" if day_first else "%m/%d/%Y")
        for day in DAYS
    ]
    CLEAN.assign(day=cells).to_excel(path := tmp_path / "d.xlsx", index=False)
    with pytest.raises(SamefoldError, match=f"(?s)swapped.*day_first={{'day': {day_first}}}"):
        read_table(path)
    table = load_table(path, Reading(day_first=day_first))
    assert table.values["day"].tolist() == DAYS.tolist()
    assert (
        load_known(path, Reading(), table.forms, ["day"])[0].values["day"].tolist() == DAYS.tolist()
    )
    with pytest.raises(SamefoldError, match="swapped"):
        load_known(path, Reading(), {"day": Form(kind="date", day_first=day_first)}, ["day"])


@pytest.mark.parametrize("told", [None, True, False])
def test_no_order_settles_a_column_that_holds_both(column, told):
    cells = [day.strftime("%d/%m/%Y" if row % 2 else "%m/%d/%Y") for row, day in DAYS.items()]
    with pytest.raises(SamefoldError, match="both orders"):
        column(cells, day_first=told)
    values = column(cells, day_first=told, stray_text="missing")[0]
    assert any(values)
    assert all(value in (None, day) for value, day in zip(values, DAYS, strict=True))


def test_a_date_that_contradicts_the_given_order_is_refused(column):
    with pytest.raises(SamefoldError, match=r"'02/13/2024' on line 2 .* only be month first"):
        column(["02/13/2024", "02/01/2024"], day_first=True)


def test_the_errors_of_read_table_name_its_arguments_and_no_config(read):
    for lines in (["a,b", "1,2", "3,4,5", "6,7"], ["a,b", "1,01/02/2024", "2,03/04/2024"]):
        with pytest.raises(SamefoldError, match="read_table") as error:
            read(*lines)
        assert not re.search(r"config|data\.|init", str(error.value))
    assert read(*lines, accepted=["b"])["b"][0] == dt.datetime(2024, 2, 1)


def test_parquet_keeps_its_own_types(tmp_path):
    frame = pd.DataFrame(
        {
            "result": [b"R", b"S", None],
            "wait": pd.to_timedelta(["90s", "1h", None]),
            "patient": ["1.10", "1.1", "2"],
            "dose": ["1.5", "2", "4"],
        },
        index=pd.RangeIndex(10, 16, 2, name="tube"),
    )
    pq.write_table(pa.Table.from_pandas(frame), tmp_path / "d.parquet")
    assert read_table(tmp_path / "d.parquet").fillna({"result": "", "wait": -1}).to_dict(
        "list"
    ) == {
        "tube": [10, 12, 14],
        "result": ["R", "S", ""],
        "wait": [90, 3600, -1],
        "patient": ["1.10", "1.1", "2"],
        "dose": [1.5, 2, 4],
    }


@pytest.mark.parametrize("kind", ["sav", "dta", "xport"])
def test_spss_stata_and_sas_files_keep_their_labels_and_declared_gaps(tmp_path, kind):
    pyreadstat = pytest.importorskip("pyreadstat")
    days = [dt.date(2024, 1, day) for day in (5, 6, 7)]
    gap = {"sav": -99.0, "dta": "a", "xport": np.nan}[kind]
    frame = pd.DataFrame(
        {"arm": [1, 2, 1], "pain": [0, 4, 9], "age": [41.5, gap, 60.0], "day": days}
    )
    labels = {"arm": {1: "placebo", 2: "drug"}, "pain": {0: "none", 9: "worst"}}
    options = {
        "sav": {"variable_value_labels": labels, "missing_ranges": {"age": [-99]}},
        "dta": {"variable_value_labels": labels, "missing_user_values": {"age": ["a"]}},
        "xport": {},
    }
    getattr(pyreadstat, f"write_{kind}")(frame, tmp_path / "d", **options[kind])
    table = read_table(tmp_path / "d")
    assert table["arm"].tolist() == (
        [1, 2, 1] if kind == "xport" else ["placebo", "drug", "placebo"]
    )
    assert table["pain"].tolist() == [0, 4, 9]
    np.testing.assert_array_equal(table["age"], [41.5, np.nan, 60])
    assert table["day"].dt.date.tolist() == days
    assert read_table(tmp_path / "d", types={"arm": "number"})["arm"].tolist() == [1, 2, 1]
    (tmp_path / "d").write_bytes((tmp_path / "d").read_bytes()[:200])
    with pytest.raises(SamefoldError, match="d cannot be opened as a file of"):
        read_table(tmp_path / "d")


CAPPED = """
import resource, sys
from samefold import SamefoldError, read_table
import samefold.data.tables.typed_files
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 150 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_table(path)
    except SamefoldError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory through /proc")
def test_a_file_past_the_limit_of_cells_is_refused_before_it_is_loaded(tmp_path):
    """Each text file unpacks to 210 MB, and 150 MB is all there is."""
    for name, separator in (("commas.gz", b","), ("spaces.gz", b" ")):
        block = gzip.compress((separator.join([b"1"] * 1000) + b"\n") * 1000)
        (tmp_path / name).write_bytes(block * 105)
    zeros = pa.nulls(10**6, pa.int8())
    pq.write_table(pa.table({f"c{i}": zeros for i in range(105)}), tmp_path / "d.parquet")
    command = [sys.executable, "-c", CAPPED, *tmp_path.iterdir()]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.count("has more than 100,000,000 cells") == 3
