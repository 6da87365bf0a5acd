"""A matrix's bins, names and gaps, and that new spectra are read as the study's were."""

from dataclasses import asdict
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from builders import table_of, task_of
from samefold import SamefoldError
from samefold.analysis.spectrum_quality import examples_table, quality_table
from samefold.core.settings import Preparation, Reading, Spectra, Validation
from samefold.data.spectra.bin_columns import layout_of_table
from samefold.data.spectra.collection import with_spectra
from samefold.data.tables.table_file import load_table
from samefold.folds.audit.audit import audit
from samefold.workflow.config.study import load_study
from samefold.workflow.using.intake import Intake
from samefold.workflow.using.new_spectra import new_spectra

ROWS, BINS = 14, 12
RNG = np.random.default_rng(0)
VALUES = RNG.integers(100, 900, (ROWS, BINS)) / 4
MASSES = np.sort(RNG.uniform(2000, 12000, BINS)).round(1)
HEADERS = {
    "masses": list(map(str, MASSES)),
    "prefixed": [f"X{mass}" for mass in MASSES],
    "numbered": [f"V{n + 1}" for n in range(BINS)],
    "from zero": list(map(str, range(BINS))),
    "words": [f"protein {letter}" for letter in "lkjihgfedcba"],
}
LABELS = pd.DataFrame(
    {
        "tube": [f"t{n}" for n in range(ROWS)],
        "y": RNG.permutation(np.arange(ROWS) % 2),
        "patient": np.arange(ROWS) // 2 + 301,
        "mic": RNG.uniform(0, 8, ROWS).round(2),
    }
)
AS_GIVEN = {"transform": "none", "normalise": False}


@pytest.fixture
def read(tmp_path):
    """A study of a matrix, through its config. Without `labels`, the one file is both."""

    def read(matrix, labels=LABELS, target="y", spectra=AS_GIVEN, data=(), **written):
        matrix.to_csv(path := tmp_path / "m.csv", **{"index": False} | written)
        config = {
            "name": "s",
            "data": {"path": "labels.csv", **dict(data)},
            "spectra": {"matrix": str(path), **spectra},
            "targets": {"t": {"column": target}},
        }
        study = load_study(config)
        table = load_table(path, Reading()) if labels is None else table_of(labels)
        return with_spectra(table, study.spectra, study.preparation)

    return read


def said(table, code):
    return " ".join(finding.message for finding in table.findings if finding.code == code)


@settings(max_examples=25)
@given(st.sampled_from(list(HEADERS)), st.booleans(), st.booleans(), st.integers(0, 999))
def test_only_bins_reach_a_model_and_rows_go_by_their_names(read, kind, one_file, comma, seed):
    rng, matrix = np.random.default_rng(seed), pd.DataFrame(VALUES, columns=HEADERS[kind])
    for name in LABELS:
        matrix.insert(rng.integers(matrix.shape[1] + 1), name, LABELS[name])
    table = read(
        matrix if one_file else matrix.iloc[rng.permutation(ROWS)],
        None if one_file else LABELS,
        data={"group": "patient", "ignore": ["mic"]},
        **{"sep": ";", "decimal": ","} if comma else {},
    )
    np.testing.assert_array_equal(table.spectra.matrix, VALUES)
    assert all(repr(name) in said(table, "reading.not_bins") for name in ("y", "patient", "mic"))


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("classes", [[0, 1], ["R", "S"]])
def test_a_target_among_unnamed_columns_is_known_by_its_values(read, header, classes):
    matrix = pd.DataFrame(VALUES, columns=HEADERS["numbered"]).assign(V13=LABELS["y"])
    table = read(matrix, LABELS.assign(y=np.array(classes)[LABELS["y"]]), header=header)
    np.testing.assert_array_equal(table.spectra.matrix, VALUES)
    assert "(which repeats 'y')" in said(table, "reading.not_bins")
    alone = read(matrix, None, "V13" if header else "column 13", header=header)
    np.testing.assert_array_equal(alone.spectra.matrix, VALUES)


def test_a_peak_that_marks_a_class_and_a_bin_with_a_namesake_stay(read):
    matrix = pd.DataFrame(np.column_stack([VALUES[:, 1:], LABELS["y"]]), columns=HEADERS["masses"])
    assert read(matrix).spectra.matrix.shape[1] == BINS
    matrix = pd.DataFrame(VALUES, columns=HEADERS["numbered"])
    table = read(matrix, LABELS.rename(columns={"y": "V1"}), "V1")
    np.testing.assert_array_equal(table.spectra.matrix, VALUES)


