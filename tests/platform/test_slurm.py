"""The shipped profile, with nothing changed but what a user fills in."""

import os
import re
import signal
import subprocess

import pytest

from builders import TINY, snakemake
from clusters import CHEAP, PREDICTIONS, Run, write_profile

pytestmark = [pytest.mark.platform, pytest.mark.xdist_group("slurm")]

# The second job that fits it meets the fate in the file, once.
FATED = """
import time
from pathlib import Path

from sklearn.naive_bayes import GaussianNB


class Fated(GaussianNB):
    def fit(self, X, y, sample_weight=None):
        if Path("fate").exists() and any(Path("results/tiny/models").rglob("fated/*.zip")):
            self.hoard = b"x" * int(Path("fate").rename("met").read_text())
            time.sleep(600)
        return super().fit(X, y, sample_weight)
"""
SMOOTHING = {"var_smoothing": {"low": 1e-9, "high": 1.0, "log": True}}
STUDY = CHEAP | {"models": ["majority", "fated"]}
STUDY["custom_models"] = {"fated": {"class": "fated.Fated", "space": SMOOTHING}}


def submit(cluster, folder, *options, config=STUDY, hoard=None, **site):
    write_profile(folder, "slurm", site)
    (folder / "fated.py").write_text(FATED)
    if hoard is not None:
        (folder / "fate").write_text(str(hoard))
    return Run(folder, config, PREDICTIONS, *options, inside=cluster)


def jobs_from(cluster, folder):
    listing = subprocess.check_output([*cluster, "scontrol", "-o", "show", "job"], text=True)
    jobs = [dict(re.findall(r"(\w+)=(\S*)", line)) for line in listing.splitlines()]
    return [job for job in jobs if job.get("WorkDir") == str(folder)]


def finished_work(folder):
    files = [*folder.rglob("models/t/p/fated/*.zip"), *folder.rglob("trial_*.json")]
    assert {file.suffix for file in files} == {".zip", ".json"}
    return {file: file.stat().st_mtime_ns for file in files}


def test_a_job_out_of_time_keeps_its_work_and_gets_more_time_but_no_more_memory(cluster, tmp_path):
    groups = ["--groups", "tune_model=unit", "train_model=unit"]  # as the first profile had
    run = submit(cluster, here := tmp_path / "cluster", *groups, hoard=0)
    run.wait_for("met")
    (first,), done = jobs_from(cluster, here), finished_work(here)
    subprocess.run([*cluster, "scontrol", "update", f"job={first['JobId']}", "EndTime=now+1"])
    for text in (run.ends_with(0), run.logged):
        assert re.search(r"ran out of time.*\n.*'TIMEOUT'(.*\n)*.*DUE TO TIME LIMIT", text)
    assert done.items() <= finished_work(here).items()

    _, second = jobs_from(cluster, here)
    assert second["TimeLimit"] > first["TimeLimit"]
    assert second["MinMemoryNode"] == first["MinMemoryNode"]
    assert (first["NumCPUs"], first["Comment"]) == ("1", "rule_fated")
    (tmp_path / "fated.py").write_text(FATED)
    snakemake(tmp_path, STUDY, PREDICTIONS)
    assert (here / PREDICTIONS).read_bytes() == (tmp_path / PREDICTIONS).read_bytes()


def test_a_job_killed_for_memory_gets_more_memory_but_no_more_time(accounted_cluster, tmp_path):
    run = submit(accounted_cluster, tmp_path, hoard=1600 * 10**6, slurm_account="root")
    for text in (run.ends_with(0), run.logged):
        assert re.search(r"ran out of memory(.*\n)*.*slurmstepd.*memory limit", text)
    first, second = jobs_from(accounted_cluster, tmp_path)
    assert [job["MinMemoryNode"] for job in (first, second)] == ["1500M", "3000M"]
    assert second["TimeLimit"] <= first["TimeLimit"]
    assert second["Account"] == "root"


def test_a_cancelled_job_is_noticed_and_sigterm_ends_the_run_and_its_jobs(
    accounted_cluster, tmp_path
):
    hold = ["--set-resources", "tune_model:slurm_extra=--hold"]
    run = submit(accounted_cluster, tmp_path, *hold)
    run.wait_for("cluster.log", "asks for")
    subprocess.run([*accounted_cluster, "scancel", "--user=root"], check=True)
    run.wait_for("cluster.log", r"(?s)'CANCELLED'.*asks for")
    os.kill(run.process.pid, signal.SIGTERM)
    assert "Stopped." in run.ends_with(1)
    assert [job["JobState"] for job in jobs_from(accounted_cluster, tmp_path)] == ["CANCELLED"] * 2


def test_a_refusal_ends_the_run_with_the_schedulers_words(accounted_cluster, tmp_path):
    for site, words in [
        ({"slurm_account": "other"}, "account other appears to be invalid"),
        ({"slurm_partition": "none"}, "sbatch: error: invalid partition specified: none"),
        ({"slurm_partition": "brief"}, "PartitionTimeLimit"),
    ]:
        run = submit(accounted_cluster, tmp_path, **site)
        said = run.ends_with(1)
        assert said.count(words) == run.logged.count(words) == 1
        assert "memory" not in said
    assert [job["JobState"] for job in jobs_from(accounted_cluster, tmp_path)] == ["CANCELLED"]


def test_only_networks_ask_for_a_gpu_and_finding_none_is_an_error(cluster, tmp_path):
    site = {"slurm_partition": "cpu", "gpu_partition": "gpu", "gpu_type": "fake-80gb"}
    said = submit(cluster, tmp_path, config=TINY, max_runtime=15, **site).ends_with(1)
    assert "Error: device: CUDA was asked for" in said
    conventional, network = sorted(jobs_from(cluster, tmp_path), key=lambda job: job["Partition"])
    assert (network["Partition"], network["Comment"]) == ("gpu", "rule_MLP")
    assert network["TresPerJob"].endswith("gpu:fake-80gb:1")
    assert (network["NumTasks"], network["TimeLimit"]) == ("1", "00:15:00")
    assert (conventional["Partition"], conventional["Comment"]) == ("cpu", "rule_knn")
    assert "TresPerJob" not in conventional
    assert (tmp_path / "results/tiny/models/t/p/knn/fold_0.zip").is_file()
