"""What stands between spectra and a model: labels, alignment, replicates, quality and batches."""

import io
import pickle
import re
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from builders import table_of, task_of
from driams_folder import COLI, MARKER, STAGES, peaks, write_site, write_stage
from samefold import SamefoldError
from samefold.core.settings import Group, Preparation, Protocol, Reading, Spectra, Validation
from samefold.core.zips import Zip
from samefold.data.drift import Axis
from samefold.data.spectra.collection import with_spectra
from samefold.data.tables.joined import load_joined
from samefold.data.tables.keep import with_kept_rows
from samefold.folds.audit.audit import audit
from samefold.folds.audit.batches import batch_findings
from samefold.folds.audit.drift import alignment_findings, drift_findings
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.targets.external import external_task
from samefold.targets.task import define_task
from samefold.training.fitting.parts import as_files, from_files
from samefold.workflow.commands.init import initialise
from samefold.workflow.config.study import load_study
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.plan import Plan

MZ = np.arange(2001.5, 9000, 3)
HOLDOUT = Protocol(name="p", kind="random", test_fraction=0.25)


def simulated(resistant, drift=0.0, seed=0, strains=None):
    rng, drift = np.random.default_rng(seed), np.broadcast_to(drift, len(resistant))
    strains = [None] * len(resistant) if strains is None else strains
    each = [peaks(MZ, r, rng, d, s) for r, d, s in zip(resistant, drift, strains, strict=True)]
    return np.array(each) + rng.uniform(20, 60, (len(each), len(MZ)))


@pytest.fixture
def study(tmp_path):
    def study(matrix, labels, align=False, **source):
        np.save(tmp_path / "m.npy", matrix)
        table = labels if hasattr(labels, "taking_part") else table_of(labels)
        table = with_spectra(
            table, Spectra(matrix=tmp_path / "m.npy", **source), Preparation(align=align)
        )
        return replace(table, spectra=replace(table.spectra, mz=MZ))

    return study


def labels_of(resistant, **more):
    return {"y": np.where(resistant, "R", "S"), "n": range(len(resistant)), **more}


def codes(findings):
    return [finding.code for finding in findings]


RESULTS = ["R", "S", "I", "-", "R(1), S(1)", "I(1), S(1)", "S(2)", "L(1)"]
RESISTANCE = {"merge": {"R": ["R", "I"]}, "drop_classes": ["-"], "positive": "R"}


@pytest.mark.parametrize(
    ("mixed", "classes"), [("drop", "RSR-----"), ("resistant", "RSR-RRS-")], ids=str
)
def test_mixed_results_are_settled_as_the_config_says(mixed, classes):
    task = task_of(table_of({"y": RESULTS, "x": range(8)}), mixed=mixed, **RESISTANCE)
    assert "".join([*task.classes, "-"][y] for y in task.y) == classes
    left_out = {row for finding in task.findings for row in finding.rows}
    assert left_out == set(range(8)) - set(task.rows)
    assert "missing.blank_left_out" not in codes(task.findings)


def test_mixed_results_need_a_choice_unless_the_config_names_them():
    table = table_of({"y": RESULTS, "x": range(8)})
    with pytest.raises(SamefoldError, match=r"4 rows: 'R\(1\), S\(1\)'.*mixed: drop.*resistant"):
        task_of(table, **RESISTANCE)
    assert len(task_of(table, drop_classes=RESULTS[2:]).rows) == 2
    assert len(task_of(table, mixed="keep").classes) == 8


def test_a_row_without_a_patient_can_be_a_group_of_its_own():
    table = table_of({"y": list("RS") * 4, "x": range(8), "p": [*"aabb", "", "", "", ""]})
    task = task_of(table, Group(column="p", blank="alone"))
    assert task.group_codes().tolist() == [0, 0, 2, 2, 4, 5, 6, 7]
    assert make_splits(table, task, Protocol(name="p", kind="grouped", folds=2), Validation(), 0)


