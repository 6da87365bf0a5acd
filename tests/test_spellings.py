"""One thing with two spellings is one, and two things with nearly one spelling are two."""

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, strategies as st

from builders import table_of, task_of
from samefold.core.settings import Group
from samefold.data.groups import group_key
from samefold.data.spellings import spelling_findings
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.workflow.commands.init import initialise
from samefold.workflow.config.config_file import as_written, read_config
from samefold.workflow.config.study import load_study

FORMS = ["{}", "{:05d}", "{}.0", "'{:04d}"], ["P{}", "p-{:04d}", "P {:03d}", "P_{}"]


@given(st.lists(st.integers(0, 500), min_size=2, max_size=2), st.sampled_from(FORMS), st.data())
def test_two_ids_are_one_group_if_and_only_if_they_have_one_number(numbers, forms, data):
    one, other = (data.draw(st.sampled_from(forms)).format(number) for number in numbers)
    assert (group_key(one) == group_key(other)) == (numbers[0] == numbers[1])


@pytest.mark.parametrize("names", [("1.1", "1.10"), ("1.05", "1.5"), ("1-11", "11-1"), ("10", "1")])
def test_ids_that_only_look_alike_stay_apart(names):
    assert len(set(map(group_key, names))) == 2


def test_a_group_of_several_columns_is_each_combination_and_none_is_a_feature():
    columns = {"site": list("aabbab"), "no": ["1", "2", "1", "2", "01", ""], "x": range(6)}
    task = task_of(table_of(columns | {"y": list("010101")}), Group(column=["site", "no"]))
    assert task.groups.tolist() == ["a / 1", "a / 2", "b / 1", "b / 2", "a / 1", ""]
    assert task.features == ["x"]


def widths(cells):
    table = table_of({"c": cells})
    fitted = Preprocessor.fit(
        plan_columns(table_of({"c": cells, "x": 1}), ["c", "x"], []), table.values.assign(x=1.0)
    )
    return fitted.widths[0], fitted


@pytest.mark.parametrize(
    ("spelled", "distinct", "code"),
    [
        (["AA", "Aa", "aa"], 3, "label_spelling.kept_apart"),
        (["RrYy", "rryy", "RRYY", "Rryy"], 4, "label_spelling.kept_apart"),
        (["mM", "MM", "uM"], 3, "label_spelling.kept_apart"),
        (["hid", "hId", "had"], 3, "label_spelling.kept_apart"),
        (["Yes", "YES", "no", "No"], 2, "label_spelling.merged"),
        (["GelMA", "gelma", "Alginate"], 2, "label_spelling.merged"),
        (["II", "ii", "I"], 2, "label_spelling.merged"),
        (["Co", "CO", "Ni"], 2, "unreadable.spellings"),
        (["Long", "long"], 1, "unreadable.spellings"),
    ],
)
def test_categories_that_differ_in_case_are_never_joined_or_parted_in_silence(
    spelled, distinct, code
):
    assert widths(spelled * 8)[0] == distinct
    assert [finding.code for finding in spelling_findings("c", spelled * 8)] == [code]


def test_a_rare_spelling_is_a_slip_and_a_new_one_finds_its_category():
    cells = ["PLA"] * 30 + ["pla", *["PP"] * 9]
    assert not any(finding.stops for finding in spelling_findings("c", cells))
    matrix = widths(cells)[1].transform(pd.DataFrame({"c": ["PP", "pp", "Pla", "PLA"], "x": 1.0}))
    assert matrix[:, :2].tolist() == [[0, 1], [0, 1], [1, 0], [1, 0]]


@pytest.mark.parametrize(
    ("positive", "negative"),
    [
        ("R", "S"),
        ("resistant", "Susceptible"),
        ("Non-susceptible", "susceptible"),
        ("MRSA", "MSSA"),
        ("case", "control"),
        ("cancer", "normal"),
        ("yes", "no"),
        ("1", "0"),
        ("S", "M"),
        ("responder", "non-responder"),
        ("tumour", "normal"),
    ],
)
def test_the_class_that_a_test_looks_for_is_the_positive_one(positive, negative):
    table = table_of({"x": range(4), "y": [positive, negative] * 2})
    task = task_of(table)
    assert task.classes[task.kind.positive] == positive
    assert bool(task.findings) == (task.kind.positive == 0)
    named = task_of(table, positive=negative)
    assert named.classes[named.kind.positive] == negative


CONFIG = """
name: 007
seed: 010
data:
  path: d.csv
  ignore: [1.10, no, 12:30]
  keep: {batch: [2019_01], dose: {min: 0.50}}
  replace: {answer: {No: 0, 014: 1}}
targets:
  t: {column: y, merge: {012: [027, 078]}, drop_classes: 014}
search: {MLP: {max_epochs: 1_000, lr: 0.010}}
data.ignore: [0x1A]
data.ignore: [on]
"""


def test_a_config_is_read_as_it_was_typed(tmp_path):
    (path := tmp_path / "s.yaml").write_text(CONFIG)
    study = load_study(read_config(path))
    assert (study.name, study.seed) == ("007", 10)
    assert study.selection.ignore == sorted(["1.10", "no", "12:30", "0x1A", "on", "y"])
    assert study.selection.keep == {"batch": ["2019_01"], "dose": {"min": 0.5}}
    assert study.reading.replace == {"answer": {"No": 0, "014": 1}}
    assert study.targets["t"].merge == {"012": ["027", "078"]}
    assert study.targets["t"].drop_classes == ["014"]
    assert read_config(path)["search"] == {"MLP": {"max_epochs": 1000, "lr": 0.01}}

    overridden = yaml.safe_load(CONFIG) | {"seed": 3}
    overridden["data"]["path"] = "other.csv"
    expected = read_config(path) | {"seed": 3}
    expected["data"]["path"] = "other.csv"
    assert as_written(overridden, path) == expected


def test_init_combines_groups_and_never_repeats_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, row = np.random.default_rng(0), np.arange(60)
    columns = {
        "site": row % 2,
        "no": row // 6,
        "x": rng.normal(size=60),
        "y": rng.integers(0, 2, 60),
    }
    pd.DataFrame(columns).to_csv("d.csv", index=False)
    (tmp_path / "results/d_2").mkdir(parents=True)
    for name in "abc":
        initialise(tmp_path / "d.csv", ["y"], ["site", "no"], None, tmp_path / f"{name}.yaml")
    configs = [read_config(tmp_path / f"{name}.yaml") for name in "abc"]
    assert [config["name"] for config in configs] == ["d", "d_3", "d_4"]
    assert configs[0]["data"]["group"] == ["site", "no"]
