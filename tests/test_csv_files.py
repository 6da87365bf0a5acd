"""A user's text is never written as a formula, and is read back as it was."""

import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from samefold.core.csv_files import read_csv, write_csv

TEXT = st.text("=+-@'\t\r\n \",/1.aé(", min_size=1, max_size=6)


def cells_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def is_run(cell):
    """A spreadsheet computes with a name, a bracket or a second operand after such a start."""
    signed = cell.startswith(("+", "-")) and (set(cell) & set("aé(=@") or "1+" in cell)
    return signed or cell.startswith(("=", "@", "\t", "\r"))


@given(
    st.lists(TEXT, min_size=1, max_size=8), TEXT, st.sampled_from([object, "string", "category"])
)
def test_no_cell_or_header_is_a_formula_and_all_come_back(tmp_path, texts, header, dtype):
    table = pd.DataFrame({"id": pd.Series(texts, dtype=dtype), header: -1.5})
    write_csv(path := tmp_path / "table.csv", table)
    written = cells_of(path)
    assert len(written) == 1 + len(texts)
    assert not any(is_run(cell) for row in written for cell in row)
    back = read_csv(path)
    assert (list(back), back["id"].tolist()) == (["id", header], texts)
    assert back[header].tolist() == [-1.5] * len(texts)
    assert table["id"].tolist() == texts


@pytest.mark.parametrize(
    ("text", "written"),
    [(text, text) for text in ("-", "+", "+/-", "++", "-1.5", "+3", "-2,5", "-1e-05", "-5%", "'a")]
    + [(text, f"'{text}") for text in ("=1+1", "-1+1", "+A1", "@x", "-80 freezer", "'=1", " =1")],
)
def test_only_what_could_be_run_gets_an_apostrophe(tmp_path, text, written):
    mixed = pd.DataFrame({"any": [text, 2, None], "x": [-np.inf, 1, 2]}, index=[0, 0, 1])
    write_csv(path := tmp_path / "table.csv", mixed)
    assert cells_of(path)[1:] == [[written, "-inf"], ["2", "1.0"], ["", "2.0"]]
    before = path.read_bytes()
    write_csv(path, read_csv(path, all_text=True))
    assert path.read_bytes() == before


def test_a_table_without_apostrophes_is_read_as_it_is(tmp_path):
    (path := tmp_path / "table.csv").write_text("y_true,=x\n=1+1,1\n'-,2\n")
    assert read_csv(path).to_dict("list") == {"y_true": ["=1+1", "'-"], "=x": [1, 2]}