def test_the_three_stages_of_driams_show_the_same_peak(tmp_path):
    for stage in STAGES:
        for label in "RS":
            path = tmp_path / stage / f"2018/{label}_MALDI2.txt"
            write_stage(path, stage, label == "R", np.random.default_rng(0))
        table = table_of({"code": ["R_MALDI2", "S_MALDI2"]})
        source = Spectra(root=tmp_path / stage, column="code")
        spectra = with_spectra(table, source, Preparation()).spectra
        assert abs(spectra.mz[np.subtract(*spectra.matrix).argmax()] - MARKER) < 3
        assert spectra.records.loc[0, ["stage", "instrument", "folder"]].tolist() == [
            stage.removesuffix("_6000"),
            "MALDI2",
            "2018",
        ]


def test_a_code_that_recurs_in_another_year_means_its_own_years_file(tmp_path):
    for year in (2017, 2018):
        write_stage(tmp_path / f"{year}/a.txt", STAGES[2], True, np.random.default_rng(year))
        (tmp_path / f"{year}_clean.csv").write_text("code,y\na,R\n")
    table = load_joined({file.name: file for file in sorted(tmp_path.glob("*.csv"))}, Reading())
    spectra = with_spectra(table, Spectra(root=tmp_path, column="code"), Preparation()).spectra
    assert spectra.records["folder"].tolist() == ["2017", "2018"]


def test_rows_that_are_not_kept_take_no_memory(study):
    matrix, labels = simulated([1, 0] * 10), labels_of([1, 0] * 10)
    whole = study(matrix, labels)
    part = study(matrix, with_kept_rows(table_of(labels), {"n": [3, 4, 17]}))
    assert len(part.spectra.matrix) == 4
    np.testing.assert_array_equal(part.inputs([17, 3]), whole.inputs([17, 3]))
    assert not part.inputs([5]).any()


@pytest.mark.parametrize(("stretch", "offset"), [(2e-3, 0), (0, 9), (-1e-3, 4)])
def test_planted_drift_is_measured_and_undone(stretch, offset):
    axis, still = Axis(MZ, len(MZ)), simulated([1, 0] * 10).astype(np.float32)
    moved = np.array([np.interp(MZ, MZ * (1 + stretch) + offset, row) for row in still])
    reference = axis.reference(still)
    for mass in (3000, 8000):
        found = axis.drifts(moved, reference) @ [mass, 1]
        assert np.abs(found - (stretch * mass + offset)).max() < 1.5
    left, before = (
        np.abs(after - still).mean() for after in (axis.aligned(moved, reference), moved)
    )
    assert left < before / 2
    assert not axis.drifts(still, reference).any()


def test_alignment_is_fitted_on_each_splits_training_rows_and_stored_with_the_model(study):
    resistant, drift = [1, 0] * 16, np.random.default_rng(0).uniform(-2e-3, 2e-3, 32)
    matrix = simulated(resistant, drift)

    def fitted(matrix, align=True):
        table = study(matrix, labels_of(resistant), align)
        splits = make_splits(table, task := task_of(table), HOLDOUT, Validation(), 0)
        return table, splits.folds[0], *preprocess_fold(table, task, splits, 0, [])

    table, fold, data, (inner, whole) = fitted(matrix)
    for rows, same in ((fold.test, [True, True]), (fold.inner[0].validation, [True, False])):
        changed = matrix.copy()
        changed[rows] = np.roll(changed[rows], 4, axis=1) ** 2
        *_, others = fitted(changed)
        pairs = zip(others, (inner, whole), strict=True)
        assert [np.array_equal(a.reference, b.reference) for a, b in pairs] == same

    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in as_files(whole).items():
            archive.writestr(name, content)
    stored, rows = from_files(Zip(file)), table.inputs(fold.train)
    np.testing.assert_array_equal(stored.transform(rows), data.whole.X)
    np.testing.assert_array_equal(stored.transform(rows[3:4]), data.whole.X[3:4])
    assert whole.spread < fitted(matrix, align=False)[-1][-1].spread / 2


