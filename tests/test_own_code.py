"""A user's own metrics and classes, and models that are added to a preset."""

import re
import sys

import numpy as np
import pytest
from sklearn import metrics as sk

from builders import table_of
from samefold import SamefoldError
from samefold.core.settings import Group, OwnMetric
from samefold.data.groups import read_groups
from samefold.targets.metrics import own
from samefold.targets.metrics.panel import METRICS
from samefold.targets.metrics.predictions import Predictions
from samefold.workflow.config.metrics import with_directions
from samefold.workflow.config.study import load_study
from samefold.workflow.plan import Plan

NUMBER, CLASSES = {"column": "y", "kind": "regression"}, {"column": "c"}
STUDY = {"name": "s", "data": {"simulate": {}}, "targets": {"t": NUMBER}}
FILES = {
    "mine.py": """
from neighbour import SCALE
from sklearn.linear_model import Ridge

def _error(y, p): return abs(y - p) + 0
def tuned(y, p, w): return SCALE * w @ _error(y, p) / 1
def reported(y, p, w): return w @ (p - y) / 2
class Model(Ridge): version = 3
""",
    "neighbour.py": "SCALE = 4",
    "stranger.py": "SCALE = 5",
}


@pytest.fixture(autouse=True)
def _forgotten(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    panel = dict(METRICS)
    yield
    for name in METRICS.keys() - panel.keys():
        del METRICS[name]
    own._function.cache_clear()
    for module in ("mine", "neighbour"):
        sys.modules.pop(module, None)


def planned(folder, config, old="", new=""):
    folder.mkdir(exist_ok=True)
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new))
    return Plan(load_study(STUDY | config, folder / "study.yaml"), "cpu")


@pytest.mark.parametrize(
    ("old", "new", "redone"),
    [
        ("/ 2", "/ 9", {"scores"}),
        ("/ 1", "/ 9", {"scores", "knn", "own"}),
        ("+ 0", "+ 9", {"scores", "knn", "own"}),
        ("= 4", "= 9", {"scores", "knn", "own"}),
        ("= 3", "= 9", {"own"}),
        ("= 5", "= 9", set()),
        ("= 3", "= 3  # a comment", set()),
    ],
)
def test_an_edit_changes_the_identity_of_just_what_uses_it(tmp_path, old, new, redone):
    config = {
        "metrics": {name: f"mine.{name}" for name in ("tuned", "reported")},
        "tuning": {"metric": "tuned"},
        "models": ["knn", "own"],
        "custom_models": {"own": {"class": "mine.Model"}},
    }

    def identities(plan):
        fits = {model: plan.code("train_model", model, "t") for model in plan.study.models}
        return fits | {"scores": plan.own_metrics(plan.study.metrics)}

    before = identities(plan := planned(tmp_path / "here", config))
    after = identities(planned(tmp_path / "there", config, old, new))
    assert {name for name in before if before[name] != after[name]} == redone
    assert sorted(plan.own_files) == ["mine.py", "neighbour.py"]
    assert "mine" not in sys.modules


@pytest.mark.parametrize(
    ("function", "built_in", "width", "positive", "probabilities"),
    [
        ("mean_absolute_error", "mae", 1, None, False),
        ("recall_score", "sensitivity", 2, 0, False),
        ("brier_score_loss", "brier", 2, 0, True),
        ("matthews_corrcoef", "mcc", 3, None, False),
        ("log_loss", "log_loss", 3, None, True),
    ],
)
def test_a_function_gives_the_values_and_direction_of_its_built_in_twin(
    function, built_in, width, positive, probabilities
):
    rng = np.random.default_rng(0)
    y = rng.normal(size=60) if width == 1 else rng.integers(width, size=60)
    outputs = rng.normal(size=(60, 1)) if width == 1 else rng.dirichlet([1] * width, 60)
    weights = rng.integers(3, size=(4, 60)).astype(float)
    predictions = Predictions(y=y, proba=outputs, weights=weights, positive=positive)
    metric = OwnMetric(function=f"{sk.__name__}.{function}", probabilities=probabilities)
    own.compute({"twin": metric})
    assert METRICS["twin"](predictions) == pytest.approx(METRICS[built_in](predictions))
    better = "lower" if METRICS[built_in].lower_is_better else "higher"
    assert own.better("twin", metric, of_numbers=width == 1) == better


@pytest.mark.parametrize(
    ("metric", "old", "new", "error"),
    [
        ("mine.reported", "", "", "did not show whether lower or higher"),
        ({"function": "mine.tuned", "better": "higher"}, "", "", "Set metrics.m.better to lower"),
        ("mine.tune", "", "", "has no attribute 'tune'"),
        ("nowhere.tuned", "", "", "There is no nowhere.py in"),
        ("mine.py:tuned", "", "", "write mine.f"),
        ("mine.SCALE", "", "", "is not a function"),
        ("mine.tuned", "= 4", "= ", "line 1 of"),
        ("mine.tuned", "= 4", "= 4 / 0", "cannot be imported: ZeroDivisionError"),
        ("mine.tuned", "+ 0", "+ gap", "'gap' is not defined (line 5 of mine.py)"),
        ("mine.tuned", "w @ _", "w * _", "must return a number; got 120 values"),
        ("mine.tuned", "+ 0", "/ y", "has no finite value"),
    ],
)
def test_a_metric_that_cannot_be_used_is_refused_with_its_cause(tmp_path, metric, old, new, error):
    config = {"metrics": {"m": metric}, "tuning": {"metric": "m"}}

    def start():
        plan = planned(tmp_path, config, old, new)
        own_code = plan.own_code["metrics.m"].found()
        sys.path.append(str(own_code.root))
        found = with_directions(plan.study.metrics, plan.study.targets, None, plan.study.folders)
        own.check("m", found["m"], np.arange(30.0), 1, None)

    with pytest.raises(SamefoldError, match=re.escape(error)):
        start()


def test_a_metric_is_only_for_its_targets():
    mixed = STUDY | {"targets": {"t": NUMBER, "u": CLASSES}, "tuning": {"metric": "m"}}
    with pytest.raises(SamefoldError, match="for classes or for numbers"):
        load_study(mixed | {"metrics": {"m": "a.f"}})
    study = load_study(mixed | {"metrics": {"m": {"function": "a.f", "targets": ["t"]}}})
    assert [target.metric for target in study.targets.values()] == ["m", "macro_f1"]


def test_added_models_join_the_preset_and_its_ensemble():
    usual = load_study(STUDY | {"preset": "quick"}).models
    more = load_study(STUDY | {"preset": "quick", "add_models": ["knn", "svm"]}).models
    assert list(more) == [*list(usual)[:-1], "knn", "ensemble"]
    assert all(more[name] == usual[name] for name in usual)
    assert list(load_study(STUDY | {"preset": "quick", "models": ["knn"]}).models) == ["knn"]


def test_a_group_of_several_columns_is_a_combination_of_their_values():
    rows = [("a", "10.1/x"), ("A", "doi:10.1/x"), ("a / b", "c"), ("a", "b / c"), ("b", "10.1/x")]
    table = table_of({"site": [row[0] for row in rows], "study": [row[1] for row in rows]})
    groups = read_groups(table, Group(column=["site", "study"]), "data.group")[0].tolist()
    assert [*map(groups.index, groups)] == [0, 0, 2, 3, 4]
