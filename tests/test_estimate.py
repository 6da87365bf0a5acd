"""The stage `check`, on a clock that counts work in place of time."""

import re
from types import SimpleNamespace

import numpy as np
import pytest

from builders import table_of, task_of
from samefold.core.settings import Protocol, Tuning, Unit, Validation
from samefold.data.simulate import simulate_scaffolds
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.training.fitting import conventional_member
from samefold.training.fitting.fitter import Fitter
from samefold.training.step import Step
from samefold.training.tuning import probe, pruning, search
from samefold.workflow import estimate

NARROW = {"MLP": {"n_layers": 1, "hidden_dim": 16, "max_epochs": 20, "batch_size": 256}}


@pytest.fixture
def clock(monkeypatch):
    """Every row that is trained on takes a millisecond; in a conventional model, ten."""
    clock = SimpleNamespace(now=0.0)
    clock.process_time = clock.perf_counter = clock.monotonic = lambda: clock.now
    for module in (probe, pruning, search):
        monkeypatch.setattr(module, "time", clock)

    def charge(owner, name, seconds):
        def charged(*given, original=getattr(owner, name)):  # noqa: B008
            clock.now += seconds(*given)
            return original(*given)

        monkeypatch.setattr(owner, name, charged)

    charge(Step, "__call__", lambda _, X, target: len(X) / 1000)
    charge(conventional_member, "_fit", lambda request: len(request.data.y) / 100)
    return clock


def fitters(model, inner_folds, seeds=(0,), **tuning):
    table = table_of(simulate_scaffolds(200, 20))
    task = task_of(table, "Study", ["Cell Response"], column="Printability")
    protocol, validation = Protocol(name="p", kind="random"), Validation(inner_folds=inner_folds)
    data, _ = preprocess_fold(table, task, make_splits(table, task, protocol, validation, 0), 0, [])
    for seed in seeds:
        own = NARROW.get(model, {})
        unit = Unit(target="t", protocol="p", fold=0, model=model, seed=seed, search=own)
        yield Fitter(unit, Tuning(metric="log_loss", **tuning), data)


@pytest.mark.parametrize(
    ("model", "inner_folds", "tuning"),
    [
        ("MLP", 1, {"trials": 10}),
        ("knn", 4, {"trials": 10}),
        ("knn", 1, {"trials": 1000, "time_limit": 12}),
    ],
)
def test_trials_that_are_not_run_are_reckoned_within_30_percent(
    clock, monkeypatch, model, inner_folds, tuning
):
    for fitter in fitters(model, inner_folds, range(3), **tuning):
        search.search(fitter)
    actual = clock.now / 3
    monkeypatch.setattr(probe, "POINTS", 3)
    for seconds in (0, 1000):  # with no time for any trial, and with time for the first
        monkeypatch.setattr(probe, "TRIAL_SECONDS", seconds)
        monkeypatch.setattr(probe, "SEARCH_SECONDS", 1e-3)
        cost = probe.cost_of(fitters(model, inner_folds, **tuning))
        assert cost.fold == pytest.approx(actual, rel=0.3)


def test_an_untuned_model_is_also_fitted_on_all_training_rows(clock):
    assert probe.cost_of(fitters("knn", 4, trials=0)).fold == pytest.approx(4 * 1.2 + 1.6)


def test_the_study_is_the_sum_of_its_folds_shared_among_the_cores():
    workload = estimate.Workload(
        runs={"a": [("p", 1), ("p", 0.5)], "b": [("p", 1)]},
        preprocessed=["p", "p"],
        final_models=["b"],
        targets=2,
        figures=5,
        uncounted=[],
    )

    def minutes(cores, device="cpu", slowdown=1):
        about = {"where": "here", "start": 0, "reference": 0, "slowdown": slowdown}
        probes = [
            about | {"model": "a", "fold": 60, "device": "cpu"},
            about | {"model": "b", "fold": 300, "device": device},
        ]
        said = estimate.estimate(probes, {"p": 10}, workload, {"cpu": cores, "cuda": 1})
        return np.array(re.findall(r"(?:roughly|expect) ([\d.]+) min", said), float).tolist()

    assert minutes(1) == [15 + 60]
    assert minutes(5) == [75, 15]
    assert minutes(5, slowdown=2) == [75, 30]
    assert minutes(5, "cuda") == [75, 60]
    assert minutes(100) == [75, 5]  # no sooner than the longest search
