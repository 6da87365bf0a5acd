"""Snakemake as a platform: the names inside it that we rely on, and use as a remote module."""

import inspect
import shutil
import subprocess
import sys

import pytest
import yaml
from snakemake import api, dag, io, jobs, sourcecache, workflow  # noqa: F401 (api comes first)
from snakemake.scheduling import job_scheduler

from builders import ROOT, TINY

RELIED_ON = {
    dag.DAG: "update_needrun toposorted bfs reason finished forcerules forcefiles dependencies "
    "depending targetjobs check_and_touch_output",
    jobs.Reason: "params_changed clear",
    job_scheduler.JobScheduler: "job_rate_limiter _user_kill",
    workflow.Workflow: "overwrite_configfiles is_main_process local_exec register_resource "
    "configfiles",
    sourcecache.LocalGitFile: "repo_path ref",
    sourcecache.HostingProviderFile: "hosted_repo fetch_if_required ref",
}


@pytest.mark.parametrize("owner", RELIED_ON, ids=lambda owner: owner.__name__)
def test_the_names_that_we_rely_on_are_still_there(owner):
    source = inspect.getsource(owner)
    for name in RELIED_ON[owner].split():
        assert hasattr(owner, name) or f"self.{name} " in source, name


def test_snakemake_still_takes_its_jobs_from_where_we_choose_them():
    source = inspect.getsource(dag.DAG.update_needrun)
    assert (source.count("self.toposorted()"), source.count("self.bfs(")) == (1, 1)
    assert '"checkpoint_target"' in source


def test_snakemake_still_deletes_outputs_where_we_guard_them():
    assert "await remove(" in inspect.getsource(io._IOFile.remove)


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
