"""Choosing among many columns, and telling that one has changed its unit."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression

from builders import table_of, task_of
from samefold.core.settings import Block, Protocol, Validation
from samefold.data.table import Table
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.preprocessing.moved import moved_columns
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.folds.preprocessing.selection import selection_table
from samefold.folds.protocols import make_splits
from samefold.workflow.using.flags import check_columns


def folds_of(values, rules):
    table = Table("simulated", values, values[["y"]].astype(str), np.arange(len(values)))
    task = task_of(table)
    splits = make_splits(table, task, Protocol(name="p", kind="random", folds=3), Validation(), 0)
    for fold in splits.folds:
        yield fold, *preprocess_fold(table, task, splits, fold.number, rules)


def noise(rows, columns, classes=2):
    cells = np.random.default_rng(0).normal(size=(rows, columns))
    return pd.DataFrame(cells).add_prefix("gene ").assign(y=np.arange(rows) % classes)


def test_selection_on_pure_noise_scores_at_chance():
    values, hits = noise(100, 20_000), []
    for fold, data, fitted in folds_of(values, [Block(select=20)]):
        model = LogisticRegression().fit(data.whole.X, data.whole.y)
        assert model.score(data.whole.X, data.whole.y) > 0.9  # what a leak would make of test rows
        tested = values.iloc[fold.test]
        hits += list(model.predict(fitted[-1].transform(tested)) == tested["y"])
    assert np.mean(hits) == pytest.approx(0.5, abs=0.13)


def test_each_split_chooses_by_the_anova_of_its_own_training_rows():
    values = noise(60, 200, classes=3)
    values["gene 7"] += 3 * values["y"]
    values["gene 8"] = 1.0
    genes, every = values.filter(like="gene"), []
    rules = [Block(columns={"pattern": "^gene"}, select=5)]
    for fold, _, fitted in folds_of(values.assign(age=np.arange(60.0)), rules):
        for rows, preprocessor in zip([fold.inner[0].train, fold.train], fitted, strict=True):
            varied = genes.drop(columns="gene 8").iloc[rows]
            best = varied.columns[np.argsort(-f_classif(varied, values["y"][rows])[0])[:5]]
            assert preprocessor.chosen == list(best)
            assert set(preprocessor.source_columns) == {*best, "age"}
        every += fitted
    counted = selection_table(every)
    assert counted.iloc[0].tolist() == ["gene 7", 6, 6, 1.0]
    assert counted["times_chosen"].sum() == 30


def test_a_column_of_categories_or_with_telling_gaps_is_chosen_whole():
    values = noise(60, 30)
    values.insert(3, "line", np.where(values["y"], "a", ["b", "c", "d"] * 20))
    values.loc[values["y"] == 1, "gene 20"] = np.nan
    fitted = next(folds_of(values, [Block(select=2)]))[2][-1]
    assert (fitted.source_columns, fitted.widths) == (["line", "gene 20"], [4, 2])


@pytest.mark.parametrize(
    ("change", "rows", "warns"),
    [
        (lambda kg: kg, 40, False),
        (lambda kg: kg + 15, 40, False),
        (lambda kg: 0 * kg, 40, False),
        (lambda kg: 2.2 * kg, 40, True),
        (lambda kg: kg / 10, 40, True),
        (lambda kg: 1000 * kg, 1, True),
    ],
)
def test_a_change_of_unit_is_told_from_other_rows(change, rows, warns):
    rng = np.random.default_rng(0)
    columns = {"weight": rng.normal(70, 12, 240), "z": rng.normal(size=240), "none": 0}
    table = table_of(columns)
    fitted = Preprocessor.fit(plan_columns(table, list(columns), []), table.values[:200])
    new = table.values[200 : 200 + rows]
    moved = moved_columns(fitted, new.assign(weight=change(new["weight"])))
    assert list(moved) == ["weight"] * warns


def test_predict_flags_cells_in_another_unit_and_warns_of_numbers_that_moved(caplog):
    sizes = np.arange(10.0, 40)
    table = table_of({"size": [f"{size} mm" for size in sizes], "dose": sizes})
    fitted = Preprocessor.fit(plan_columns(table, ["size", "dose"], []), table.values)
    model = SimpleNamespace(preprocessors=[fitted], columns=fitted.source_columns)
    assert check_columns(model, table, table.units) == [""] * 30
    assert not caplog.text
    new = table_of({"Size": ["20 cm", None, "30 cm"], "dose": [20_000, 25_000, None]})
    reason = "'size' is in cm, but was in mm in training"
    assert check_columns(model, new, table.units) == [reason, "", reason]
    assert "'dose' (about 22500, against 24)" in caplog.text
