"""What workflow/internals has Snakemake do, and the workflow's use as a remote module.

test_study.py shows that jobs are chosen by their identities, and test_launch.py that a job's error
is not buried.
"""

import os
import re
import shutil
import subprocess
import sys
import time

import pytest
import yaml

from builders import MINIATURE, ROOT, TINY, snakemake
from samefold.core.storage import read_cache

pytestmark = pytest.mark.xdist_group("miniature")


def test_a_forced_run_spares_the_users_file_and_minds_no_date_lock_or_rate_limit(copied):
    results = copied / "results/mini"
    (results / "audit.txt").write_text("mine")
    os.utime(results / "work/table.pickle", (time.time() + 10_000,) * 2)
    (locks := copied / ".snakemake/locks").mkdir(exist_ok=True)
    (locks / "0.output.lock").write_text("results/mini/audit.txt\n")  # as a killed run leaves it
    options = ["audit", "--forcerun", "define_task", "--max-jobs-per-timespan", "1/1h"]
    output = snakemake(copied, MINIATURE, *options, workflow=copied / "checkout", timeout=300)
    assert re.findall(r"rule (\w+):", output) == ["define_task", "audit_data", "audit"]
    assert (results / "kept/audit.txt").read_text() == "mine"
    assert "150 rows" in (results / "audit.txt").read_text()


def test_params_reach_a_script_as_they_were_typed_and_a_signal_is_noticed(copied):
    """Snakemake would take these braces for wildcards."""
    name, results = "{fold} it's", copied / "results/mini"
    data = (copied / "my data.csv").rename(copied / f"{name}.csv")
    data.write_text(data.read_text().replace("Tissue", name, 1))
    config = MINIATURE | {"data": MINIATURE["data"] | {"path": [data.name]}, "subgroups": [name]}
    (copied / "Snakefile").write_text(
        f'include: "{ROOT}/Snakefile"\n'
        "onsuccess:\n"
        "    import signal\n"
        "    before = RUN.engine.was_killed\n"
        "    signal.raise_signal(signal.SIGTERM)\n"
        '    print("killed:", before, RUN.engine.was_killed)\n'
    )
    output = snakemake(copied, config, "results/mini/work/levels.pickle", workflow=copied)
    assert name in read_cache(results / "work/levels.pickle")["holdout"]
    assert "killed: False True" in output


@pytest.mark.long
def test_the_places_on_local_gpus_do_not_grow_as_jobs_end(tmp_path):
    (tmp_path / "Snakefile").write_text(
        f'include: "{ROOT}/Snakefile"\n'
        "rule alone:\n"
        '    output: touch("{n}.done")\n'
        "    resources: gpu=1\n"
        '    shell: "mkdir taken && sleep 0.5 && rmdir taken"\n'
        "onstart:\n"
        "    RUN.engine.offer_gpus(1)\n"
    )
    wanted = [f"{number}.done" for number in range(4)]
    snakemake(tmp_path, TINY, *wanted, "--jobs", "4", workflow=tmp_path, cores=4)
    assert len(list(tmp_path.glob("*.done"))) == 4


@pytest.mark.long
def test_it_runs_as_a_module_from_a_git_repository(tmp_path):
    remote, project = tmp_path / "remote", tmp_path / "project"
    for name in ("scripts", "rules", "envs", "config", "workflow"):
        shutil.copytree(ROOT / name, remote / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", remote)
    git = ["git", "-C", remote, "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init"], ["add", "."], ["commit", "-m", "A release"], ["tag", "v1"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    shutil.rmtree(remote / "scripts")  # only the commit has them now

    (project / "workflow").mkdir(parents=True)
    protocols = {"p": {"kind": "leave_one_out", "column": "Tissue", "min_test_rows": 40}}
    config = TINY | {"models": ["majority"], "protocols": protocols}
    (project / "config.yaml").write_text(yaml.safe_dump(config))
    (project / "workflow/Snakefile").write_text(
        'configfile: "config.yaml"\n'
        "module samefold:\n"
        f'    snakefile: gitfile("{remote}", path="workflow/Snakefile", tag="v1")\n'
        "    config: config\n"
        "use rule * from samefold\n"
        "onstart:\n"
        "    samefold.onstart()\n"
    )

    def run(*options):
        command = [sys.executable, "-m", "snakemake", "--cores", "2", *options]
        done = subprocess.run(command, cwd=project, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout + done.stderr

    assert str(project / ".snakemake/samefold") in run("tables", "--printshellcmds")
    assert (project / "results/tiny/tables/metrics.csv").is_file()
    assert (project / "results/tiny/records/run.json").is_file()
    left = run("--dry-run")
    assert ("rule write_report" in left, "rule train_model" in left) == (True, False)