def test_names_without_a_header_join_too_and_a_few_shared_ones_are_enough(read):
    order = np.random.default_rng(1).permutation(ROWS)
    for ids in (LABELS["tube"], 7 * np.arange(ROWS) + 100):
        matrix = pd.DataFrame(VALUES, ids).iloc[order]
        table = read(matrix, LABELS.assign(tube=ids), header=False, index=True)
        np.testing.assert_array_equal(table.spectra.matrix, VALUES)
    names = [*(f"other{n}" for n in range(ROWS - 3)), "raw/t0.txt", "T1", "t02"]
    matrix = pd.DataFrame(VALUES, names, HEADERS["masses"])
    table = read(matrix, spectra=AS_GIVEN | {"unusable": "drop"}, index=True)
    np.testing.assert_array_equal(table.spectra.matrix[table.spectra.usable], VALUES[-3:])


@pytest.mark.parametrize(
    ("theirs", "ours"), [(list("abcdefghijklmn"), LABELS["tube"]), (None, range(ROWS)[::-1])]
)
def test_names_that_cannot_be_matched_stop_the_study(read, theirs, ours):
    table = read(
        pd.DataFrame(VALUES, theirs, HEADERS["masses"]), LABELS.assign(tube=ours), index=True
    )
    for accept, stopping in (({}, ["unreadable.names"]), ({"unreadable": ["tube"]}, [])):
        found = audit(table, [task_of(table)], [], Validation(), 0, {}, accept)
        assert [finding.code for finding in found if finding.stops] == stopping


@pytest.mark.parametrize("gap", ["NA", "", "n.d."])
def test_a_gap_is_no_peak_but_an_empty_row_is_no_spectrum(read, gap):
    absent = np.random.default_rng(2).random(VALUES.shape) < 0.2
    absent[:, 0] = absent[5] = True
    matrix = pd.DataFrame(np.where(absent, np.nan, VALUES), LABELS["tube"], HEADERS["masses"])
    table = read(matrix, spectra=AS_GIVEN | {"unusable": "drop"}, index=True, na_rep=gap)
    np.testing.assert_array_equal(table.spectra.matrix, VALUES * ~absent)
    assert np.flatnonzero(~table.spectra.usable).tolist() == [5]
    assert f"{absent.sum() - BINS} cells in 13 of 14" in said(table, "reading.absent_peaks")


def test_a_line_that_was_cut_short_and_a_stray_word_are_no_absent_peaks(read, tmp_path):
    matrix = pd.DataFrame(VALUES, LABELS["tube"], HEADERS["masses"])
    read(matrix, index=True)
    (path := tmp_path / "m.csv").write_text(path.read_text()[:-30])
    with pytest.raises(SamefoldError, match=r"1 of 14 .*\n.*row 13 .* cut short"):
        with_spectra(table_of(LABELS), Spectra(matrix=path), Preparation())
    with pytest.raises(SamefoldError, match="is not numbers: it has 'oops'"):
        read(matrix.replace(VALUES[3, 3], "oops"), index=True)


def test_a_refusal_of_many_spectra_is_short(tmp_path):
    for n in range(60):
        (tmp_path / f"s{n}.txt").write_text("" if n else "2500 4\n3000 9\n")
    table = table_of({"file": [f"s{n}" for n in range(200)]})
    with pytest.raises(SamefoldError, match="199 of 200") as refusal:
        with_spectra(table, Spectra(root=tmp_path, column="file"), Preparation())
    assert len(str(refusal.value).splitlines()) <= 11


@pytest.mark.parametrize("header", [True, False])
def test_matched_peaks_have_no_noise_and_another_mass_is_named(read, header):
    rng = np.random.default_rng(3)
    masses = np.sort(rng.choice(np.arange(2000, 14000), 400, replace=False)) + 0.25
    peaks = rng.uniform(20, 200, 400) * rng.normal(1, 0.02, (ROWS, 400))
    table = read(pd.DataFrame(peaks, columns=masses), header=header)
    assert table.spectra.records["snr"].isna().all()
    assert not said(table, "quality.noisy")
    other = read(pd.DataFrame(peaks, columns=masses + 0.5 * (np.arange(400) == 77))).spectra
    with pytest.raises(SamefoldError, match=f"bin 78: m/z {masses[77]} in .* {masses[77] + 0.5}"):
        other.require_masses(masses, table.spectra.centre, "new")


