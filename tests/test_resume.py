"""A search that is stopped, and the pieces that share a machine."""

import errno
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from samefold import SamefoldError
from samefold.core.settings import Tuning, Unit
from samefold.core.storage import write_text
from samefold.folds.preprocessing.matrices import FoldData, Matrices
from samefold.models.registry import configured
from samefold.targets.classification import Classes
from samefold.training import loop
from samefold.training.fitting.fitter import Fitter
from samefold.training.tuning.search import search
from samefold.training.tuning.store import TrialStore
from samefold.workflow.resources import Site


@pytest.fixture
def fitter(blobs):
    X, y, X_val, y_val = blobs
    split = Matrices(X[:, :1], y, X_val[:, :1], y_val)
    data = FoldData(kind=Classes(name="t", classes=list("abc")), inner=[split], whole=split)
    small = {"n_layers": 1, "hidden_dim": 16, "max_epochs": 20, "batch_size": 256}
    unit = Unit(target="t", protocol="p", fold=0, model="MLP", seed=0, search=small)
    return Fitter(unit, Tuning(trials=14), data)


@pytest.fixture
def fits(monkeypatch):
    """The fits that have started. An exception put in `planned` under a fit's number is raised."""

    class Fits(list):
        planned: dict

    started, train = Fits(), loop.Run
    started.planned = {}

    def counted(start, device):
        started.append(start.seed)
        if error := started.planned.get(len(started)):
            raise error
        return train(start, device)

    monkeypatch.setattr(loop, "Run", counted)
    return started


def trials_of(fitter, root=None, code="c"):
    result = search(fitter, root and TrialStore.of(root, fitter, code))
    return [trial | {"seconds": None} for trial in result["trials"]]


def test_an_interrupted_search_ends_as_an_uninterrupted_one_and_loses_no_budget(
    fitter, fits, tmp_path
):
    expected = trials_of(fitter)
    assert "PRUNED" in {trial["state"] for trial in expected[:11]}
    fits.clear()
    fits.planned = {3: KeyboardInterrupt, 13: KeyboardInterrupt}
    for _ in fits.planned:
        with pytest.raises(KeyboardInterrupt):
            trials_of(fitter, tmp_path)
    last = sorted(tmp_path.rglob("trial_*"))[-1]
    last.write_bytes(last.read_bytes()[:40])
    assert trials_of(fitter, tmp_path) == expected
    assert len(fits) == 14 + 2 + 1


def test_a_larger_budget_runs_only_the_difference_and_a_smaller_one_nothing(fitter, fits, tmp_path):
    for trials, total in ((3, 3), (5, 5), (2, 5)):
        assert len(trials_of(replace(fitter, tuning=Tuning(trials=trials)), tmp_path)) == trials
        assert len(fits) == total


def test_the_best_trials_members_are_handed_over_once_and_damage_loses_nothing(fitter, tmp_path):
    searcher, trainer, late = (replace(fitter, tuning=Tuning(trials=2)) for _ in range(3))
    store, (split,) = TrialStore.of(tmp_path, searcher, "c"), fitter.data.inner
    result = search(searcher, store)
    store.hand_over(searcher, "a")
    store.take_over(trainer, "a")
    (handed,) = trainer.fitted[result["best_trial"]]
    (again,) = late.fit_many(result["params"], [split], [late.fit_seed(result["best_trial"], 0)])
    np.testing.assert_array_equal(handed.outputs(split.X), again.outputs(split.X))

    store.hand_over(searcher, "a")
    (path,) = store.folder.glob("*.pickle")
    path.write_bytes(path.read_bytes()[:100])
    store.take_over(late, "a")
    assert (late.fitted, path.exists()) == ({}, False)

    store.hand_over(searcher, "another run")
    store.take_over(late, "a")
    assert (late.fitted, [*store.folder.glob("*.pickle")]) == ({}, [])


@pytest.mark.parametrize("kept", [0, 2, 9])
def test_runners_up_are_the_next_best_and_asking_for_more_repeats_no_trial(
    fitter, fits, tmp_path, kept
):
    first = replace(fitter, tuning=Tuning(trials=5, pruning=False, runners_up=kept))
    result = search(first, TrialStore.of(tmp_path, first, "c"))
    order = np.argsort([-trial["value"] for trial in result["trials"]], kind="stable").tolist()
    assert [result["best_trial"], *result["runners_up"]] == order[: 1 + kept]
    assert set(first.fitted) == set(order[: 1 + kept])
    more = replace(first, tuning=replace(first.tuning, runners_up=3))
    assert search(more, TrialStore.of(tmp_path, more, "c"))["runners_up"] == order[1:4]
    assert len(fits) == 5


