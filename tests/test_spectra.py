import base64
import gzip
import tarfile
import zlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from builders import table_of, task_of
from samefold import SamefoldError, prepare_spectrum, read_spectrum
from samefold.core.settings import Preparation, Spectra
from samefold.data.spectra.collection import with_spectra
from samefold.data.spectra.matrix import read_matrix
from samefold.data.spectra.spectrum_file import load_spectrum
from samefold.models.memory import check_memory
from samefold.models.registry import configured
from samefold.targets.external import external_task

MZ, COUNTS = 2000.25 + 1.5 * np.arange(30), 10.0 + np.arange(30) % 7
FRAME = pd.DataFrame({"mass": MZ, "intensity": COUNTS})


def terms(*names):
    """Each under an accession that no vocabulary has yet."""
    return "".join(f'<cvParam cvRef="MS" accession="MS:9" name="{n}" value=""/>' for n in names)


def mzml(packing="zlib compression", kind="profile spectrum"):
    arrays = "".join(
        f'<binaryDataArray><referenceableParamGroupRef ref="a"/>{terms(name)}'
        f"<binary>{base64.b64encode(zlib.compress(values.astype('<f8'))).decode()}</binary></binaryDataArray>"
        for name, values in (("m/z array", MZ), ("intensity array", COUNTS))
    )
    return (
        f'<mzML><referenceableParamGroup id="a">{terms("64-bit float", packing)}'
        f"</referenceableParamGroup><spectrum>{terms(kind)}"
        f"<binaryDataArrayList>{arrays}</binaryDataArrayList></spectrum></mzML>"
    )


def mzxml(processing="", scan=""):
    peaks = base64.b64encode(FRAME.to_numpy().astype(">f4").tobytes()).decode()
    return (
        f'<mzXML><msRun><dataProcessing {processing}/><scan num="1" {scan}>'
        f'<peaks precision="32" byteOrder="network">{peaks}</peaks></scan></msRun></mzXML>'
    )


FORMS = {
    "spaces": FRAME.to_csv(sep=" ", header=False, index=False),
    "comments and quoted header": '# strain 1\n# 2024 run\n"mass" "intensity"\n'
    + FRAME.to_csv(sep=" ", header=False, index=False),
    "a wordy comment": "# intact cell mass spectrum\n"
    + FRAME.to_csv(sep=" ", header=False, index=False),
    "point numbers": FRAME.to_csv(index_label="Point"),
    "decimal comma and space": FRAME.assign(intensity=COUNTS.astype(int)).to_csv(
        sep=" ", decimal=",", index=False, header=False
    ),
    "aligned": FRAME.to_string(index=False),
    "comma and space": FRAME.to_csv(index=False).replace(",", ", "),
    "decimal comma": FRAME.to_csv(sep=";", decimal=",", index=False, header=False),
    "decimal comma and tab": FRAME.to_csv(sep="\t", decimal=",", index=False),
    "quoted": FRAME.to_csv(quoting=1, index=False),
    "columns swapped": FRAME[["intensity", "mass"]].to_csv(index=False),
    "swapped under other names": FRAME[["intensity", "mass"]].to_csv(
        index=False, header=["binned_intensity", "bin_mass"]
    ),
    "row numbers": FRAME.to_csv(header=False),
    "more columns": FRAME.assign(snr=3).to_csv(index=False),
    "descending": FRAME[::-1].to_csv(index=False),
    "UTF-16": FRAME.to_csv(index=False, lineterminator="\r\n").encode("utf-16"),
    "gzip": gzip.compress(FRAME.to_csv(index=False).encode()),
    "mzML": mzml(),
    "mzXML": mzxml(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "s.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_spectrum(tmp_path / "s.txt")

    return read


@pytest.mark.parametrize("content", FORMS.values(), ids=FORMS)
def test_every_usual_form_gives_the_same_spectrum(read, content):
    np.testing.assert_array_equal(read(content), [MZ, COUNTS])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "s.txt is empty"),
        (FRAME.to_csv(index=False).replace("2000.25", "about 2000"), "'about 2000' on line 2"),
        (FORMS["spaces"].replace(" 12.0", " oops", 1), "'oops' on line 3 of s.txt"),
        (
            FRAME.assign(intensity=np.where(MZ[4] == MZ, np.nan, COUNTS)).to_csv(index=False),
            "missing on line 6",
        ),
        (FRAME["mass"].to_csv(index=False), "needs two columns"),
        (mzml()[:300], "damaged or cut short"),
        (mzml("MS-Numpress linear prediction compression"), "Numpress"),
        (mzml("external data"), "imzML.*ibd"),
    ],
    ids=range(8),
)
def test_a_broken_spectrum_names_its_fault(read, content, message):
    with pytest.raises(SamefoldError, match=message):
        read(content)


