from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn import datasets

from samefold import SamefoldError
from samefold.analysis.upgrade import with_code
from samefold.core.findings import LEAVES_ROWS_OUT
from samefold.data.simulate import simulate_scaffolds
from samefold.data.tables.table_file import load_table
from samefold.folds.audit.audit import audit
from samefold.targets.task import define_task
from samefold.workflow.commands.init import initialise
from samefold.workflow.config.study import load_study

ROWS = (
    simulate_scaffolds(300, 30).rename(columns={"Printability": "y"}).drop(columns="Cell Response")
)
Y = ROWS["y"]


def findings_of(config):
    study = load_study(config)
    table = load_table(Path(study.source.path), study.reading)
    tasks = [define_task(table, target, study.selection) for target in study.targets.values()]
    return audit(table, tasks, list(study.protocols.values()), study.validation, 0, {})


def config_of(path, target="y", **data):
    data = {key: value for key, value in data.items() if value}
    return {"name": "s", "data": {"path": str(path)} | data, "targets": {"t": {"column": target}}}


def columns_of(findings, kind):
    return [name for finding in findings if finding.kind == kind for name in finding.columns]


@pytest.fixture
def config(tmp_path):
    def config(rows, group="Study"):
        rows.to_csv(tmp_path / "data.csv", index=False)
        return config_of(tmp_path / "data.csv", group=group)

    return config


def test_a_sound_table_raises_only_the_overlap_of_random_folds(config):
    (finding,) = findings_of(config(ROWS))
    assert finding.details["seen"]["grouped"] == {"twin": 0, "group_mate": 0}
    assert finding.details["seen"]["random"]["group_mate"] > 0.9


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits"])
def test_strong_measurements_are_no_leaks(config, name):
    rows = getattr(datasets, f"load_{name}")(as_frame=True).frame.rename(columns={"target": "y"})
    findings = findings_of(config(rows, group=None))
    assert columns_of(findings, "leak") + columns_of(findings, "identifier") == []


NOISE = np.random.default_rng(0).random(300)
DRAGGED = ROWS["Study"].mask(ROWS.index < 4, pd.Series([f"10.1/x-{i}" for i in range(8, 12)]))


@pytest.mark.parametrize(
    ("kind", "columns", "offender"),
    [
        ("leak", {"z": Y.map({0: "bad", 1: "poor", 2: "fair", 3: "good"})}, "z"),
        ("leak", {"z": Y + NOISE}, "z"),
        ("leak", {"z": np.where(Y > 1, "pass", "fail")}, "z"),
        ("leak", {"y": Y == 3, "z": np.where(Y == 3, NOISE, np.nan)}, "z"),
        ("leak", {"z": np.where(Y == 0, "jammed", np.where(NOISE > 0.5, "a", "b"))}, "z"),
        ("identifier", {"z": range(300)}, "z"),
        ("identifier", {"z": [f"S{i:x}" for i in range(300)]}, "z"),
        (
            "identifier",
            {"z": [f"the ink in run {i % 40} was left to warm up" for i in range(300)]},
            "z",
        ),
        ("identifier", {"z": ROWS["Study"].str.replace("study", "paper")}, "z"),
        ("group_spelling", {"Study": DRAGGED}, "Study"),
        ("rare_class", {"y": Y.mask(ROWS.index % 100 == 0, 9)}, "y"),
        ("confounded", {"y": Y.mask(ROWS.index < 15, 9)}, "Study"),
        ("confounded", {"Batch": np.where(Y == 0, "a", np.where(NOISE > 0.5, "a", "b"))}, "Batch"),
        ("missing", {"z": np.where(NOISE > 0.9, NOISE, np.nan)}, "z"),
        ("missing", {"Study": ROWS["Study"].mask(ROWS.index == 3)}, "Study"),
        ("constant", {"z": 7}, "z"),
        ("unreadable", {"z": pd.Series(NOISE, dtype=object).mask(ROWS.index == 3, "<0.5")}, "z"),
    ],
)
def test_a_planted_fault_is_found_and_its_config_line_resolves_it(config, kind, columns, offender):
    faulty = config(ROWS.assign(**columns))
    (finding,) = [f for f in findings_of(faulty) if f.kind == kind and offender in f.columns]
    after = findings_of(faulty | yaml.safe_load(finding.remedy))
    assert not [f for f in after if f.kind == kind and offender in f.columns and f.remedy]


def test_what_only_looks_like_a_fault_is_left_alone(config):
    number = ROWS["Study"].str[-2:].astype(int)
    per_study = np.random.default_rng(0).random(31)[number]
    numbered = ROWS["Study"].mask(
        ROWS.index < 4, pd.Series([f"simulated study {i}" for i in range(41, 45)])
    )
    by_study = ROWS.assign(Study=numbered, y=number % 2, weight=(50 + 40 * per_study).round(1))
    kinds = {finding.kind for finding in findings_of(config(by_study))}
    assert kinds == {"duplicates"}