@pytest.mark.parametrize("kind", HEADERS)
def test_an_external_matrix_gives_the_studys_bins_and_not_its_target(read, tmp_path, kind):
    bins = pd.DataFrame(VALUES, columns=HEADERS[kind])
    layout = layout_of_table(read(bins))
    bins.join(LABELS).iloc[::-1, ::-1].to_csv(path := tmp_path / "other.csv", index=False)
    source, how = Spectra(matrix=path), Preparation(**AS_GIVEN)
    other = with_spectra(table_of(LABELS), source, how, strict=False, layout=layout)
    np.testing.assert_array_equal(other.spectra.matrix, VALUES)


def finished(table, source, how):
    """What reading new spectra takes from a results folder."""
    tables = {"spectrum_examples": examples_table, "spectrum_quality": quality_table}
    results = SimpleNamespace(
        study=SimpleNamespace(preparation=how, selection=SimpleNamespace(id=None)),
        provenance={"config": {"preparation": asdict(how)}},
        has=tables.__contains__,
        table=lambda name: (
            tables[name]({"": table})
            .astype({"protocol": object})
            .assign(protocol=None)
            .fillna(np.nan)
        ),
    )
    return Intake.of_spectra(results, source, [finding.details for finding in table.findings])


@settings(max_examples=40)
@given(
    st.sampled_from([*HEADERS, None]),
    st.lists(st.integers(0, ROWS - 1), min_size=1, unique=True),
    st.sets(st.sampled_from(list(LABELS))),
    st.integers(0, 999),
)
def test_a_new_row_is_read_alike_whatever_the_other_rows_and_the_order_of_columns(
    read, tmp_path, kind, rows, extra, seed
):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(VALUES.shape) < 0.1, np.nan, VALUES.round())
    values[:, 0] = rng.permutation(ROWS) + 1.0  # sorted, it looks like row numbers
    bins = pd.DataFrame(values, columns=HEADERS.get(kind))
    written = {"header": bool(kind), "na_rep": "NA"}
    training = pd.DataFrame(VALUES, columns=bins.columns).join(LABELS[["y"]])
    study = finished(read(training, **written), Spectra(matrix="m.csv"), Preparation(**AS_GIVEN))
    rows = sorted(rows, key=lambda row: values[row, 0]) if seed % 2 else rows
    new = bins.join(LABELS[sorted(extra if kind else extra & {"y"})]).iloc[rows]
    new = new.iloc[:, rng.permutation(new.shape[1])] if kind else new
    new.to_csv(tmp_path / "new.csv", index=False, **written)
    table, _, carried = new_spectra(study, tmp_path / "new.csv")
    np.testing.assert_array_equal(table.spectra.matrix, np.nan_to_num(values[rows]))
    assert not kind or set(carried) == extra


def test_a_new_matrix_that_lacks_a_named_bin_is_refused(read, tmp_path):
    bins = pd.DataFrame(VALUES, columns=HEADERS["words"])
    study = finished(read(bins), Spectra(matrix="m.csv"), Preparation())
    bins.rename(columns={"protein c": "protein z"}).to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(SamefoldError, match="no column 'protein c'"):
        new_spectra(study, tmp_path / "new.csv")


def test_a_new_file_is_found_on_its_own_and_prepared_as_the_studys_were(tmp_path):
    mz, rng = np.linspace(2000, 2600, 300), np.random.default_rng(0)
    counts = {name: rng.poisson(50 + 400 * np.exp(-((mz - 2300) ** 2) / 90)) for name in "abc"}
    files = {f"raw/{n}": counts[n] for n in "ab"} | {"new/tiny": counts["a"] * 1e-12}
    for name, values in (files | {"new/b": counts["c"], "raw/c": counts["c"]}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        np.savetxt(tmp_path / f"{name}.txt", np.column_stack([mz, values]))
    source, how = Spectra(root=str(tmp_path / "raw"), column="f"), Preparation(max_mz=2600)
    trained = with_spectra(table_of({"f": list("abc")}), source, how)
    expected = dict(zip(["tiny", "b"], trained.spectra.matrix[[0, 2]], strict=True))
    for names in (["b"], ["a", "b", "c"], ["tiny", "b"]):
        pd.DataFrame({"f": names, "n": 1}).to_csv(listing := tmp_path / "new/list.csv", index=False)
        table = new_spectra(finished(trained, source, how), listing)[0]
        for name in expected.keys() & names:
            np.testing.assert_allclose(table.inputs(names.index(name)), expected[name], atol=1e-6)
