import re
import subprocess
import sys
import time

import pytest
import yaml

from builders import ROOT, TINY, snakemake

pytestmark = [pytest.mark.platform, pytest.mark.xdist_group("slurm")]


def submit(cluster, folder, config, *options, **site):
    """Start a run with the shipped profile, edited as a user would for this cluster."""
    profile = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())
    profile["default-resources"] |= site
    profile |= {"slurm-status-command": "squeue", "latency-wait": 5}
    profile |= {"slurm-init-seconds-before-status-checks": 2, "seconds-between-status-checks": 2}
    (folder / "site").mkdir()
    (folder / "site/config.yaml").write_text(yaml.safe_dump(profile))
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "samefold", "run", "study.yaml", *options, "--profile", "site"]
    with (folder / "output").open("w") as output:
        # SIGTERM does not end a Snakemake that is waiting for SLURM.
        limited = [*cluster, "timeout", "-s", "KILL", "300", *command]
        return subprocess.Popen(limited, cwd=folder, stdout=output, stderr=output)


def jobs_from(cluster, folder):
    listing = subprocess.run(
        [*cluster, "scontrol", "-o", "show", "job"], capture_output=True, text=True
    )
    return [job for job in listing.stdout.splitlines() if f"WorkDir={folder}" in job]


def test_a_cancelled_job_resumes_and_the_predictions_are_those_of_a_local_run(cluster, tmp_path):
    config = TINY | {"models": ["MLP"], "tuning": {"trials": 10, "patience": 40, "pruning": False}}
    config["search"] = {"MLP": {"n_layers": 2, "hidden_dim": 64, "batch_size": 8, "max_epochs": 40}}
    (here := tmp_path / "cluster").mkdir()
    run = submit(cluster, here, config, "tables", slurm_partition="cpu")
    while not (first := next(here.rglob("trial_00001.json"), None)):
        assert run.poll() is None, (here / "output").read_text()
        time.sleep(0.05)
    subprocess.run([*cluster, "scancel", "--user=root", "--signal=KILL", "--full"], check=True)
    subprocess.run([*cluster, "scancel", "--user=root"], check=True)
    written = first.stat().st_mtime_ns
    assert run.wait() == 0, (here / "output").read_text()
    assert first.stat().st_mtime_ns == written

    cancelled, retried = jobs_from(cluster, here)  # the short jobs ran beside the launcher
    memory = [int(re.search(r"MinMemoryNode=(\d+)M", job)[1]) for job in (cancelled, retried)]
    assert memory[1] == pytest.approx(2 * memory[0], abs=2)
    assert "gres" not in cancelled + retried
    snakemake(tmp_path, config, "results/tiny/tables/predictions_t.csv")
    local, submitted = (f / "results/tiny/tables/predictions_t.csv" for f in (tmp_path, here))
    assert submitted.read_bytes() == local.read_bytes()


def test_only_networks_ask_for_a_gpu_and_finding_none_is_an_error(cluster, tmp_path):
    site = {"slurm_partition": "cpu", "gpu_partition": "gpu", "gpu_type": "fake", "max_runtime": 15}
    assert submit(cluster, tmp_path, TINY, "tables", "--retries", "0", **site).wait() == 1
    assert "networks train on cuda" in (tmp_path / "output").read_text()
    conventional, network = sorted(jobs_from(cluster, tmp_path), key=lambda job: "gpu:" in job)
    for expected in ("Partition=gpu", "gpu:fake:1", "NumTasks=1", "TimeLimit=00:15:00"):
        assert expected in network
    assert "Partition=cpu" in conventional
    assert "JobState=COMPLETED" in conventional
    assert "gres" not in conventional
    log = tmp_path / "results/tiny/logs/tune_model/t/p/MLP/fold_0.log"
    assert "Error: device: CUDA was asked for" in log.read_text()