def test_twins_are_counted_with_their_conflicts_and_can_be_dropped(config):
    twins = pd.concat([ROWS, ROWS[:10], ROWS[10:13].assign(y=(Y + 1) % 4)], ignore_index=True)
    finding = findings_of(config(twins))[0]
    assert finding.rows == list(range(300, 313))
    assert finding.details["conflicting_rows"] == 6
    assert (
        finding.details["seen"]["grouped"]["twin"] == 0 < finding.details["seen"]["random"]["twin"]
    )
    dropped = findings_of(config(twins) | yaml.safe_load(finding.remedy))[0]
    assert dropped.rows == list(range(300, 310))


def test_an_unreadable_column_that_is_ignored_troubles_nobody(config):
    study = config(ROWS.assign(z=["<1", *range(299)])) | {"data.ignore": ["z"]}
    assert columns_of(findings_of(study), "unreadable") == []


def test_the_real_scaffold_table(shared):
    study = config_of(
        shared / "data/mlate/mlate_v2.xlsx", "Printability", group="DOI", ignore=["Cell Response"]
    )
    findings = findings_of(study)
    assert columns_of(findings, "leak") == ["Scaffold Quality (P*C)"]
    assert columns_of(findings, "identifier") == ["Reference"]
    assert [f.rows for f in findings if f.kind == "group_spelling"] == [list(range(395, 407))]

    study |= {"data.ignore": ["Scaffold Quality (P*C)", "Printability"]}
    findings = findings_of(study | {"targets": {"t": {"column": "Cell Response"}}})
    assert "'Cell Type' = NoCellCultured decides class '1'" in findings[0].message
    assert next(f for f in findings if f.kind == "duplicates").details["repeated"] == 303


@pytest.mark.parametrize(
    ("path", "target", "data", "leaks"),
    [
        (
            "ctg/CTG.xls",
            "NSP",
            {"group": "FileName", "sheet": "Raw Data"},
            ["A", "B", "C", "D", "E", "AD", "DE", "LD", "FS", "SUSP", "CLASS"],
        ),
        ("anuran_calls/Frogs_MFCCs.csv", "Species", {"group": "RecordID"}, ["Family", "Genus"]),
        ("qsar_biodeg/biodeg.csv", "experimental class", {}, []),
    ],
)
def test_the_leaks_of_the_other_real_tables(shared, path, target, data, leaks):
    findings = findings_of(config_of(shared / "data" / path, target, **data))
    assert columns_of(findings, "leak") == leaks
    assert columns_of(findings, "group_spelling") == []


def test_init_fills_in_the_plain_remedies_and_never_overwrites(tmp_path):
    awkward = {"a: b\n# c": Y, "ID": range(300), "Study": DRAGGED, "y": Y.mask(ROWS.index < 3, 9)}
    ROWS.assign(**awkward).to_excel(tmp_path / "My Table.xlsx", index=False)
    arguments = tmp_path / "My Table.xlsx", ["Y"], "study", None, tmp_path / "study.yaml"
    assert "300 rows" in initialise(*arguments)
    text = (tmp_path / "study.yaml").read_text()
    written = yaml.safe_load(text)
    assert written["data"]["ignore"] == ["y", "a: b\n# c", "ID"]
    assert written["data"]["group"] == {"column": "Study", "merge": ["10.1/x-*"]}
    assert '# targets.y.drop_classes: ["9"]' in text
    assert not {"leak", "identifier", "group_spelling"} & {f.kind for f in findings_of(written)}

    with pytest.raises(SamefoldError, match="exists"):
        initialise(*arguments)
    assert (tmp_path / "study.yaml").read_text() == text


def test_init_neither_merges_numbered_patients_nor_blanks_a_censored_column(tmp_path):
    patients = [f"{arm}{number:03}" for arm in ("Case", "Ctrl") for number in range(150)]
    mic = np.random.default_rng(0).choice(["<=0.25", "4", "8", ">16"], 300)
    ROWS.drop(columns="Study").assign(Patient=patients, MIC=mic).to_csv(
        tmp_path / "d.csv", index=False
    )
    initialise(tmp_path / "d.csv", ["y"], "Patient", None, tmp_path / "study.yaml")
    text = (tmp_path / "study.yaml").read_text()
    assert yaml.safe_load(text)["data"].keys() == {"path", "group", "ignore"}
    assert yaml.safe_load(text)["data"]["group"] == "Patient"
    assert '# data.stray_text: {"MIC": "number"}' in text


def test_what_version_1_left_out_is_known_by_its_code(config):
    twins = pd.concat([ROWS, ROWS[:2]], ignore_index=True)
    study = config(twins.assign(y=twins["y"].mask(twins.index == 5)))
    findings = findings_of(study | {"data.drop_duplicates": True})
    assert [f.rows for f in findings if f.code in LEAVES_ROWS_OUT] == [[300, 301], [5]]
    stored = [
        {"kind": "missing", "message": "Left out for a blank 'y': 1 of the rows, line 7 of d.csv."},
        {"kind": "reading", "message": "A footer or totals on line 9 of d.csv is left out."},
        {"kind": "constant", "message": "'left out': the same in every row."},
    ]
    assert [with_code(f)["code"] in LEAVES_ROWS_OUT for f in stored] == [True, True, False]
