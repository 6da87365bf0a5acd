"""Fold files and external sets: joined by their names, and kept out of training."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st

from builders import table_of
from samefold import SamefoldError
from samefold.core.findings import Finding, require_settled
from samefold.folds.audit.audit import audit
from samefold.folds.protocols import make_splits
from samefold.targets.task import define_task
from samefold.workflow.config.dotted import merge
from samefold.workflow.config.study import load_study

N = 60


def visits(seed=0, first=0):
    rng, patient = np.random.default_rng(seed), first + np.arange(N) // 3
    return pd.DataFrame(
        {
            "sample": [f"s{first}-{n}" for n in range(N)],
            "patient": [f"P{n}" for n in patient],
            "a": rng.normal(size=N).round(4),
            "b": rng.normal(size=N).round(4),
            "smoker": rng.choice(["Yes", "No"], N),
            "y": np.arange(N) % 2,
        }
    )


class Study:
    def __init__(self, rows, other, protocol, lines=(), **data):
        config = {
            "name": "s",
            "data": {"path": "data.csv", "ignore": ["sample", "patient"]} | data,
            "targets": {"t": {"column": "y"}},
            "protocols": {"p": protocol},
            "models": ["knn"],
        }
        for line in lines:
            merge(config, *Finding("leak.column", [], "", remedy=line).setting)
        self.study = study = load_study(config)
        self.table = table_of(rows, reading=study.reading)
        self.other = (
            None if other is None else table_of(other, "other.csv", study.reading.for_other_files())
        )
        self.task = define_task(self.table, study.targets["t"], study.selection)

    def fold(self, number=0):
        protocol, validation = self.study.protocols["p"], self.study.validation
        return make_splits(self.table, self.task, protocol, validation, 0, self.other).fold(number)

    def findings(self):
        protocols, study = [self.study.protocols["p"]], self.study
        given = {"p": self.other} if self.other else {}
        return audit(self.table, [self.task], protocols, study.validation, 0, given, study.accept)


GIVEN = {"kind": "given", "path": "other.csv", "column": "fold"}
EXTERNAL = {"kind": "external", "path": "other.csv"}
FOLD = np.arange(N) // 3 % 4


@given(
    st.integers(0, 999),
    st.sampled_from([["sample"], ["patient"], ["sample", "y"], ["patient", "smoker"], ["a"]]),
    st.sampled_from([{}, {"id": "sample"}, {"group": "patient"}]),
    st.booleans(),
)
def test_a_fold_file_in_any_order_gives_each_row_its_fold(seed, names, data, renamed):
    rows = visits(seed)
    file = rows[names].assign(fold=FOLD).drop_duplicates().sample(frac=1, random_state=seed)
    if renamed and names == ["sample"]:
        file = file.rename(columns={"sample": "image_id"})
    study = Study(rows, file, GIVEN, **data)
    for number in range(4):
        assert study.fold(number).test.tolist() == np.flatnonzero(number == FOLD).tolist()


def test_a_fold_file_that_cannot_be_joined_is_refused_and_one_without_names_goes_by_order():
    rows = visits()
    with pytest.raises(SamefoldError, match="no line for the 'sample' on line 2 of data"):
        Study(rows, rows[["sample"]].assign(fold=FOLD)[1:], GIVEN, id="sample").fold()
    shuffled = rows[["patient"]].assign(fold=np.arange(N) % 4).sample(frac=1, random_state=0)
    with pytest.raises(SamefoldError, match="'patient' is in another order"):
        Study(rows, shuffled, GIVEN).fold()
    for file in (
        {"fold": FOLD},
        {"number": range(N), "fold": FOLD},
        {"y": rows["y"], "fold": FOLD},
    ):
        assert Study(rows, file, GIVEN).fold().test.tolist() == np.flatnonzero(FOLD == 0).tolist()


@pytest.mark.parametrize(("folds", "apart"), [(FOLD, True), (np.arange(N) % 3, False)])
def test_validation_keeps_groups_apart_where_the_given_folds_do(folds, apart):
    rows = visits()
    (inner,) = Study(rows, {"fold": folds}, GIVEN, group="patient").fold().inner
    assert set(rows["patient"][inner.train]).isdisjoint(rows["patient"][inner.validation]) == apart


def test_each_of_two_sites_trains_on_the_other():
    rows = visits().assign(site=np.repeat(["north", "south"], N // 2))
    fold = Study(rows, None, {"kind": "leave_one_out", "column": "site"}).fold()
    assert (fold.test.tolist(), fold.train.tolist()) == (list(range(30)), list(range(30, 60)))


@given(st.integers(3, 25))
def test_groups_of_an_external_set_leave_training(first):
    rows, other = visits(), visits(1, first)
    other["patient"] = other["patient"].str.replace("P", "p-00")
    study = Study(rows, other, EXTERNAL, group="patient")
    assert study.fold().train.tolist() == list(range(min(N, 3 * first)))
    assert len(study.fold().test) == N


def test_samples_of_an_external_set_leave_training_without_a_group():
    rows = visits()
    other = pd.concat([visits(1, 100), rows[:10]])
    assert Study(rows, other, EXTERNAL).fold().train.tolist() == list(range(10, N))


def test_an_external_set_of_the_same_patients_stops_with_lines_that_work():
    rows, other = visits(), visits(1)
    with pytest.raises(SamefoldError, match=r"shares 20 groups.*no external set") as error:
        Study(rows, other, EXTERNAL, group="patient").fold()
    lines = str(error.value).split("\n    > ")[1:]
    studies = [Study(rows, other, EXTERNAL, [line], group="patient") for line in lines]
    assert [len(study.fold().train) for study in studies] == [N, N]
    assert [any(f.accepted for f in study.findings()) for study in studies] == [False, True]


@pytest.mark.parametrize(
    ("here", "there", "translated"),
    [
        (["Yes", "No"], [1, 0], True),
        ([1, 0], ["true", "false"], True),
        (["Male", "Female"], ["M", "F"], True),
        ([1, 0], [1, 2], False),
        (["Male", "Female"], [1, 2], False),
    ],
)
def test_a_recoded_column_stops_and_each_way_out_works(here, there, translated):
    rows, other = visits(), visits(1, 100)
    smokes = other["smoker"] == "Yes"
    rows["smoker"] = np.where(rows["smoker"] == "Yes", *here)
    other["smoker"] = np.where(smokes, *there)
    (finding,) = (f for f in Study(rows, other, EXTERNAL).findings() if f.stops)
    assert (finding.columns, len(finding.ways_out)) == (["smoker"], 2 + translated)
    for line in finding.ways_out:
        require_settled(Study(rows, other, EXTERNAL, [line]).findings())
    if translated:
        cells = Study(rows, other, EXTERNAL, [finding.remedy]).other.values["smoker"]
        assert cells.tolist() == np.where(smokes, *here).tolist()


def test_a_rare_new_category_or_another_site_s_name_is_no_question():
    rows, other = visits().assign(site="north"), visits(1, 100).assign(site="south")
    other.loc[:2, "smoker"] = "Former"
    require_settled(Study(rows, other, EXTERNAL).findings())


@pytest.mark.parametrize(
    "column",
    [
        np.repeat(["high", "low"], N // 2),
        np.arange(N),
        pd.date_range("2020-01-13", periods=N).strftime("%Y-%m-%d"),
    ],
    ids=["a copy", "a serial number", "a date"],
)
def test_a_column_that_gives_the_target_away_stops_until_it_is_left_out_or_accepted(column):
    rows, random = visits().assign(y=np.arange(N) // 30, told=column), {"kind": "random"}
    with pytest.raises(SamefoldError, match="'told' gives 'y' away") as error:
        require_settled(Study(rows, None, random).findings())
    lines = [line[6:] for line in str(error.value).splitlines() if line.startswith("    > ")]
    studies = [Study(rows, None, random, [line]) for line in lines]
    assert ["told" in study.task.features for study in studies] == [False, True]
    for study in studies:
        require_settled(study.findings())
