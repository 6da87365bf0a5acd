"""Which new rows are flagged, and how each can be recognised in the predictions."""

import numpy as np
import pandas as pd
import pytest

from builders import table_of
from samefold.core.settings import Block
from samefold.data.spectra.matrix import spectrum_names
from samefold.data.table import Table
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.numeric import strayness
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.workflow.using.new_rows import id_of, with_input


def fitted_on(table, rows, *rules):
    return Preprocessor.fit(plan_columns(table, list(table.values), rules), table.values[:rows])


def test_strayness_is_what_leaving_each_row_out_gives():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((8, 20)) < 0.2, np.nan, rng.standard_t(2, (8, 20)))
    expected = []
    for row, cells in enumerate(values.T):
        others = np.delete(values, row, axis=1)
        low, high = np.nanmin(others, axis=1), np.nanmax(others, axis=1)
        expected.append(np.nanmax([0, *np.maximum(cells - high, low - cells) / (high - low)]))
    nothing_to_go_by = [[np.nan] * 20, [1] + [np.nan] * 19, [1] + [0] * 19]
    np.testing.assert_allclose(strayness(np.vstack([values, nothing_to_go_by])), expected)


@pytest.mark.parametrize(("draw", "width"), [("normal", 10), ("lognormal", 200)])
def test_ordinary_rows_are_rarely_flagged_and_a_wild_value_always_is(draw, width):
    rng, shares = np.random.default_rng(0), []
    for _ in range(24):
        values = pd.DataFrame(getattr(rng, draw)(size=(200, width))).add_prefix("x")
        table = Table("drawn", values, values, np.arange(200))
        fitted, new = fitted_on(table, 100), values[100:]
        shares.append(np.mean([bool(reason) for reason in fitted.unfamiliar(new)]))
    assert np.mean(shares) < 0.05
    assert all("'x3' is -999, far" in reason for reason in fitted.unfamiliar(new.assign(x3=-999)))
    assert fitted.unfamiliar(new[:1] * 0 + 1e4)[0].endswith(f"; and {width - 5} more")


@pytest.mark.parametrize("transform", ["none", "log1p"])
def test_a_flag_names_the_column_and_its_value_in_the_users_own_terms(transform):
    table = table_of(
        {
            "dose": [10, 20, 20, 10, 24, 26, None],
            "agar": [0, 0, 0, 0, 0, 0, 1.5],
            "pH": [7.4, 7.4, 7.4, 7.4, 7.4, 7.4, 6],
            "day": ["2020-01-01", "2020-02-01"] * 2 + ["", "2020-01-15", "2031-05-06"],
            "line": ["a", "b", "a", "b", "", "a", "c"],
        }
    )
    rule = Block(columns=["dose", "agar", "pH"], transform=transform)
    assert fitted_on(table, 4, rule).unfamiliar(table.values[4:]) == [
        "",
        "'dose' is 26, far outside the 10 to 20 seen in training",
        "'agar' is 1.5, but was never used in training; "
        "'pH' is 6, but was always 7.4 in training; "
        "'day' is 2031-05-06, far outside the 2020-01-01 to 2020-02-01 seen in training; "
        "'line' was never 'c' in training",
    ]


@pytest.mark.parametrize(
    ("ids", "columns"),
    [(["01", "1"], []), (["1", "1"], ["SAMPLE", "x"]), (["1", ""], ["SAMPLE", "x"])],
)
def test_an_id_stands_for_the_inputs_columns_only_if_it_tells_the_rows_apart(ids, columns):
    typed = {"SAMPLE": ids, "x": ["5", "6"]}
    written = with_input(pd.DataFrame({"row": [0, 1]} | id_of(typed, "Sample")), typed)
    assert (list(written), written["id"].tolist()) == (["row", "id", *columns], ids)


def test_a_matrix_of_spectra_keeps_its_names(tmp_path):
    listing, path = table_of({"spectrum": ["a", "b"]}), tmp_path / "new.csv"
    path.write_text("sample,2000,2003\n007,0.5,1\n012,0.25,3\n")
    assert spectrum_names(path, listing) == {"sample": ["007", "012"]}
    path.write_text("0.5,1\n0.25,3\n")
    assert spectrum_names(path, listing) == {}