@settings(max_examples=400)
@given(
    st.sampled_from(["spaces", "decimal comma", "mzML", "mzXML"]),
    st.integers(0, 900),
    st.integers(0, 9),
    st.text('09.,; \n<>"e-=A', max_size=4),
)
def test_a_damaged_file_gives_a_spectrum_or_our_own_error(read, form, place, removed, inserted):
    text = FORMS[form]
    place %= len(text)
    try:
        mz, intensity = read(text[:place] + inserted + text[place + removed :])
    except SamefoldError:
        return
    assert len(mz) == len(intensity) > 0
    assert (np.diff(mz) >= 0).all()


@pytest.mark.parametrize(
    ("content", "centroided"),
    [
        (mzml(), False),
        (mzml(kind="centroid spectrum"), True),
        (mzxml(), False),
        (mzxml(scan='centroided="true"'), True),
        (mzxml(scan='centroided="false"'), False),
        (mzxml('centroided="true"'), True),
        (mzxml('centroided="1"'), True),
        (mzxml('centroided="true"', 'centroided="0"'), False),
    ],
    ids=range(8),
)
def test_xml_is_read_offline_and_says_whether_it_holds_peaks(
    tmp_path, monkeypatch, content, centroided
):
    monkeypatch.setattr("socket.getaddrinfo", lambda *_: pytest.fail("went to the network"))
    (tmp_path / "s").write_text(content)
    assert load_spectrum(tmp_path / "s").centroided is centroided


@pytest.mark.parametrize(
    ("name", "points", "base_peak"),
    [
        ("A1-0_A1.mzXML", 22431, [4210.261, 32594]),
        ("BTS_0_F9_1_1SLin.mzml", 21414, [9738.215, 21390]),
    ],
)
def test_real_xml_files_have_the_base_peak_that_they_declare(shared, name, points, base_peak):
    mz, intensity = read_spectrum(shared / "data/spectrum_formats" / name)
    assert len(mz) == points
    assert [mz[intensity.argmax()], intensity.max()] == pytest.approx(base_peak, abs=0.001)


@pytest.mark.filterwarnings("ignore:.*numbers of bins")
def test_a_file_of_several_spectra_warns(shared):
    with pytest.warns(UserWarning, match="holds 2 spectra"):
        read_spectrum(shared / "data/spectrum_formats/tiny1.mzML1.1.mzML")