def test_a_large_fold_holds_its_spectra_once_and_gives_the_same_matrices(study, monkeypatch):
    table = study(simulated([1, 0] * 16), labels_of([1, 0] * 16))
    splits = make_splits(table, task := task_of(table), HOLDOUT, Validation(inner_folds=3), 0)
    plain = preprocess_fold(table, task, splits, 0, [])[0]
    monkeypatch.setattr("samefold.folds.preprocessing.fold.MOST_BYTES", 0)
    stored = pickle.dumps(preprocess_fold(table, task, splits, 0, [])[0])
    assert len(stored) < len(pickle.dumps(plain)) / 2
    large = pickle.loads(stored)
    for one, other in zip([*plain.inner, plain.whole], [*large.inner, large.whole], strict=True):
        for name in ("X", "y", "X_val", "y_val"):
            np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


ISOLATES = {"y": ["", *"RRSSRS"], "isolate": [*"aaabb", "", ""], "ward": [*"xxxyzzz"]}


def test_an_isolate_is_one_row_with_the_mean_of_its_usable_spectra(study):
    matrix = simulated([1, 1, 1, 0, 0, 1, 0])
    alone = study(matrix, ISOLATES).spectra.matrix
    matrix[2] = 0
    table = study(matrix, ISOLATES, replicates="isolate", unusable="drop")
    task = task_of(table)
    assert (task.rows.tolist(), task.ids[task.rows].tolist()) == ([1, 3, 5, 6], ["a", "b", "", ""])
    means = [alone[:2].mean(axis=0), alone[3:5].mean(axis=0), *alone[5:]]
    np.testing.assert_allclose(table.inputs(task.rows), means)
    assert "4 isolates of 6 spectra (1 to 2 each)" in task.findings[-1].message


def test_replicates_are_aligned_before_they_are_averaged(study):
    matrix, labels = simulated([1, 1], [0, 3e-3]), {"y": ["R", "R"], "isolate": "a"}
    sharp, blurred = (study(matrix, labels, align, replicates="isolate") for align in (True, False))
    assert sharp.spectra.matrix.max() > 1.3 * blurred.spectra.matrix.max()


def test_replicates_that_disagree_are_named(study):
    matrix = simulated([0] * 7)
    table = study(matrix, ISOLATES, replicates="isolate")
    with pytest.raises(SamefoldError, match=r"'b' differ in 'ward'.*'y', 'z' on lines 5, 6"):
        task_of(table, "ward")
    by_ward = Protocol(name="p", kind="leave_one_out", column="ward")
    with pytest.raises(SamefoldError, match="'b' differ in 'ward'"):
        make_splits(table, task_of(table), by_ward, Validation(), 0)
    with pytest.raises(SamefoldError, match=r"'a' differ in 'y': they have 'R', 'S'"):
        task_of(study(matrix, ISOLATES | {"y": list("RRSSSRS")}, replicates="isolate"))


