"""A table of any ordinary shape goes from its file to predictions, or is refused in plain words."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from final_models import final_models, small
from samefold import SamefoldError
from samefold.core.settings import Group, Protocol, Reading, Selection, Target, Validation
from samefold.data.tables.table_file import load_table
from samefold.folds.audit.audit import audit, summary
from samefold.folds.familiarity import Familiarity
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.targets.task import define_task
from samefold.workflow.using.flags import flag_columns

COLUMNS = {
    "number": lambda rng, n: rng.normal(size=n).round(3),
    "count": lambda rng, n: rng.integers(0, 4, n),
    "gaps": lambda rng, n: np.where(rng.random(n) < 0.4, np.nan, rng.random(n).round(2)),
    "category": lambda rng, n: rng.choice(["red", "green", "blue"], n),
    "answer": lambda rng, n: rng.choice(["yes", "no", ""], n),
    "date": lambda rng, n: np.datetime64("2021-03-01") + rng.integers(0, 300, n),
    "constant": lambda rng, n: [7.4] * n,
    "one word": lambda rng, n: ["same"] * n,
    "one value": lambda rng, n: [2.5] + [None] * (n - 1),
    "empty": lambda rng, n: [None] * n,
}
TARGETS = {
    "two classes": lambda rng, n: rng.permutation(np.resize(["R", "S"], n)),
    "three classes": lambda rng, n: rng.permutation(np.arange(n) % 3),
    "a rare class": lambda rng, n: ["rare", *rng.permutation(np.resize(["a", "b"], n - 1))],
    "one exception": lambda rng, n: ["rare"] + ["usual"] * (n - 1),
    "a number": lambda rng, n: rng.normal(5, 2, n).round(2),
    "a number that is mostly 0": lambda rng, n: [1.5, 4.2] + [0] * (n - 2),
}
MODELS = ["majority", "logistic_regression", "svm", "knn", "random_forest", "lightgbm", "MLP"]


def predicted(path, target, name, grouped, inner_folds):
    table = load_table(path, Reading())
    kind = "regression" if "number" in target else "classification"
    selection = Selection(group=Group(column="batch") if grouped else None)
    task = define_task(table, Target(name="t", column="y", kind=kind), selection)
    protocol = Protocol(name="p", kind="grouped" if grouped else "random", folds=2)
    validation = Validation(inner_folds=inner_folds)
    assert summary(table, [task], audit(table, [task], [protocol], validation, 0, {}))
    splits = make_splits(table, task, protocol, validation, 0)
    assert np.isfinite(preprocess_fold(table, task, splits, 0, [])[0].whole.X).all()
    (model,) = final_models(table, task, {name: small(name, task)}, protocol, inner_folds).values()
    held_out = [(fold.train, fold.test) for fold in splits.folds]
    familiarity = Familiarity.fit(table, task.features, task.rows, held_out)
    decided = model.kind.decision_columns(model.outputs(table.values), model.rule)
    return pd.DataFrame(decided | flag_columns(model, familiarity, table.values))


def written(folder, columns, target, rows, grouped=False, seed=0):
    rng = np.random.default_rng(seed)
    table = {f"{name} {n}": COLUMNS[name](rng, rows) for n, name in enumerate(columns)}
    table |= {"batch": [f"b{row % 8}" for row in range(rows)]} if grouped else {}
    pd.DataFrame(table | {"y": TARGETS[target](rng, rows)}).to_csv(folder / "data.csv", index=False)
    return folder / "data.csv"


@settings(max_examples=40)
@given(
    columns=st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=3),
    target=st.sampled_from(list(TARGETS)),
    rows=st.sampled_from([40, 12, 5]),
    name=st.sampled_from(MODELS),
    grouped=st.booleans(),
    inner_folds=st.sampled_from([1, 3]),
    seed=st.integers(0, 99),
)
def test_any_shape_runs_or_is_refused(
    tmp_path, columns, target, rows, name, grouped, inner_folds, seed
):
    path, refusal = written(tmp_path, columns, target, rows, grouped, seed), None
    try:
        output = predicted(path, target, name, grouped, inner_folds)
    except SamefoldError as error:
        refusal = str(error)
    if refusal is None:
        assert len(output) == rows
        assert output.notna().all(axis=None)
    else:
        assert rows < 40 or set(columns) == {"empty"} or target.startswith(("one", "a number that"))
        assert refusal.startswith(("protocols.p", "data.", "targets.t", "A network needs")), refusal


@pytest.mark.parametrize("target", ["two classes", "a rare class", "a number"])
@pytest.mark.parametrize(
    "columns", [["category", "answer"], ["number"], ["category"], ["constant", "empty", "count"]]
)
def test_the_commonest_shapes_run(tmp_path, columns, target):
    path = written(tmp_path, columns, target, 40)
    assert len(predicted(path, target, "logistic_regression", False, 3)) == 40