def test_a_real_bruker_folder_gives_the_check_values(shared, tmp_path):
    with tarfile.open(shared / "data/species96/spectra.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    mz, intensity = read_spectrum(tmp_path / "species1/0_F10/1")
    assert (len(mz), intensity.max()) == (20882, 24684)
    assert [mz[0], mz[-1], mz[intensity.argmax()]] == pytest.approx(
        [1962.2222, 20146.5222, 2164.0839], abs=1e-4
    )


def bruker(folder, name="acqus", **changes):
    fields = {"TD": 4, "DELAY": 20000, "DW": 2, "ML1": 5e6, "ML2": 400, "ML3": -0.02, "BYTORDA": 1}
    (folder / name).write_text("".join(f"##${k}= {v} \r\n" for k, v in (fields | changes).items()))
    (folder / "fid").write_bytes(np.array([5, 6, 7, 8], ">i4").tobytes())
    return folder


@pytest.mark.parametrize("ml3", [-0.02, 0])
def test_bruker_masses_satisfy_the_calibration(tmp_path, ml3):
    mz, intensity = read_spectrum(bruker(tmp_path, ML3=ml3))
    np.testing.assert_allclose(
        400 + np.sqrt(1e12 / 5e6 * mz) + ml3 * mz, [20000, 20002, 20004, 20006]
    )
    assert intensity.tolist() == [5, 6, 7, 8]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"NTBCal": "<V1.0CTOF2CalibrationConstants 48 0.25>"}, "a cubic calibration"),
        ({"HPClUse": "yes", "HPClOrd": 4}, "high-precision"),
        ({"ML1": 0}, "no rising mass axis"),
        ({"ML2": "<>"}, "no number for ML2"),
        ({"HPClUse": "yes", "HPClOrd": 4, "HPClBLo": 700, "HPClBHi": 3200}, "high-precision"),
        ({"NTBCal": "<Order 4 minMass 700 maxMass 3200 bUse 1 end>"}, "high-precision"),
        ({"TD": 0}, "is empty"),
        ({"name": "other"}, "no acqu or acqus"),
    ],
)
def test_a_bruker_spectrum_is_refused_rather_than_given_wrong_masses(tmp_path, changes, message):
    with pytest.raises(SamefoldError, match=message):
        read_spectrum(bruker(tmp_path, **changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"HPClUse": "yes", "HPClOrd": 4, "HPClBLo": 0, "HPClBHi": 0},
        {"HPClUse": "yes", "HPClOrd": 4, "HPClBLo": "0.000", "HPClBHi": 3200},
        {"HPClUse": "yes", "HPClOrd": 0, "HPClBLo": 700, "HPClBHi": 3200},
        {"NTBCal": "<Order 0 minMass 0 maxMass 0 bUse 1 end>"},
    ],
)
def test_a_high_precision_calibration_that_was_never_fitted_is_none(tmp_path, changes):
    plain = read_spectrum(bruker(tmp_path))
    np.testing.assert_array_equal(read_spectrum(bruker(tmp_path, **changes)), plain)


def test_a_fid_that_ends_early_gives_the_points_that_it_has(tmp_path):
    whole = read_spectrum(bruker(tmp_path))
    with pytest.warns(UserWarning, match="fewer points"):
        np.testing.assert_array_equal(read_spectrum(bruker(tmp_path, TD=9)), whole)


def test_every_format_tells_what_it_can_of_the_acquisition(tmp_path):
    fields = {"AQ_DATE": "<2019-03-02T10:00>", "TgIDS": "<G_7>", "INSTRUM": "<A>", "InstrID": "<1>"}
    told = {"date": "2019-03-02T10:00", "plate": "G_7", "instrument": "A 1"}
    folder = {"original_folder": "D:/run 4"}
    fid = bruker(tmp_path, **fields, PATH=r"<D:\run 4\0_B12\1\1SLin>")
    assert load_spectrum(fid).acquired == told | folder
    head = (
        '<mzML><sourceFile name="fid" location="D:/run 4/0_B12/1/1SLin"/><instrumentConfiguration>'
        '<cvParam name="A"/><cvParam name="instrument serial number" value="1"/>'
        '</instrumentConfiguration><run startTimeStamp="2019-03-02T10:00"/>'
    )
    comments = "#  D:/run 4/0_B12/1/1SLin/fid\n# Acquired: 2019-03-02T10:00\n# Plate ID = G_7\n"
    run = (
        '<msRun><parentFile fileName="D:/run 4/s.raw"/><msModel value="A 1"/><plate plateID="G_7"/>'
    )
    for content, lacking in (
        (mzml().replace("<mzML>", head), "plate"),
        (mzxml().replace("<msRun>", run), "date"),
        (comments + FORMS["spaces"], "instrument"),
    ):
        (tmp_path / "s").write_text(content)
        assert load_spectrum(tmp_path / "s").acquired == {
            key: value for key, value in (told | folder).items() if key != lacking
        }


