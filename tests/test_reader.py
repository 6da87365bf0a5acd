import datetime as dt
import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from samefold import SamefoldError, read_table
from samefold.data import limits

CLEAN = pd.DataFrame(
    {
        "ID": [f"S-{i}" for i in range(8)],
        "Site, or lab": ["Zürich", "São Paulo", 'the "B"; annex', "Oslo"] * 2,
        "Nozzle (µm)": [200, 410, 1250, 250] * 2,
        "Conc": [0.5, np.nan, 1234.5, -2.75] * 2,
        "Date": pd.date_range("2024-01-09", periods=8, freq="3D", unit="s"),
    }
)
CSV = CLEAN.to_csv(index=False)
HEAD, *BODY = CSV.splitlines()


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


@pytest.fixture
def column(read):
    """Reads some cells as the column x of a CSV."""

    def column(cells, **options):
        table = pd.DataFrame({"id": [f"r{i}" for i in range(len(cells))], "x": cells})
        values = read(table.to_csv(index=False), **options)["x"]
        return [None if pd.isna(value) else value for value in values]

    return column


def written(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def workbook(**sheets):
    """An xlsx of rows per sheet. A string in place of a row is a range to merge."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.merge_cells(row) if isinstance(row, str) else sheet.append(row)
    return written(book.save)


def lines(*rows):
    return "\n".join(rows)


CELLS = [list(CLEAN), *CLEAN.astype(object).where(CLEAN.notna(), None).to_numpy().tolist()]
VARIANTS = {
    "clean": CSV,
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "pipes": CLEAN.to_csv(index=False, sep="|"),
    "German": CLEAN.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "declared separator": "sep=;\n" + CLEAN.to_csv(index=False, sep=";"),
    "American": CLEAN.to_csv(index=False, float_format="{:,}".format, date_format="%m/%d/%Y"),
    "month names": CLEAN.to_csv(index=False, date_format="%d %b %Y"),
    "day numbers": CLEAN.assign(Date=range(45300, 45324, 3)).to_csv(index=False),
    "all quoted": CLEAN.to_csv(index=False, quoting=1),
    "R": CLEAN.to_csv(index=False, na_rep="NA"),
    "error cell": CLEAN.to_csv(index=False, na_rep="#DIV/0!"),
    "minus sign": CSV.replace("-2.75", "\u22122.75"),
    "Windows": CSV.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": CSV.replace("\n", "\r").encode("mac_roman"),
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "UTF-16 unmarked": CSV.encode("utf-16-le"),
    "decomposed accents": CSV.replace("ü", "u\u0308"),
    "gzip": gzip.compress(CSV.encode()),
    "title": lines("Scaffolds, second batch", "Exported,2025-01-01", "", HEAD, *BODY),
    "group headings": lines("Sample,,Settings,,", HEAD, *BODY),
    "fenced": lines("```csv", HEAD, *BODY, "```"),
    "units": lines(HEAD, ",,µm,%,", *BODY),
    "blank rows": lines("", HEAD, ",,,,", *BODY[:7], "  ", *BODY[7:], ",,,,"),
    "blank columns": lines(*(f",{line}," for line in [HEAD, *BODY])),
    "header alone ends in a separator": lines(HEAD + ",", *BODY),
    "repeated header": lines(HEAD, *BODY[:4], HEAD, *BODY[4:]),
    "totals and a remark": lines(CSV + "Total,,4220,2464.5,", "Source: the lab book"),
    "statistics": lines(CSV + "Mean,,527.5,1.5,", "SD,,3.5,0.5,", "SEM,,1.5,0.5,"),
    "sparse footer": lines(CSV, ",,527.5,,"),
    "xlsx": written(lambda file: CLEAN.to_excel(file, index=False, startrow=2, startcol=1)),
    "ods": written(lambda file: CLEAN.to_excel(file, index=False, engine="odf")),
    "Parquet": written(CLEAN.to_parquet),
    "numbers as text": written(lambda file: CLEAN.astype(str).to_excel(file, index=False)),
    "notes and a merged title": workbook(Notes=[["Read me"]], Data=[["Title"], *CELLS, "A1:E1"]),
}


@pytest.mark.parametrize("content", VARIANTS.values(), ids=VARIANTS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(read, content):
    pd.testing.assert_frame_equal(read(content), CLEAN)


@pytest.mark.parametrize(
    ("text", "encoding"), [("Москва и область", "cp1251"), ("東京大学の附属病院", "cp932")]
)
def test_other_scripts_are_guessed_on_record(read, text, encoding):
    table = read(f"site,n\n{text},1\n{text},2\n".encode(encoding))
    assert table["site"].tolist() == [text, text]
    assert f'data.encoding: "{encoding}"' in table.attrs["notes"][0]


def test_every_guess_about_the_layout_can_be_overridden(read):
    assert read(VARIANTS["totals and a remark"], last_line=10)["ID"].iloc[-1] == "Total"
    assert (
        len(
            read(
                CSV,
                header_line=0,
                types={"column 3": "text", "column 5": "text"},
                stray_text="missing",
            )
        )
        == 9
    )
    assert read(VARIANTS["title"], header_line=4, first_line=7)["ID"].iloc[0] == "S-2"
    assert list(read("a;b,c\n1;2,3\n", separator=",")) == ["a;b", "c"]


@pytest.mark.parametrize(
    "content",
    [
        "id,x,y\na1,1,2\na2,3,4\na3,5,6\na4,,",
        "smoker,x\nY,1\nY,2\nY,3\nN,4",
        "ink,x,y\nAlginate,1,2\nGelatin,3,4\nAgar,5,6\nHyaluronic acid,,",
        "id,x,y,z\nS1,ND,trace,R\nS2,1,2,S\nS3,3,4,S\nS4,5,6,S",
        "x,y\nNA,NA\n1,2\n3,4\n5,6",
        "Sample,Class,7157,672,1956\na,u,1,5,2\nb,v,2,1,7\nc,u,9,3,3\nd,v,4,4,8",
    ],
)
def test_unusual_first_and_last_rows_are_still_data(read, content):
    assert len(read(content, stray_text="missing")) == 4


def test_limits_of_detection_are_strays_and_other_mixtures_go_on_record(read, column):
    with pytest.raises(SamefoldError, match="'<LOD' on line 2, 'BLQ' on line 3"):
        column(["<LOD", "BLQ", "0.5", "0.7"])
    mixed = "id,x\n" + "".join(
        f"r{i},{f'clot {chr(65 + i)}' if i % 2 else i / 7}\n" for i in range(30)
    )
    assert "many numbers, but is text for its 'clot B'" in read(mixed).attrs["notes"][0]
    assert "'.' before decimals" in read("x;y\n1.250;a\n12.000;b").attrs["notes"][-1]


@pytest.mark.parametrize(
    ("content", "header", "rows"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n6.0,2.2,other", ["column 1", "column 2", "column 3"], 3),
        ("id,2000,2003,2006\na,0.5,0.1,0.7\nb,0.2,0.9,0.1", ["id", "2000", "2003", "2006"], 2),
        ("x,x,x (2),\n1,2,3,4\n5,6,7,8", ["x", "x (3)", "x (2)", "column 4"], 2),
        ('"a" "b"\n"1" 0.5 3\n"2" 0.7 3', ["column 1", "a", "b"], 2),
        ("Cell line\nHeLa S3\nCHO\nHUVEC", ["Cell line"], 3),
        ("id,tags\n1,a;b\n2,c;d", ["id", "tags"], 2),
        ('"two\nlines",=1+1,<b>\n1,2,3', ["two\nlines", "=1+1", "<b>"], 1),
    ],
)
def test_headers(read, content, header, rows):
    table = read(content)
    assert (list(table), len(table)) == (header, rows)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.5", "n/a", "-", "None", "2"], [1.5, None, None, None, 2]),
        (["None", "UV", "-", "null", "N/A"], ["None", "UV", "-", "null", None]),
        (["None", "1", "2"], ["None", "1", "2"]),
        (["EU", "NA", "AS"], ["EU", "NA", "AS"]),
        (["mild", "NA", "severe"], ["mild", None, "severe"]),
        (["Na", "K", "Ca"], ["Na", "K", "Ca"]),
        (["007", "012", "100"], ["007", "012", "100"]),
        (["3T3", "293", "4T1", "HeLa"], ["3T3", "293", "4T1", "HeLa"]),
        (["34", "08", "61", "09", "45", "27", "70"], [34, 8, 61, 9, 45, 27, 70]),
        ([f"{n}{'0' * 15}" for n in (12, 7, 31)], [12e15, 7e15, 31e15]),
        (["12%", "50 %", "0"], [0.12, 0.5, 0]),
        (["12 mm", "3", "0.5 mm"], [12, 3, 0.5]),
        (["500", "10⁴", "2.5×10⁶", "3 x 10^-2"], [500, 1e4, 2.5e6, 0.03]),
        (["12", "-999", "40", "-99"], [12, None, 40, None]),
        (["-20", "-9999", "35000", "4"], [-20, None, 35000, 4]),
        (["95", "96", "97", "97", "98", "98", "99", "99"], [95, 96, 97, 97, 98, 98, 99, 99]),
        (["77", "77", "293", "300"], [77, 77, 293, 300]),
        (["12 mm", "0.5 mm"], [12, 0.5]),
        (["1,250", "2,500,000", "7"], [1250, 2500000, 7]),
        (["1.250", "2.500,5"], [1250, 2500.5]),
        (["1 999,813", "2 000,229"], [1999.813, 2000.229]),
        (["1 234,5", "1'000"], [1234.5, 1000]),
        (["0.5", "0,7", "1.25"], [0.5, 0.7, 1.25]),
        (["1.250", "2"], [1.25, 2]),
        (["12 min 2024", "3 May 2024", "1-2", "May"], ["12 min 2024", "3 May 2024", "1-2", "May"]),
        (["3 Januar 2024", "Jan 3, 2024", "2024-01-03T00:00+02:00"], [dt.datetime(2024, 1, 3)] * 3),
        (["13/02/2024", "01/02/2024"], [dt.datetime(2024, 2, 13), dt.datetime(2024, 2, 1)]),
    ],
)
def test_cells(column, cells, expected):
    assert column(cells) == expected


def test_stray_text_among_numbers_is_named_cell_by_cell_with_its_remedies(column):
    cells = ["1", "<0.5", "2.5", "12 (approx.)", "3"]
    named = r"(?s)'<0.5' on line 3, '12 \(approx.\)' on line 5 of data.csv.*> stray_text="
    with pytest.raises(SamefoldError, match=named):
        column(cells)
    assert column(cells, stray_text="missing") == [1, None, 2.5, None, 3]
    assert column(cells, stray_text="number") == [1, 0.5, 2.5, 12, 3]
    assert column(cells, replace={"<0.5": 0.25, "12 (approx.)": None}) == [1, 0.25, 2.5, None, 3]
    assert column(cells, types={"X": "text"}) == cells


@pytest.mark.parametrize("cell", ["3-5", "2³", "<10⁶", "inf", "1_000x2", "1e999x1"])
def test_no_number_is_invented_from_a_cell_that_holds_none_or_two(column, cell):
    with pytest.raises(SamefoldError, match="on line 5"):
        column(["1", "2", "3", cell], stray_text="number")


@pytest.mark.parametrize(
    ("cells", "key", "value", "first"),
    [
        (["1,250", "950"], "decimal", ",", 1.25),
        (["1,250", "950"], "decimal", ".", 1250),
        (["01/02/2024", "03/04/2024"], "day_first", False, dt.datetime(2024, 1, 2)),
    ],
)
def test_an_ambiguous_column_asks_and_the_answer_settles_it(column, cells, key, value, first):
    with pytest.raises(SamefoldError, match=rf"(?s)'{cells[0]}' on line 2.*> {key}="):
        column(cells)
    assert column(cells, **{key: value})[0] == first


def test_other_columns_settle_the_decimal_mark_but_never_a_stored_number(read):
    assert read("a;b\n1.250;0,5\n950;1,5")["a"].tolist() == [1250, 950]
    assert read(workbook(s=[["a", "b"], [1.251, "0,5"], [950, "1,5"]]))["a"].tolist() == [
        1.251,
        950,
    ]


def test_missing_words_can_be_set_per_column(column):
    assert column(["1.5", "-999", "-999.0"], missing=[-999]) == [1.5, None, None]
    assert column(["mild", "NA"], missing={"x": []}) == ["mild", "NA"]


def test_a_study_merged_over_rows_fills_them(read):
    rows = [["study", "x"], ["A", 1], [None, "12"], [None, 3], ["B", 4], "A2:A4"]
    assert read(workbook(s=rows)).to_dict("list") == {"study": list("AAAB"), "x": [1, 12, 3, 4]}


def test_sheets_are_listed_when_several_could_be_meant(read):
    content = workbook(Notes=[["Read me"]], Spring=CELLS, Autumn=CELLS[:5])
    with pytest.raises(SamefoldError, match="tables on the sheets 'Spring', 'Autumn'"):
        read(content)
    assert len(read(content, sheet="autumn")) == len(read(content, sheet=3)) == 4


def test_formulas_without_results_and_short_lines_go_on_record(read):
    assert "formulas" in read(workbook(s=[["a", "b"], [1, "=A2"], [2, 3]])).attrs["notes"][0]
    assert (
        "Line 3 of data.csv has fewer cells" in read("a,b,c\n1,2,3\n4,5\n6,7,8").attrs["notes"][0]
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows of data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 of data.csv has 3 cells, but the header has 2"),
        ('a,b\n1,"open\n2,x\n3,"y"\n', "Line 2 of data.csv opens a quote"),
        (b"%PDF-1.7 ...", "not text or a spreadsheet"),
        (VARIANTS["xlsx"][:900], "cannot be opened as a workbook"),
        (VARIANTS["gzip"][:40], "gzip data are damaged"),
        (b"PAR1 and no more", "cannot be opened as Parquet"),
    ],
    ids=lambda value: None if isinstance(value, str) else "bytes",
)
def test_a_broken_file_names_its_fault(read, content, message):
    with pytest.raises(SamefoldError, match=message):
        read(content)


def test_files_past_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(SamefoldError, match="more than 100,000 columns"):
        read("1," * 100_002)
    far_cell = openpyxl.Workbook()
    far_cell.active["A1"], far_cell.active["XFD999999"] = "a", "stray"
    with pytest.raises(SamefoldError, match="more than 100,000,000 cells"):
        read(written(far_cell.save))

    monkeypatch.setitem(limits.LIMITS, "rows", 100)
    monkeypatch.setitem(limits.LIMITS, "bytes", 50_000)
    with pytest.raises(SamefoldError, match="more than 100 rows"):
        read("a,b\n" + "1,2\n" * 250)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", "0" * 10**6)
    for expanding in (gzip.compress(b"0" * 10**6), buffer.getvalue()):
        with pytest.raises(SamefoldError, match="bytes once unpacked"):
            read(expanding)


def is_no_code(number):
    return not re.fullmatch(r"-1|-?(7+|8+|9+[78]?)", str(int(number)))


@given(
    st.lists(
        st.tuples(
            st.floats(-1e9, 1e9).filter(is_no_code),
            st.integers(-999, 999).filter(is_no_code),
            st.sampled_from(CLEAN["Site, or lab"].tolist()),
        ),
        min_size=1,
        max_size=12,
    ),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), ("|", ".")]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_what_pandas_writes_comes_back(read, rows, dialect, encoding):
    table = pd.DataFrame([(0.25, 0, "Oslo"), *rows], columns=["real", "whole", "text"])
    content = table.to_csv(index=False, sep=dialect[0], decimal=dialect[1]).encode(encoding)
    pd.testing.assert_frame_equal(read(content), table, check_exact=True)


PIECES = [
    *',;\t|"\n\r .-%<#\x00',
    "\n",
    "\n",
    "1",
    "250",
    "a",
    "NA",
    "e9",
    "Total",
    "1/2/2024",
    "µ",
    "²",
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join) | st.binary(max_size=80))
def test_any_bytes_give_a_table_or_our_own_error(read, content):
    try:
        table = read(content)
    except SamefoldError as error:
        assert "data.csv" in str(error)  # noqa: PT017
    else:
        assert table.columns.is_unique
        assert len(table) > 0


@pytest.mark.parametrize(
    ("path", "options", "shape", "oracle"),
    [
        ("mlate/mlate_v2.xlsx", {}, (1171, 77), lambda p: pd.read_excel(p, engine="openpyxl")),
        ("anuran_calls/Frogs_MFCCs.csv", {}, (7195, 26), pd.read_csv),
        ("qsar_biodeg/biodeg.csv", {}, (1055, 42), lambda p: pd.read_csv(p, sep=";").iloc[:, :42]),
        ("micromass/pure_spectra_metadata.csv", {}, (571, 2), lambda p: pd.read_csv(p, sep=";")),
        (
            "micromass/pure_spectra_matrix.csv",
            {},
            (571, 1300),
            lambda p: pd.read_csv(p, sep=";", header=None),
        ),
        (
            "ctg/CTG.xls",
            {"sheet": "Raw Data"},
            (2126, 40),
            lambda p: pd.read_excel(p, "Raw Data", engine="calamine").dropna(subset="NSP"),
        ),
    ],
)
def test_the_real_tables_read_as_they_are(shared, path, options, shape, oracle):
    ours, expected = read_table(shared / "data" / path, **options), oracle(shared / "data" / path)
    assert ours.shape == shape
    np.testing.assert_allclose(
        ours.select_dtypes("number"), expected.select_dtypes("number"), rtol=1e-12
    )
