import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import pytest
import yaml

from builders import TINY, snakemake
from kills import outcome, run_with_kills
from samefold.workflow.commands.status import status

LONGER = TINY | {"tuning": {"trials": 12}, "search": {"MLP": {"n_layers": 1, "max_epochs": 25}}}


@pytest.mark.long
def test_a_study_that_is_killed_at_random_ends_as_one_that_was_not(tmp_path):
    for name in ("calm", "killed"):
        (tmp_path / name).mkdir()
    started = time.monotonic()
    assert run_with_kills(tmp_path / "calm", LONGER, []) == 0
    whole = time.monotonic() - started
    assert run_with_kills(tmp_path / "killed", LONGER, [(0.15 * whole, 0.4 * whole)] * 4) > 0
    assert outcome(tmp_path / "killed", "tiny") == outcome(tmp_path / "calm", "tiny")


@pytest.mark.long
def test_the_lock_of_a_live_run_is_left_alone_and_status_follows_the_run(tmp_path):
    endless = TINY | {"models": ["knn", "broken"], "tuning": {"trials": 100_000}}
    endless["custom_models"] = {"broken": {"class": "sklearn.Nothing", "space": {"a": [1, 2]}}}
    (tmp_path / "endless.yaml").write_text(yaml.safe_dump(endless))
    command = [sys.executable, "-m", "samefold", "run", "endless.yaml", "-k", "--cores", "2"]
    results = tmp_path / "results/tiny"
    with (said := tmp_path / "said").open("w") as file:
        run = subprocess.Popen(command, cwd=tmp_path, stderr=file, start_new_session=True)
    try:
        while not (any(results.rglob("trial_00002.json")) and "Log: " in said.read_text()):
            assert run.poll() is None
            time.sleep(0.3)
        text = status(results)
        assert "tiny: running; 0 of 2 units done" in text
        assert "Time left: roughly" in text
        assert "broken/fold_0.log\n  Error: custom_models.broken.class" in text
        assert "Directory cannot be locked" in snakemake(tmp_path, endless, ok=False)
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(60) == 130
    finally:
        with suppress(ProcessLookupError):
            os.killpg(run.pid, signal.SIGKILL)
    _, cause, log, last = (line for line in said.read_text().splitlines() if "%" not in line)
    assert cause.startswith("Error: custom_models.broken.class")
    assert log == f"  Log: {results}/logs/tune_model/t/p/broken/fold_0.log"
    assert last.startswith("Stopped. To go on, run the same command again")
    assert "tiny: not running" in status(results)
    assert "holds the study of endless.yaml" in snakemake(tmp_path, TINY, "check", ok=False)
    (tmp_path / "endless.yaml").unlink()
    assert "Every model ran" in snakemake(tmp_path, TINY, "check")