def profile(points, baseline=0.0):
    mz = np.linspace(1900**0.5, 20100**0.5, points) ** 2
    peaks = sum(h * np.exp(-0.5 * ((mz - m) / 8) ** 2) for m, h in ((3001.5, 400), (15001.5, 100)))
    return mz, peaks + baseline * np.exp(-mz / 9000)


def test_bins_hold_areas_whatever_the_density_of_sampling():
    dense, sparse = (prepare_spectrum(*profile(points)) for points in (40_000, 12_000))
    assert (dense.shape, dense.argmax(), dense.sum()) == ((6000,), 333, pytest.approx(1))
    assert dense[:3000].sum() == pytest.approx(2 / 3, abs=0.002)  # square roots of 400 and 100
    np.testing.assert_allclose(dense, sparse, atol=2e-3)


def test_each_step_acts_and_can_be_switched_off():
    raw = {"transform": "none", "normalise": False}
    area = 500 * 8 * (2 * np.pi) ** 0.5
    assert prepare_spectrum(*profile(20_000, 300), **raw).sum() == pytest.approx(area, rel=0.02)
    assert prepare_spectrum(*profile(20_000, 300), **raw, baseline_da=0).sum() > 50 * area
    mz, noise = profile(20_000)[0], np.random.default_rng(0).uniform(9, 11, 20_000)
    smooth, rough = (
        prepare_spectrum(mz, noise, baseline_da=0, smoothing_da=w).std() for w in (15, 0)
    )
    assert smooth < 0.7 * rough
    assert len(prepare_spectrum(*profile(9000), min_mz=2500, max_mz=4000, bin_width=5)) == 300


def test_a_list_of_peaks_is_summed_into_its_bins_untouched():
    mz = np.sort(np.random.default_rng(0).uniform(2000, 20000, 80))
    expected = np.histogram(mz, np.arange(2000, 20001, 3))[0] / 80
    np.testing.assert_allclose(prepare_spectrum(mz, np.full(80, 9.0)), expected, rtol=1e-6)


def test_the_numbers_of_bins_are_not_taken_for_masses():
    bins = np.random.default_rng(0).integers(0, 50, 6000)
    for numbers in (np.arange(6000), np.arange(1, 6001)):
        np.testing.assert_allclose(prepare_spectrum(numbers, bins), bins / bins.sum(), rtol=1e-6)
    np.testing.assert_allclose(
        prepare_spectrum(np.arange(6000), bins, stage="raw", normalise=False), bins**0.5, rtol=1e-6
    )
    with pytest.raises(SamefoldError, match=r"3,000 numbered bins, but .* makes 6,000"):
        prepare_spectrum(np.arange(3000), bins[:3000])
    assert prepare_spectrum(np.arange(3000), bins[:3000], bin_width=6).argmax() == bins.argmax()


def test_numbered_bins_with_some_missing_are_refused(read):
    with pytest.raises(SamefoldError, match="numbers its bins, and some are missing"):
        read("bin_index binned_intensity\n" + "".join(f"{n} 1\n" for n in range(0, 6000, 2)))


def test_a_preprocessed_spectrum_is_only_binned():
    mz, heights = profile(20_000, 300)
    only_binned = prepare_spectrum(mz, heights, transform="none", smoothing_da=0, baseline_da=0)
    for total in (heights.sum(), np.trapezoid(heights, mz)):
        np.testing.assert_allclose(prepare_spectrum(mz, heights / total), only_binned, rtol=1e-5)
    np.testing.assert_allclose(prepare_spectrum(mz, heights, stage="preprocessed"), only_binned)
    as_raw = prepare_spectrum(mz, heights / heights.sum(), stage="raw")
    np.testing.assert_allclose(as_raw, prepare_spectrum(mz, heights), atol=1e-7)
    at_edges = prepare_spectrum(np.arange(2000, 20000, 3), only_binned)
    np.testing.assert_allclose(at_edges, only_binned, rtol=1e-5)