def test_an_isolate_with_a_later_spectrum_does_not_train_for_the_future(study):
    resistant, years = np.arange(24) // 2 % 2, [2017] * 17 + [2018] * 7
    labels = labels_of(resistant, isolate=np.arange(24) // 2, year=years)
    table = study(simulated(resistant), labels, replicates="isolate")
    future = Protocol(name="p", kind="temporal", column="year", test_from=2018)
    (fold,) = make_splits(table, task_of(table), future, Validation(), 0).folds
    assert fold.test.tolist() == [16, 18, 20, 22]


def test_bad_spectra_are_flagged_and_stay_until_the_offered_lines_are_pasted(study):
    rng, matrix, labels = np.random.default_rng(1), simulated([1, 0] * 20), labels_of([1, 0] * 20)
    matrix[3] = rng.uniform(20, 60, len(MZ))
    matrix[8] += rng.uniform(0, 1500, len(MZ))
    matrix[11], matrix[20] = matrix[11][::-1], 0
    table = study(matrix, labels, unusable="drop")
    flags = table.spectra.records["flag"]
    assert flags[flags != ""].to_dict() == {3: "noisy", 8: "noisy", 11: "outlying", 20: "empty"}
    assert len(task_of(table).rows) == 39
    lines = dict(finding.setting for finding in table.findings if finding.remedy)
    keys = {key.removeprefix("spectra."): value for key, value in lines.items()}
    after = study(matrix, labels, unusable="drop", **keys)
    assert np.flatnonzero(~after.spectra.usable).tolist() == [3, 8, 11, 20]
    assert codes(after.findings) == ["missing.spectra_left_out", *["quality.left_out"] * 2]


def test_a_name_to_leave_out_must_be_in_the_labels_if_only_in_a_row_that_is_not_kept(study):
    matrix, labels = simulated([1, 0] * 3), table_of(labels_of([1, 0] * 3))
    kept = study(matrix, with_kept_rows(labels, {"n": [0, 1]}), leave_out=["row 5 of m.npy"])
    assert kept.spectra.usable.sum() == 2
    with pytest.raises(SamefoldError, match=r"leave_out.*'row 5 of m'. Did you mean 'row 5 of m.n"):
        study(matrix, labels, leave_out=["row 1 of m.npy", "row 5 of m"])


def test_leaving_out_another_sites_spectrum_spares_its_namesake_in_training(study):
    matrix, labels = simulated([1, 0] * 10), labels_of([1, 0] * 10)
    studied = study(matrix, labels)
    matrix[11] = matrix[11][::-1]
    found = external_task(studied, task_of(studied), study(matrix, labels), "protocols.b").findings
    (remedy,) = (finding.remedy for finding in found if finding.remedy)
    config = {
        "name": "s",
        "data": {"path": "a.csv"},
        "spectra": {"matrix": "a/m.npy"},
        "targets": {"t": {"column": "y"}},
        "protocols": {"b": {"kind": "external", "path": "b.csv", "matrix": "b/m.npy"}},
    }
    plan = Plan(load_study(config | yaml.safe_load(remedy)), "cpu")
    assert JobSettings(plan).spectra({}).leave_out == []
    assert JobSettings(plan).spectra({"protocol": "b"}).leave_out == ["row 11 of m.npy"]


def batches(table, group=None, **records):
    spectra = replace(table.spectra, records=table.spectra.records.assign(**records))
    return list(batch_findings(replace(table, spectra=spectra), task_of(table, group), 0))


def test_a_batch_that_predicts_the_label_is_found_wherever_it_is_written(study):
    row, resistant = np.arange(60), np.arange(60) >= 30
    side = np.where(resistant ^ (row % 10 == 0), "north", "south")
    days = (pd.Timestamp("2018-01-01") + pd.to_timedelta(3 * row, "D")).astype(str)
    table = study(simulated(resistant), labels_of(resistant, Plate=row % 3, Severity=side))
    assert not batches(table)
    for key, cells in (("plate", side), ("instrument", side), ("date", days)):
        (finding,) = batches(table, **{key: cells})
        assert key in finding.message
    paths = [f"/data/{place}/sample {n}" for n, place in enumerate(side)]
    (finding,) = batches(table, original_folder=paths, site=side)
    assert "Of the 30 rows with 'north', 90% are in class 'R', against 10%" in finding.message or (
        "Of the 30 rows with 'south', 90% are in class 'S', against 10%" in finding.message
    )
    assert not batches(table, folder=np.where(resistant, "resistant", "S isolates"))
    for name, cells in (("HospitalSite", side), ("measured", days)):
        table = study(simulated(resistant), labels_of(resistant, **{name: cells}))
        assert [finding.columns for finding in batches(table)] == [["y", name]]


def test_a_patients_spectra_on_one_plate_are_no_batch_effect(study):
    rng, patient = np.random.default_rng(0), np.arange(160) // 8
    resistant = patient % 2
    table = study(simulated(resistant), labels_of(resistant, patient=patient))
    plates = [rng.integers(0, 6, 20).astype(str)[patient] for _ in range(10)]
    assert not any(batches(table, "patient", plate=plate) for plate in plates)
    assert (
        sum(bool(batches(table, plate=plate)) for plate in plates) > 5
    )  # taken as independent rows


@pytest.mark.parametrize(
    ("change", "align", "found"),
    [
        ({}, False, []),
        ({"drift": 1e-3}, False, ["drift.masses"]),
        ({"drift": 1e-3}, True, []),
        ({"strains": [np.linspace(1.6, 0.6, 41)] * 30}, True, ["drift.spectra"]),
    ],
)
def test_drift_of_the_test_spectra_is_found_and_more_resistance_is_none(
    study, change, align, found
):
    here, there = np.arange(40) % 5 == 0, np.arange(30) % 5 > 0
    studied = study(simulated(here), labels_of(here), align)
    other = study(simulated(there, seed=1, **change), labels_of(there), align)
    site = Protocol(name="b", kind="external", path="b")
    findings = audit(studied, [task_of(studied)], [site], Validation(), 0, {"b": other})
    findings = [finding for finding in findings if finding.kind == "drift"]
    assert codes(findings) == found
    if found == ["drift.masses"]:
        assert findings[0].setting == ("spectra.align", True)
        ppm = re.search(r"([\d,]+) ppm\) higher", findings[0].message)[1]
        assert int(ppm.replace(",", "")) == pytest.approx(1000, abs=200)


def test_many_small_classes_raise_no_alarm_of_drift(study):
    strains = np.random.default_rng(0).lognormal(0, 1, (20, 41))
    labels = {"y": [f"strain {n}" for n in range(20)] * 2, "n": range(40)}
    studied, other = (
        study(simulated([0] * 40, seed=s, strains=[*strains] * 2), labels) for s in (0, 1)
    )
    site = Protocol(name="b", kind="external", path="b")
    splits = make_splits(studied, task := task_of(studied), site, Validation(), 0, other)
    splits = replace(splits, folds=[replace(splits.folds[0], test=np.arange(20))])
    assert not list(drift_findings(studied.spectra, other.spectra, task, splits, 0))


def test_aligning_columns_that_are_no_bins_is_warned_of(study):
    rng, bins = (
        np.random.default_rng(0),
        study(simulated([1, 0] * 3), {"y": range(6)}, True).spectra,
    )
    matched = replace(bins, matrix=bins.matrix[:, rng.permutation(len(MZ))])
    for mz in (None, np.sort(rng.uniform(2000, 9000, len(MZ))), np.arange(len(MZ)) / 10):
        assert not list(alignment_findings(replace(bins, mz=mz)))
        (finding,) = alignment_findings(replace(matched, mz=mz))
        assert finding.setting == ("spectra.align", False)
        assert not list(alignment_findings(replace(matched, mz=mz, preparation=Preparation())))
    assert not list(alignment_findings(matched))  # evenly spaced masses, as of binned peaks


def test_the_audit_names_files_of_another_stage_and_no_column_that_a_study_does_without(tmp_path):
    write_site(tmp_path, [2017, 2018], rows=8, stages=["raw", "binned_6000"])
    files = {file.name: file for file in sorted(tmp_path.glob("id/*/*_clean.csv"))}
    first = files["2017_clean.csv"]
    pd.read_csv(first).assign(Tigecycline="R").to_csv(first, index=False)
    labels = with_kept_rows(load_joined(files, Reading()), {"Ceftriaxone": ["R", "S"]})
    raw, binned = (
        with_spectra(labels, Spectra(root=tmp_path / stage, column="code"), Preparation())
        for stage in ("raw", "binned_6000")
    )
    site, task = Protocol(name="b", kind="external", path="b"), task_of(raw, column="Ceftriaxone")
    same, other = (
        codes(audit(raw, [task], [site], Validation(), 0, {"b": b})) for b in (raw, binned)
    )
    assert ("drift.stage" in same, "drift.stage" in other) == (False, True)
    assert "missing.column" in codes(raw.findings)
    assert "missing.column" not in same


def initialised(path, target):
    said = initialise(Path(path), [target], None, None, Path("study.yaml"))
    config = yaml.safe_load(Path("study.yaml").read_text())
    Path("study.yaml").unlink()
    assert load_study(config)
    assert "R is the positive one" in said
    return config


def test_init_knows_a_site_of_driams(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_site(Path("A"), [2017, 2018], rows=8, stages=["raw", "binned_6000"])
    Path("A/binned_6000/2018/simulated-A-2018-1.txt").unlink()
    Path("A/raw/2018/simulated-A-2018-1.txt").unlink()
    for given, path in (
        ("A", "A/id/*/*_strat.csv"),
        ("A/id/2018/2018_clean.csv", "A/id/2018/2018_strat.csv"),
    ):
        config = initialised(given, "Ceftriaxone")
        assert config["data"] == {"path": path, "keep": {"species": [COLI]}, "group": "patient_no"}
        assert config["spectra"] == {"root": "A/binned_6000", "column": "code", "unusable": "drop"}
        assert config["targets"] == {
            "ceftriaxone": {"column": "Ceftriaxone", "mixed": "drop", **RESISTANCE}
        }


def test_patients_that_driams_does_not_name_are_on_record(tmp_path, monkeypatch):
    def said(output):
        return " ".join(initialise(Path("A"), ["Ceftriaxone"], None, None, Path(output)).split())

    monkeypatch.chdir(tmp_path)
    write_site(Path("A"), [2017, 2018], rows=8, stages=["binned_6000"])
    Path("A/id/2017/2017_strat.csv").unlink()
    assert "no patient for 10 of 20 spectra" in (some := said("some.yaml"))
    assert "a new number in each year" in some
    data = yaml.safe_load(Path("some.yaml").read_text())["data"]
    assert data["path"] == ["A/id/2017/2017_clean.csv", "A/id/2018/2018_strat.csv"]
    assert data["group"] == {"column": "patient_no", "blank": "alone"}
    Path("A/id/2018/2018_strat.csv").unlink()
    assert "no patient for 20 of 20 spectra" in said("none.yaml")


def test_init_leaves_i_alone_outside_driams_and_offers_both_merges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = {"y": list("RSIS") * 3, "tube": [f"s{n}" for n in range(12)]}
    pd.DataFrame(labels).to_csv("labels.csv", index=False)
    for name, row in zip(labels["tube"], simulated([1, 0] * 6), strict=True):
        np.savetxt(f"{name}.txt", np.column_stack([MZ, row]), "%.1f")
    said = initialise(Path("labels.csv"), ["y"], None, None, Path("study.yaml"))
    config = Path("study.yaml").read_text()
    assert yaml.safe_load(config)["targets"] == {"y": {"column": "y"}}
    resistant = []
    for line in re.findall(r"^targets\.y\.merge: .*", said, re.M):
        assert f"# {line}\n" in config
        study = load_study(yaml.safe_load(config + line))
        task = define_task(table_of(labels), study.targets["y"], study.selection)
        resistant.append((task.y == task.kind.positive).sum())
    assert resistant == [3, 6]


def test_init_finds_spectra_in_several_folders_and_takes_no_other_files_for_them(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    names = [f"s{n}" for n in range(12)]
    pd.DataFrame(labels_of([1, 0] * 6, tube=names)).to_csv("labels.csv", index=False)
    for x, expected in ((MZ / 100, None), (MZ, {"min_mz": 2000, "max_mz": 9000})):
        for n, row in enumerate(simulated([1, 0] * 6)):
            Path(f"day {n % 3}").mkdir(exist_ok=True)
            np.savetxt(f"day {n % 3}/s{n}.txt", np.column_stack([x, row]), "%.3f")
        found = initialised("labels.csv", "y").get("spectra")
        assert found == (expected and {"root": ".", "column": "tube", **expected})
