"""The model of a study's cost, on a clock that counts work in place of time."""

import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from builders import table_of, task_of
from samefold.core.csv_files import write_csv
from samefold.core.settings import FINAL, Deciding, Protocol, Tuning, Unit, Validation
from samefold.data.simulate import simulate_scaffolds
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.training import loop
from samefold.training.fitting import conventional_member
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.unit import final_fit
from samefold.training.step import Step
from samefold.training.tuning import pruning, search
from samefold.workflow import cost, probe
from samefold.workflow.commands.time_left import Work
from samefold.workflow.config.study import load_study
from samefold.workflow.plan import Plan
from samefold.workflow.resources import Needs, Site

NARROW = {"MLP": {"n_layers": 1, "hidden_dim": 16, "max_epochs": 20, "batch_size": 256}}


class Wildcards(dict):
    __getattr__ = dict.__getitem__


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

    monkeypatch.setattr(loop, "can_stack", lambda run: False)
    charge(Step, "__call__", lambda _, X, target: len(X) / 1000)
    charge(conventional_member, "_fit", lambda request: len(request.data.y) / 100)
    return clock


def first_fold(inner_folds):
    table = table_of(simulate_scaffolds(200, 20))
    task = task_of(table, "Study", ["Cell Response"], column="Printability")
    protocol, validation = Protocol(name="p", kind="random"), Validation(inner_folds=inner_folds)
    splits = make_splits(table, task, protocol, validation, 0)
    return task, splits, *preprocess_fold(table, task, splits, 0, [])


def fitters(model, inner_folds, seeds=(0,), **tuning):
    data, narrowed = first_fold(inner_folds)[2], NARROW.get(model, {})
    for seed in seeds:
        unit = Unit(target="t", protocol="p", fold=0, model=model, seed=seed, search=narrowed)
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
        timing, _ = probe.probe(fitters(model, inner_folds, **tuning))
        assert timing.search(cost.Effort(**tuning)) == pytest.approx(actual, rel=0.3)


@pytest.mark.parametrize(
    ("model", "protocol", "tuning"),
    [
        ("knn", "p", {"trials": 0}),
        ("knn", "p", {"trials": 9, "budget_rows": 50}),
        ("knn", "later", {"trials": 4, "runners_up": 2}),
        ("knn", FINAL, {"trials": 2}),
        ("MLP", "p", {"trials": 0}),
        ("MLP", "later", {"trials": 1}),
        ("MLP", FINAL, {"trials": 1}),
    ],
)
def test_a_unit_is_counted_with_its_budget_and_its_refit(clock, model, protocol, tuning):
    task, splits, data, preprocessors = first_fold(4)
    settings = Tuning(metric="log_loss", pruning=False, **tuning)
    one_epoch = NARROW["MLP"] | {"max_epochs": 1} if model == "MLP" else {}
    unit = Unit(target="t", protocol=protocol, fold=0, model=model, seed=0, search=one_epoch)
    splits = replace(splits, steps=np.zeros(200) if protocol == "later" else None)
    fitter = Fitter(unit, settings, data)
    final_fit(fitter, search.search(fitter), preprocessors, task, splits, Deciding())
    assert (actual := clock.now) > 0

    workload = cost.Workload(
        trials={model: settings.trials},
        tunings={model: settings},
        validation=Validation(inner_folds=4),
        networks=["MLP"],
        in_time_order=["later"],
    )
    effort = workload.effort({("t", "p", 0): 160, ("t", "later", 0): 160}, model, "t", protocol)
    timing, _ = probe.probe(iter([Fitter(unit, settings, data)]))
    assert timing.unit(effort) - timing.overhead == pytest.approx(actual, rel=0.03)


def test_the_study_is_the_sum_of_its_folds_shared_among_the_cores(monkeypatch):
    for name in ("SMALL_JOB", "SCORING", "SERIAL"):
        monkeypatch.setattr(cost, name, 0)
    workload = cost.Workload(
        trials={"a": 1, "b": 4},
        networks=["b"],
        validation=Validation(inner_folds=2),
        runs={"a": [("p", "p"), ("half", "p")], "b": [("p", "p")]},
        shares={"half": 0.5},
        final_models=["b"],
    )
    folds = {(target, "p", fold): 100 for target in "tu" for fold in range(5)}

    def minutes(cores, device="cpu", slowdown=1):
        timing = cost.Timing(trial=60, later=60, overhead=0, rows=100)
        probes = [
            cost.Probed("a", "cpu", "here", timing, slowdown),
            cost.Probed("b", device, "here", timing, slowdown),
        ]
        said = cost.estimate(probes, folds, workload, {"cpu": cores, "cuda": 1}, 0, [])
        return np.array(re.findall(r"(?:roughly|expect) ([\d.]+) min", said), float).tolist()

    assert minutes(1) == [(10 + 5) + (10 * 4 + 2 * 6)]
    assert minutes(10) == [67, 6.7]
    assert minutes(5, slowdown=3) == [67, 40]
    assert minutes(5, "cuda") == [67, 52]
    assert minutes(100) == [67, 6]  # no sooner than the longest unit


def test_the_bar_and_a_clusters_limits_count_the_trials_that_a_fold_gets(tmp_path):
    config = {"name": "s", "data": {"path": "s.csv"}, "targets": {"t": {"column": "t"}}}
    config |= {"protocols": {"p": {"kind": "random"}}, "models": ["MLP"]}
    config["tuning"] = {"trials": 30, "budget_rows": 100}
    plan = Plan(load_study(config), "cpu", root=tmp_path)
    wildcards = {"target": "t", "protocol": "p", "model": "MLP", "fold": "0"}
    needs, inputs = Needs(plan, Site()), {"matrices": tmp_path / "none"}

    def counted():
        minutes = needs.search_minutes(Wildcards(wildcards), inputs)
        return Work.of("tune_model", wildcards, plan, False).trials, minutes

    assert counted() == (30, 10 + 30 * 20 / 60)
    sizes = {"role": ["train", "train", "validation", "test"], "rows": [400, 450, 150, 250]}
    place = {"target": "t", "protocol": "p", "fold": 0, "inner": 0}
    write_csv(plan.folder.table("fold_composition"), pd.DataFrame(place | sizes))
    assert counted() == (3, 10 + 3 * 20 / 60)