def test_one_pass_names_every_unusable_spectrum_and_dropping_them_is_on_record(tmp_path):
    (tmp_path / "day 1").mkdir()
    good = pd.DataFrame(np.column_stack(profile(3000))).to_csv(index=False, header=False)
    files = {"day 1/a.txt": good, "b.v2.CSV": good, "empty.txt": "", "words.txt": "no spectrum"}
    files |= {"zero.txt": FRAME.assign(intensity=0).to_csv(index=False), "low.txt": "1 2\n3 4\n"}
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    names = [
        "a",
        "B.v2",
        f"{tmp_path.name}\\day 1\\a.txt",
        "gone",
        "empty",
        "words",
        "zero",
        "low",
        "",
    ]
    table, where = (
        table_of({"file": names, "y": np.arange(9) % 2}),
        {"root": tmp_path, "column": "file"},
    )
    faults = (
        r"6 of 9.*gone \(line 5.*empty.*words.*zero.*all its.*low.*lie outside.*blank.*unusable"
    )
    with pytest.raises(SamefoldError, match=f"(?si){faults}"):
        with_spectra(table, Spectra(**where), Preparation())

    one, two = (
        with_spectra(table, Spectra(**where, unusable="drop"), Preparation(), n) for n in (1, 2)
    )
    np.testing.assert_array_equal(one.spectra.matrix, two.spectra.matrix)
    (left_out,) = (f for f in one.findings if f.code == "missing.spectra_left_out")
    assert left_out.rows == [3, 4, 5, 6, 7, 8]
    assert one.spectra.records["flag"][3:7].tolist() == ["unreadable", "empty"] * 2
    assert task_of(one).rows.tolist() == [0, 1, 2]
    assert one.input_kind.twins([])[:4].tolist() == [0, 0, 0, 1]


BINNED = pd.DataFrame([[0.5, 0, 2], [1, 7.25, 0], [4, 4, 3]], columns=[2001.5, 2004.5, 2007.5])


def labels(rows):
    return table_of({"y": ["a", "b", "a", "b"][:rows], "site": "x"})


@pytest.mark.parametrize(
    ("options", "has_axis"),
    [
        ({"header": False, "index": False, "sep": ";"}, False),
        ({"header": False, "index": False, "sep": " "}, False),
        ({"header": ["0", "1", "2"], "index": False}, False),
        ({"header": ["a", "b", "c"], "index": False}, False),
        ({"index": False}, True),
        ({"index": True}, True),
        (
            {
                "header": ["mz_2001.5", "mz_2004.5", "mz_2007.5"],
                "index": False,
                "sep": ";",
                "decimal": ",",
            },
            True,
        ),
    ],
)
def test_a_matrix_reads_with_or_without_a_header(tmp_path, options, has_axis):
    BINNED.to_csv(tmp_path / "m.csv", **options)
    matrix, mz, _ = read_matrix(tmp_path / "m.csv", labels(3))
    np.testing.assert_array_equal(matrix, BINNED)
    assert (None if mz is None else mz.tolist()) == (list(BINNED) if has_axis else None)


def test_a_matrix_with_a_row_too_many_is_not_taken_to_have_a_header(tmp_path):
    BINNED.to_csv(tmp_path / "m.csv", header=False, index=False)
    with pytest.raises(SamefoldError, match=r"shape \(3, 3\), but the labels have 2"):
        read_matrix(tmp_path / "m.csv", labels(2))


def test_a_matrix_with_a_row_too_few_or_a_column_of_ids_is_not_shifted(tmp_path):
    wide = pd.DataFrame(
        np.random.default_rng(0).random((3, 12)), [7, 2, 90], 2000.0 + np.arange(12)
    )
    wide.to_csv(tmp_path / "m.csv", index_label="SampleID")
    np.testing.assert_allclose(read_matrix(tmp_path / "m.csv", labels(3))[0], wide, rtol=1e-6)
    wide.to_csv(tmp_path / "m.csv", index=False)
    with pytest.raises(SamefoldError, match="labels have 4"):
        read_matrix(tmp_path / "m.csv", labels(4))


