import json
import subprocess
from pathlib import Path

import pytest

from builders import TINY, snakemake

pytestmark = [pytest.mark.platform, pytest.mark.xdist_group("conda")]


def test_a_study_runs_in_its_conda_environments_and_borrows_nothing(conda_env, tmp_path):
    prefix = Path(conda_env["PATH"].split(":")[0]).with_name("workflow-envs")
    options = ("--sdm", "conda", "--conda-prefix", prefix)
    config = TINY | {"models": ["knn", "lightgbm", "xgboost", "MLP"]}
    output = snakemake(
        tmp_path, config | {"figures": {"formats": ["png"]}}, *options, env=conda_env
    )
    versions = json.loads((tmp_path / "results/tiny/provenance.json").read_text())["versions"]
    assert versions["python"].startswith("3.12.")
    assert versions["optuna"].startswith("5.1.")

    light = output.split("rule read_data:")[1].split("Activating conda environment: ")[1].split()[0]
    without_torch = "import importlib.util as u; assert not u.find_spec('torch')"
    subprocess.run([tmp_path / light / "bin/python", "-c", without_torch], check=True)

    # The launcher has Snakemake, and no environment does.
    borrowing = {"models": ["x"], "custom_models": {"x": {"class": "snakemake.Workflow"}}}
    output = snakemake(tmp_path, TINY | borrowing, *options, env=conda_env, ok=False)
    assert "No module named 'snakemake'" in output