def test_no_change_of_input_reuses_a_store(fitter, tmp_path):
    (split,) = fitter.data.inner
    changed = [
        replace(fitter, data=replace(fitter.data, inner=[replace(split, X=split.X + 1e-3)])),
        replace(fitter, data=replace(fitter.data, inner=[replace(split, y_val=split.y_val[::-1])])),
        replace(fitter, unit=replace(fitter.unit, seed=1)),
        replace(fitter, unit=replace(fitter.unit, search={})),
        replace(fitter, tuning=Tuning(metric="mcc")),
    ]
    stores = [TrialStore.of(tmp_path, variant, "c") for variant in [fitter, *changed]]
    assert len({*stores, TrialStore.of(tmp_path, fitter, "edited")}) == 7


def test_running_out_of_memory_fails_the_trial_and_is_not_remembered_if_it_fails_all(
    fitter, fits, tmp_path
):
    fitter = replace(fitter, tuning=Tuning(trials=2))
    fits.planned = dict.fromkeys((1, 2, 3), torch.OutOfMemoryError("CUDA out of memory"))
    with pytest.raises(SamefoldError, match=r"all 2 trials failed.*Out of memory"):
        trials_of(fitter, tmp_path)
    assert [trial["state"] for trial in trials_of(fitter, tmp_path)] == ["FAIL", "COMPLETE"]


def test_a_strong_trial_that_fails_late_cannot_prune_all_the_others(fitter, fits):
    (split,) = fitter.data.inner
    fitter = replace(fitter, data=replace(fitter.data, inner=[split] * 2), tuning=Tuning(trials=2))
    fits.planned, scores = {2: torch.OutOfMemoryError()}, iter([0.9, 0.5, 0.5])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Fitter, "score", lambda *_: next(scores))
        assert [trial["state"] for trial in trials_of(fitter)] == ["FAIL", "COMPLETE"]


def test_a_full_disk_is_named_and_leaves_the_old_file_whole(tmp_path, monkeypatch):
    write_text(tmp_path / "table.csv", "old")
    job = f"""
import os, pathlib, samefold.core.storage, samefold.workflow.job
def full(_): raise OSError({errno.ENOSPC}, "No space left on device")
os.fsync = full
def main(): samefold.core.storage.write_text(pathlib.Path("table.csv"), "new")
samefold.workflow.job.run(main)
"""
    done = subprocess.run(
        [sys.executable, "-c", job, "log"],
        input='{"folder": ".", "arguments": {}, "recipe": "", "sources": [], "outputs": []}',
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, "is full" in done.stderr, "Traceback" in done.stderr) == (
        1,
        True,
        False,
    )
    assert (tmp_path / "table.csv").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["log", "log.jsonl", "table.csv"]  # noqa: PTH208


def test_gpus_are_leased_evenly_and_a_lease_dies_with_its_job(tmp_path):
    (tmp_path / "nvidia-smi").write_text(
        "#!/bin/sh\nfor i in 0 1 2 3; do echo GPU $i: Fake; done\n"
    )
    (tmp_path / "nvidia-smi").chmod(0o755)
    env = {
        "PATH": tmp_path,
        "TMPDIR": tmp_path,
        "CUDA_VISIBLE_DEVICES": "1,3",
        "SAMEFOLD_JOBS_PER_GPU": "2",
    }
    job = """
import os, samefold.workflow.device as device
with device.leased_gpu("cuda"): print(os.environ["CUDA_VISIBLE_DEVICES"], flush=True); input()
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    jobs, leased = [], []
    try:
        for number in range(5):
            jobs.append(
                subprocess.Popen([sys.executable, "-c", job], env=os.environ | env, **pipes)
            )
            if number == 4:  # all four places are taken
                jobs[1].kill()
            leased.append(jobs[-1].stdout.readline().strip())
    finally:
        for process in jobs:
            process.kill()
            process.communicate()
    assert leased == ["1", "3", "1", "3", "3"]


def test_requests_grow_with_the_model_and_the_data_up_to_the_sites_limits():
    site = Site.from_resources({"max_runtime": "600", "max_mem_mb": 9000, "tmpdir": "x"})
    mlp, transformer = (configured(name, {}) for name in ("MLP", "FT_Transformer"))
    assert site.runtime(mlp, 0.8, 30, False) == 20
    assert site.runtime(mlp, 8, 30, False) == 110
    assert site.runtime(transformer, 0.8, 30, False) == 600
    assert [site.mem_mb(mlp, input_mb, 0) for input_mb in (100, 5000)] == [2600, 9000]
