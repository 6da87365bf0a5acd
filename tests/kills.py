"""Kill a study again and again at seeded random moments. The benchmark uses this too."""

import os
import random
import signal
import subprocess
import sys

import pandas as pd
import yaml


def run_with_kills(folder, config, waits, seed=0):
    """Start the study and SIGKILL it after a wait drawn from each of `waits`; then let it finish.

    Returns how many of the kills met a live run.
    """
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "samefold", "run", "study.yaml", "tables", "--cores", "2"]
    rng, kills = random.Random(seed), 0
    for wait in [*(rng.uniform(*bounds) for bounds in waits), None]:
        with (folder / "output").open("w") as output:
            run = subprocess.Popen(
                command, cwd=folder, stdout=output, stderr=output, start_new_session=True
            )
        try:
            assert run.wait(wait) == 0, (folder / "output").read_text()
            break
        except subprocess.TimeoutExpired:
            os.killpg(run.pid, signal.SIGKILL)
            run.wait()
            kills += 1
    return kills


def outcome(folder, name):
    """All that a study found, without its timings."""
    tables = folder / "results" / name / "tables"
    files = [*tables.glob("predictions_*"), tables / "history.csv", tables / "metrics.csv"]
    trials = pd.read_csv(tables / "trials.csv").drop(columns="seconds").to_csv()
    return {"trials": trials} | {file.name: file.read_text() for file in files}
