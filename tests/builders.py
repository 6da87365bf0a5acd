"""Small tables, tasks and studies for the tests."""

import atexit
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pandas as pd
import yaml

from samefold.core.settings import Group, Reading, Selection, Target
from samefold.data.tables.table_file import load_table
from samefold.targets.task import define_task
from samefold.workflow import preload

ROOT = Path(__file__).resolve().parents[1]

TINY = {
    "name": "tiny",
    "data": {"simulate": {"rows": 120, "groups": 12}, "group": "Study"},
    "targets": {"t": {"column": "Printability"}},
    "protocols": {"p": {"kind": "grouped", "test_fraction": 0.25}},
    "models": ["knn", "MLP"],
    "tuning": {"trials": 2},
    "search": {"MLP": {"n_layers": 1, "hidden_dim": 16, "max_epochs": 5}},
    "statistics": {"draws": 50},
}

MINIATURE = {
    "name": "mini",
    "data": {
        "path": "my data.csv",
        "group": {"column": "Study", "pattern": r"(\d{2})$"},
        "ignore": ["Printability", "Cell Response"],
    },
    "targets": {"quality": {"column": "Quality"}},
    "protocols": {
        "holdout": {"kind": "random", "test_fraction": 0.3},
        "by_site": {"kind": "leave_one_out", "column": "Site"},
    },
    "models": ["bayes", "MLP"],
    "custom_models": {
        "bayes": {
            "class": "sklearn.naive_bayes.GaussianNB",
            "space": {"var_smoothing": {"low": 0.001, "high": 1.0, "log": True}},
        }
    },
    "tuning": {"trials": 2},
    "search": {"MLP": {"n_layers": 1, "hidden_dim": 16, "max_epochs": 6}},
    "statistics": {"draws": 50},
    "device": "cpu",
}


def table_of(columns, name="data.csv", reading=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / name
        pd.DataFrame(columns).to_csv(path, index=False)
        return load_table(path, reading or Reading(), strict=False)


def task_of(table, group=None, ignore=(), column="y", **target):
    group = Group(column=group) if isinstance(group, str) else group
    return define_task(
        table, Target(name="t", column=column, **target), Selection(group=group, ignore=ignore)
    )


def shipped(name):
    return yaml.safe_load((ROOT / "config" / name).read_text(encoding="utf-8"))


def keys_of(node, path=()):
    """{path: node} of every key that holds a value. Names that a user chooses are left out."""
    found = {}
    for key, child in node.get("properties", {}).items():
        found |= keys_of(child, (*path, key)) or {(*path, key): child}
    for inner in (node.get("additionalProperties"), node.get("items")):
        if isinstance(inner, dict):
            found |= keys_of(inner, path)
    return found


@cache
def preloaded():
    """The environment of one set of servers for all runs, and for Snakemake itself.

    The imports take longer than a tiny study.
    """
    stack = ExitStack()
    atexit.register(stack.close)
    log = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "log"
    modules = ["snakemake.cli", "snakemake_executor_plugin_slurm", "snakemake.report.html_reporter"]
    servers = preload.servers(log, preload.LIBRARIES | {"snakemake": ("pandas", modules)})
    return {preload.FOLDER_VARIABLE: stack.enter_context(servers)}


def snakemake(folder, config, *options, workflow=ROOT, ok=True, env=None, cores=2, timeout=None):
    """Run the workflow in `folder`, and return all that it printed.

    With an `env`, every process starts afresh.
    """
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [Path(sys.executable).with_name("snakemake"), *options, "--configfile", "study.yaml"]
    if env is None:
        env = os.environ | preloaded()
        server = f"{env[preload.FOLDER_VARIABLE]}/snakemake"
        command = [preload.CLIENT_OPTIONS, preload.CLIENT, server, *command]
    done = subprocess.run(
        [sys.executable, *command, "--cores", str(cores), "--snakefile", workflow / "Snakefile"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=env,
        timeout=timeout,
    )
    assert (done.returncode == 0) == ok, done.stdout
    return done.stdout
