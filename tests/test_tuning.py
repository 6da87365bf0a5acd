import json
import logging
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import f1_score

from builders import table_of, task_of
from samefold import SamefoldError, load_model
from samefold.core.settings import Deciding, Protocol, Tuning, Unit, Validation
from samefold.data.simulate import simulate_scaffolds
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.training.fitting import model_file
from samefold.training.fitting.ensemble import build_ensemble
from samefold.training.fitting.fitter import Fitter, inner_scores
from samefold.training.fitting.unit import final_fit
from samefold.training.tuning import search as searching

ROWS = simulate_scaffolds(200, 20)
TEST = ROWS["Study"] > "simulated study 15"
TINY = {"MLP": {"n_layers": 1, "hidden_dim": 16, "max_epochs": 25, "batch_size": 128}}


def run(model, rows=ROWS, inner_folds=1, search=None, deciding=None, **tuning):
    """One unit, from the table to the fitted model, with the last five studies for testing."""
    table = table_of(rows)
    task = task_of(table, "Study", ["Cell Response"], column="Printability")
    protocol = Protocol(name="p", kind="given", column="fold", grouped=True)
    given = table_of({"fold": np.where(TEST, 0, -1)})
    splits = make_splits(table, task, protocol, Validation(inner_folds=inner_folds), 0, given)
    data, preprocessors = preprocess_fold(table, task, splits, 0, [])
    search = TINY.get(model, {}) | (search or {})
    unit = Unit(target="t", protocol="p", fold=0, model=model, seed=0, search=search)
    fitter = Fitter(unit, Tuning(**{"trials": 3} | tuning), data)
    result = searching.search(fitter)
    for trial in result["trials"]:
        del trial["seconds"]
    fitted, record = final_fit(fitter, result, preprocessors, task, splits, deciding or Deciding())
    return result["trials"], fitted, record, splits.folds[0]


