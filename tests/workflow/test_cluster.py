"""The generic profile, with a stand-in for PBS that starts its jobs in an empty environment."""

import os
import re
import subprocess

import psutil
import pytest
import yaml

from builders import ROOT, TINY, snakemake
from clusters import CHEAP, PREDICTIONS, Run, write_profile
from samefold.workflow.commands.cli import main

SUBMITTED = {"tune_model", "train_model", "fit_final_model", "measure_importance", "explain_model"}
QSUB = """#!/bin/bash
echo "$*" >> submitted
[ -e refusal ] && { cat refusal >&2; exit 1; }
script=${@: -1}
while [ "$1" != -o ]; do shift; done
setsid env -i /bin/sh "$script" >> "$2" 2>&1 &
echo $! | tee -a started
"""


def stand_ins(folder, **scripts):
    """The environment that has them."""
    (folder / "bin").mkdir()
    for name, text in ({"qsub": QSUB, "qdel": '#!/bin/sh\necho "$@" >> deleted'} | scripts).items():
        (folder / "bin" / name).write_text(text)
        (folder / "bin" / name).chmod(0o755)
    return os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def lines(file):
    return file.read_text().splitlines()


@pytest.mark.long
@pytest.mark.parametrize(
    ("config", "most"),
    [("config", 10), ("examples/mlate_v2", 25), ("examples/mlate_v2_questions", 10)],
)
def test_the_examples_are_few_jobs_and_only_networks_share_one_with_a_gpu(config, most, tmp_path):
    """With the groups of the first profile, which users have copies of."""
    groups = ["tune_model=unit", "train_model=unit"]
    write_profile(tmp_path, "slurm", {"gpu_partition": "gpu"}, groups=groups)
    study = yaml.safe_load((ROOT / f"config/{config}.yaml").read_text())
    study.pop("manuscript", None)  # its text lies beside the example
    said = snakemake(tmp_path, study, "--dry-run", "--profile", "site")
    bundles = [re.match(r".*\n(?:\s.*\n|\[.*\n|\n)*", b)[0] for b in said.split("Group job ")[1:]]
    assert 1 <= len(bundles) <= most
    assert set(re.findall(r"rule (\w+):", "".join(bundles))) <= SUBMITTED
    fits = re.findall(r"wildcards: (.*fold=\d+)\n", "".join(bundles))
    assert {fits.count(unit) for unit in fits} == {2}
    for bundle in bundles:
        models = set(re.findall(r"model=(\w+)", bundle))
        assert "majority" not in models
        if "gpu=1" in bundle:
            assert "gpu=0" not in bundle
            assert models.isdisjoint({"logistic_regression", "random_forest", "lightgbm"})


@pytest.mark.long
def test_check_counts_the_jobs_and_a_killed_one_keeps_what_it_had_finished(tmp_path):
    protocols = {"p": {"kind": "leave_one_out", "column": "Tissue", "min_test_rows": 20}}
    config = CHEAP | {"protocols": protocols, "final_models": ["knn"]}
    write_profile(here := tmp_path / "it's here", "generic", {"partition": "short"})
    env = stand_ins(here)
    assert "submitted as 1 job, of" in Run(here, config, "check", env=env).ends_with(0)
    (here / "submitted").unlink()

    run = Run(here, config, PREDICTIONS, "results/tiny/final/t/knn.zip", env=env)
    journal = run.wait_for("*.journal", r"(?s)\d 0\n.*\d 0\n")
    model = next(here.rglob("models/t/p/knn/*.zip"))
    job = psutil.Process(int(lines(here / "started")[-1]))
    job.suspend()
    with journal.with_suffix(".log").open("a") as log:
        print("=>> PBS: job killed: walltime 661 exceeded limit 600", file=log)
    for process in job.children(recursive=True):
        if "run_bundle.py" in " ".join(process.cmdline()[:2]):
            process.terminate()
    job.resume()
    written = model.stat().st_mtime_ns
    said = run.ends_with(0)
    assert model.stat().st_mtime_ns == written
    for text in (said, run.logged):
        assert re.search(r"ran out of time.*\n(.*\n)*  =>> PBS: job killed: walltime 661", text)

    first, second = lines(here / "submitted")
    assert "-q short" in first
    assert "ngpus" not in first + second
    asked = [
        re.search(r"walltime=(\d+) .*ncpus=1:mem=(\d+)mb", x).groups() for x in (first, second)
    ]
    assert int(asked[1][0]) > int(asked[0][0])
    assert int(asked[1][1]) <= int(asked[0][1]) < 2000
    assert "majority" not in run.logged
    snakemake(tmp_path, config, PREDICTIONS)
    assert (here / PREDICTIONS).read_bytes() == (tmp_path / PREDICTIONS).read_bytes()


@pytest.mark.long
def test_a_refusal_is_told_once_and_a_job_without_its_gpu_says_so(tmp_path):
    write_profile(tmp_path, "generic", {"gpu_partition": "gpu"})
    env, config = stand_ins(tmp_path), TINY | {"models": ["MLP"]}
    (tmp_path / "refusal").write_text("qsub: Unknown queue\n")
    run = Run(tmp_path, config, PREDICTIONS, env=env)
    assert "qsub: Unknown queue" in run.ends_with(1)
    assert "qsub: Unknown queue" in run.logged
    assert "memory" not in run.said
    assert len(lines(tmp_path / "submitted")) == 1

    (tmp_path / "refusal").unlink()
    said = snakemake(tmp_path, config, PREDICTIONS, "--profile", "site", env=env, ok=False)
    assert "CUDA was asked for" in said
    _, asked = lines(tmp_path / "submitted")
    assert re.search(r"-q gpu .*:ngpus=1 ", asked)


@pytest.mark.parametrize(("scheduler", "command"), [("SGE", "qsub"), ("LSF", "bsub")])
def test_the_other_submit_commands_ask_for_what_a_job_needs(scheduler, command, tmp_path):
    main(["profile", str(tmp_path / "generic")])
    text = (tmp_path / "generic/config.yaml").read_text()
    block = re.search(rf"# {scheduler}.*\n((?:# .*\n)+)", text.split("qdel", 1)[1])[1]
    template = yaml.safe_load(re.sub(r"(?m)^# ", "", block))["cluster-generic-submit-cmd"]
    needs = type("Needs", (), {"runtime": 30, "mem_mb": 3000, "gpu": 1})
    line = template.format(queue="-q gpu", log="out", threads=2, resources=needs)
    env = stand_ins(tmp_path, **{command: '#!/bin/sh\necho "$*"'})
    asked = subprocess.check_output(f"{line} /dev/null", shell=True, env=env, text=True)
    expected = {
        "SGE": "-pe smp 2 -l h_rt=1800,h_vmem=1500M -l gpu=1 /dev/null",
        "LSF": "-W 30 -n 2 -M 3000MB -R span[hosts=1] rusage[mem=3000MB] -gpu num=1",
    }
    assert asked.strip().endswith(expected[scheduler])