@pytest.mark.parametrize("ids", [["s1", "s2", "s10", "s3"], [1, 2, 10, 3], [1, 2, 4, 3]])
@pytest.mark.parametrize("header", ["tube", "Sample ID"])
def test_a_matrix_and_labels_that_both_have_ids_are_joined_by_them(tmp_path, ids, header):
    def joined(matrix, **options):
        matrix.to_csv(tmp_path / "m.csv", index_label=header)
        source = Spectra(matrix=tmp_path / "m.csv", **options)
        return with_spectra(table, source, Preparation(transform="none", normalise=False))

    table = table_of({"age": [2, 1, 1, 2], "tube": ids, "y": list("abab")})
    matrix = pd.DataFrame(np.random.default_rng(0).random((4, 20)), ids, AXIS)
    np.testing.assert_allclose(joined(matrix.sort_index()).spectra.matrix, matrix, rtol=1e-6)
    lacking = joined(matrix.iloc[[3, 0, 1]], unusable="drop")
    assert lacking.spectra.usable.tolist() == [True, True, False, True]
    with pytest.raises(SamefoldError, match="several rows named"):
        joined(matrix.iloc[[3, 0, 1, 2, 0]])
    (finding,) = joined(matrix.set_axis(list("wxyz"))).findings
    assert "joined by the order" in finding.message


AXIS = 2001.5 + 3 * np.arange(20)


@pytest.mark.parametrize(
    ("axis", "named"),
    [
        (AXIS, None),
        (AXIS.round(), None),
        (range(20), None),
        (AXIS + 7000, "20 bins at m/z 9001.5, 9004.5, ... 9058.5"),
        (AXIS - 1.5, "20 bins at m/z 2000, 2003, ... 2057"),
        (2001.5 + 4 * np.arange(20), "20 bins at m/z 2001.5, 2005.5, ... 2077.5"),
        (AXIS[::-1], "20 bins at m/z 2058.5, 2055.5, ... 2001.5"),
        (range(19), "19 bins"),
    ],
)
def test_an_external_matrix_must_have_the_training_masses(tmp_path, axis, named):
    def binned(header):
        values = np.random.default_rng(0).random((4, len(header)))
        pd.DataFrame(values, columns=header).to_csv(tmp_path / "m.csv", index=False)
        labels = table_of({"y": list("abab")})
        return with_spectra(labels, Spectra(matrix=tmp_path / "m.csv"), Preparation())

    studied, other = binned(AXIS), binned(axis)
    if named is None:
        assert len(external_task(studied, task_of(studied), other, "site").rows) == 4
    else:
        with pytest.raises(SamefoldError, match=f"{named}, but .* 2001.5, 2004.5, ... 2058.5"):
            external_task(studied, task_of(studied), other, "site")


def test_raw_files_must_cover_the_masses_that_training_did(tmp_path):
    def binned(low, high):
        mz = np.linspace(low, high, 2000)
        np.savetxt(tmp_path / "s.txt", np.column_stack([mz, 2 + np.sin(mz / 9)]))
        source = Spectra(root=tmp_path, column="f")
        return with_spectra(table_of({"f": ["s"]}), source, Preparation(baseline_da=0)).spectra

    studied = binned(2000, 4000)
    binned(2100, 4300).require_masses(studied.mz, studied.centre, "new")
    for low, high in ((9000, 19000), (2000, 19000), (2000, 2500)):
        with pytest.raises(SamefoldError, match=r"cover m/z .*, but .* m/z 2,002 to 4,000"):
            binned(low, high).require_masses(studied.mz, studied.centre, "new")


def test_a_network_too_large_for_the_width_is_named_with_what_drives_it():
    models = [
        configured(name, {}) for name in ("MLP", "FT_Transformer", "1D_CNN", "MaldiTransformer")
    ]
    with pytest.raises(
        SamefoldError, match=r"FT_Transformer would need .* n_layers 6.*\n.*1D_CNN.*$"
    ):
        check_memory(models, features=6000, rows=500, limit_mb=16_000)
    check_memory(models, features=153, rows=2646, limit_mb=16_000)