def test_beyond_budget_rows_a_search_runs_its_first_trials_in_proportion():
    every, *_, fold = run("svm", trials=6)
    rows = len(fold.train)
    for budget_rows, expected in {10 * rows: 6, rows: 6, rows // 2: 3, 1: 1}.items():
        assert run("svm", trials=6, budget_rows=budget_rows)[0] == every[:expected]


@pytest.mark.parametrize("model", ["MLP", "svm"])
def test_a_runner_up_has_its_trials_score_and_leaves_the_model_as_it_was(model, tmp_path):
    options = {"inner_folds": 2, "pruning": False, "metric": "log_loss"}
    trials, kept, *_ = run(model, runners_up=2, **options)
    alone = run(model, **options)[1]
    np.testing.assert_array_equal(kept.predict_proba(ROWS), alone.predict_proba(ROWS))
    assert len(kept.runners_up) == 2
    for number, candidate in kept.runners_up.items():
        score = inner_scores(candidate.evidence, candidate.rule, "log_loss", None)[
            "validation_score"
        ]
        assert score == pytest.approx(trials[number]["value"])

    kept.save(path := tmp_path / "kept.zip")
    alone.save(tmp_path / "alone.zip")
    assert load_model(path).predict(ROWS).tolist() == alone.predict(ROWS).tolist()
    record = build_ensemble({model: path}, tmp_path / "all.zip", Deciding(), "log_loss", 0)
    candidates = {model: kept} | {
        f"{model}#{n}": candidate for n, candidate in kept.runners_up.items()
    }
    expected = sum(
        record["weights"][n] * candidate.predict_proba(ROWS) for n, candidate in candidates.items()
    )
    np.testing.assert_allclose(load_model(tmp_path / "all.zip").predict_proba(ROWS), expected)
    assert len(model_file.alone(path)) < 1.01 * (tmp_path / "alone.zip").stat().st_size


@pytest.mark.parametrize(("model", "trials"), [("MLP", 3), ("svm", 3), ("logistic_regression", 0)])
def test_scrambled_test_rows_leave_the_search_and_the_model_unchanged(model, trials):
    scrambled = ROWS.copy()
    numbers = [name for name in ROWS.select_dtypes("number") if name != "Printability"]
    scrambled.loc[TEST, numbers] = scrambled.loc[TEST, numbers] * 50 + 1
    scrambled.loc[TEST, "CaCl2 (mM)"] = np.nan
    scrambled.loc[TEST, ["Cell Line", "Printability"]] = ["brand new", 0]
    options = {"trials": trials, "deciding": Deciding(temperature=True, prior_correction=True)}
    (trials_a, a, *_), (trials_b, b, *_) = (run(model, r, **options) for r in (ROWS, scrambled))
    assert a.rule == b.rule
    assert trials_a == trials_b
    np.testing.assert_array_equal(a.predict_proba(ROWS), b.predict_proba(ROWS))

    scrambled.loc[~TEST, "CaCl2 (mM)"] += 30  # whereas training rows do matter
    changed = run(model, scrambled, **options)[1]
    assert not np.array_equal(a.predict_proba(ROWS), changed.predict_proba(ROWS))


@pytest.mark.parametrize("model", ["MLP", "knn"])
@pytest.mark.parametrize("inner_folds", [1, 2])
def test_the_tested_model_is_the_best_trial_as_fitted_on_inner_training_rows(model, inner_folds):
    trials, fitted, record, fold = run(model, inner_folds=inner_folds)
    assert record.training_rows == [len(inner.train) for inner in fold.inner]
    scores = []
    for member, inner in zip(fitted.members, fold.inner, strict=True):
        rows = ROWS.iloc[inner.validation]
        predicted = replace(fitted, members=[member]).predict(rows).astype(int)
        scores.append(f1_score(rows["Printability"], predicted, average="macro", labels=range(4)))
    assert np.mean(scores) == pytest.approx(max(t["value"] or 0 for t in trials))


def test_only_an_untuned_model_without_a_need_for_validation_takes_all_training_rows():
    for model, trials, takes_all in [("majority", 3, True), ("knn", 0, True), ("MLP", 0, False)]:
        searched, _, record, fold = run(model, trials=trials)
        assert searched == []
        assert (record.training_rows == [len(fold.train)]) == takes_all
        assert (record.fitted_on == "all training rows") == takes_all


def test_a_search_starts_from_the_defaults_and_minimises_a_loss():
    trials, _, record, _ = run("logistic_regression", trials=6, metric="log_loss")
    assert trials[0]["params"]["C"] == 1
    assert record.validation_score == min(trial["value"] or np.inf for trial in trials)
    assert run("logistic_regression", start_from_defaults=False)[0][0]["params"]["C"] != 1


def test_inner_predictions_come_from_the_member_that_did_not_train_on_the_row():
    _, fitted, _, fold = run("knn", inner_folds=3, deciding=Deciding(temperature=True))
    assert sorted(fitted.evidence.rows) == sorted(fold.train)
    for number, (member, inner) in enumerate(zip(fitted.members, fold.inner, strict=True)):
        expected = replace(fitted, members=[member]).predict_proba(ROWS.iloc[inner.validation])
        np.testing.assert_allclose(fitted.evidence.proba[fitted.evidence.inner == number], expected)


def test_proven_settings_follow_the_defaults():
    trials = run("logistic_regression", trials=3)[0]
    assert [trial["params"]["C"] for trial in trials] == [1, 0.1, 10]


def test_a_time_limit_ends_a_search_but_not_its_first_trial():
    assert [t["state"] for t in run("MLP", trials=50, time_limit=1e-6)[0]] == ["COMPLETE"]
    assert len(run("knn", trials=4, time_limit=1e6)[0]) == 4


def test_a_larger_budget_extends_the_same_trials():
    short, long = (run("logistic_regression", trials=n)[0] for n in (12, 14))
    assert long[:12] == short
    assert len({trial["params"]["C"] for trial in long}) == 14


@pytest.mark.parametrize(
    ("model", "inner_folds", "step"), [("MLP", 1, "epoch"), ("svm", 3, "inner fold")]
)
def test_weak_trials_are_pruned(model, inner_folds, step):
    for pruning, spared in (("median", 5), ("halving", 1)):
        trials = run(model, inner_folds=inner_folds, trials=12, pruning=pruning)[0]
        pruned = [trial for trial in trials if trial["state"] == "PRUNED"]
        assert pruned
        assert all(
            t["trial"] >= spared and t["value"] is None and step in t["note"] for t in pruned
        )
    unpruned = run(model, inner_folds=inner_folds, trials=12, pruning=False)[0]
    assert {trial["state"] for trial in unpruned} == {"COMPLETE"}


def test_a_diverged_trial_fails_and_a_unit_with_no_good_trial_fails():
    search = {"optimizer": "SGD", "lr": {"choices": [0.1, 1e30]}}
    trials, _, record, _ = run("MLP", search=search, trials=6)
    assert {(t["params"]["lr"], t["state"]) for t in trials} >= {(1e30, "FAIL"), (0.1, "COMPLETE")}
    assert record.params["lr"] == 0.1
    with pytest.raises(SamefoldError, match=r"MLP on t, p fold 0: all 3 trials failed.*diverged"):
        run("MLP", search={"optimizer": "SGD", "lr": 1e30})


def test_a_long_search_shows_its_progress(monkeypatch, caplog):
    monkeypatch.setattr(searching, "PROGRESS_SECONDS", 0)
    with caplog.at_level(logging.INFO):
        run("knn")
    assert "knn on t, p fold 0: 2 of 3 trials, best macro_f1 0." in caplog.text


def test_a_saved_model_predicts_from_columns_in_any_order_and_carries_its_format(tmp_path):
    fitted, path = run("MLP")[1], tmp_path / "model.zip"
    fitted.save(path)
    shuffled = ROWS[ROWS.columns[::-1]].rename(columns=str.upper)
    np.testing.assert_array_equal(
        load_model(path).predict_proba(shuffled), fitted.predict_proba(ROWS)
    )
    with pytest.raises(SamefoldError, match="no column 'Cell Line'"):
        fitted.predict(ROWS.drop(columns="Cell Line"))

    with zipfile.ZipFile(tmp_path / "newer.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format_version": 4}))
        archive.writestr("model.pickle", "")
    with pytest.raises(SamefoldError, match="has format 4"):
        load_model(tmp_path / "newer.zip")
