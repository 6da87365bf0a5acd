"""Getting a study started: its config, its data and the command."""

import csv
import hashlib
import json
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest
import torch

from builders import ROOT, TINY, shipped, snakemake, table_of
from samefold import SamefoldError
from samefold.core.origin import origin
from samefold.data.download import download
from samefold.data.simulate import simulate_scaffolds
from samefold.data.tables.table_file import load_table
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.folds.protocols import make_splits
from samefold.targets.task import define_task
from samefold.workflow.config.study import load_study

CSV = simulate_scaffolds(60, 6).to_csv(index=False).encode()
SMALL = {
    "name": "small",
    "data": {"path": "data.csv", "group": "Study"},
    "targets": {"t": {"column": "Printability"}},
    "protocols": {"p": {"kind": "random", "test_fraction": 0.3}},
    "models": ["majority"],
}


@pytest.fixture
def server(monkeypatch):
    """The address of a web server on loopback."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            page = b"\n<!DOCTYPE html><title>Sign in</title>"
            status, body = {
                "/missing.csv": (404, CSV),
                "/queued.csv": (202, b""),
                "/empty.csv": (200, b"\n"),
                "/private.csv": (200, page),
            }.get(self.path, (200, CSV))
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(CSV[:100] if "cut" in self.path else body)

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


def test_a_study_downloads_its_table(server, tmp_path):
    data = {"url": f"{server}/a%20b é.csv?raw=1", "sha256": hashlib.sha256(CSV).hexdigest()}
    snakemake(tmp_path, SMALL | {"data": data}, "audit")
    assert (tmp_path / "results/small/data/download.csv").read_bytes() == CSV
    assert "findings" in json.loads((tmp_path / "results/small/audit.json").read_text())


@pytest.mark.parametrize(
    ("name", "sha256", "message"),
    [
        ("a.csv", "0" * 64, "data.sha256: .* has the checksum"),
        ("missing.csv", None, "404.*name it in data.path"),
        ("cut.csv", None, "closed .* bytes early"),
        ("queued.csv", None, "sent no file .status 202"),
        ("empty.csv", None, "sent no file"),
        ("private.csv", None, "a web page"),
    ],
)
def test_a_bad_download_leaves_no_file(server, tmp_path, name, sha256, message):
    with pytest.raises(SamefoldError, match=message):
        download(f"{server}/{name}", sha256, tmp_path / "data.csv")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tuning": {"trails": 1}}, "Error: tuning.trails: unknown key. Did you mean 'trials'?"),
        ({"data": {"path": "dta.csv"}}, "Did you mean 'data.csv'?"),
        ({"targets": {"t": {"column": "Printable"}}}, "Did you mean 'Printability'?"),
        (
            {"protocols": SMALL["protocols"] | {"q": {"kind": "grouped", "folds": 9}}},
            "Error: protocols.q: t has 6 groups in 'Study', too few for 9 parts.",
        ),
    ],
)
def test_a_fault_stops_the_run_before_any_training_without_a_traceback(tmp_path, change, message):
    (tmp_path / "data.csv").write_bytes(CSV)
    output = snakemake(tmp_path, SMALL | change, "--keep-going", ok=False)
    assert message in output
    assert "Traceback" not in output
    assert '"recipe"' not in output
    assert "rule tune_model" not in output


def test_the_default_study_is_planned_in_any_folder_and_seeps_into_no_other(tmp_path):
    command = [sys.executable, "-m", "snakemake", "-n", "--directory", tmp_path]
    default = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert "protocol=by_study, model=FT_Transformer, fold=2" in default.stdout

    (tmp_path / "data.csv").write_bytes(CSV)
    output = snakemake(tmp_path, SMALL, "-n")
    assert "target=t, protocol=p, model=majority, fold=0" in output
    assert "by_study" not in output
    assert "target=printability" not in output


@pytest.mark.long
def test_the_command_works_from_a_wheel_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    (tmp_path / "data.csv").write_bytes(CSV)
    (tmp_path / "study.yaml").write_text(json.dumps(SMALL))
    done = subprocess.run(
        [sys.executable, "-m", "samefold", "run", "study.yaml", "tables", "--cores", "1"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    log = tmp_path / "results/small/logs/snakemake.log"
    assert str(tmp_path / "site/samefold/_workflow") in log.read_text()
    assert "majority" in done.stdout
    recorded = (tmp_path / "results/small/provenance.json").read_text()
    assert origin().items() <= json.loads(recorded)["software"].items()
    assert "scikit-learn" in json.loads(recorded)["software"]["packages"]
    assert str(ROOT) not in recorded
    assert str(tmp_path) not in recorded


def test_the_manuscripts_recipe_gives_153_features_on_simulated_rows_under_its_header(shared):
    with (shared / "data/mlate/mlate_v3_header.csv").open(encoding="utf-8") as file:
        header = next(csv.reader(file))
    rng, n = np.random.default_rng(0), 300
    rows = pd.DataFrame(rng.choice([0, 0, 1.5, 4, np.nan], (n, len(header))), columns=header)
    study_number = np.arange(n) // 5
    rows["DOI"] = [f"10.0/simulated({number})" for number in study_number]
    rows.loc[0, "DOI"] = "10.0/simulated%280%29"
    rows["target_tissue"] = np.array(["bone", "skin", "liver"])[study_number % 3]
    rows.loc[7, "target_tissue"] = "nerve"
    rows["Cell Line"] = [f"line {number}" for number in rng.integers(187, size=n)]
    rows["Printability"], rows["Cell Response"] = rng.integers(4, size=n), rng.integers(1, 6, n)

    study, table = load_study(shipped("examples/mlate_v3.yaml")), table_of(rows)
    holdouts = {}
    for target in study.targets.values():
        task = define_task(table, target, study.selection)
        assert len(set(task.groups)) == 60
        for protocol in study.protocols.values():
            splits = make_splits(table, task, protocol, study.validation, study.seed)
            assert len(splits.folds) == (3 if protocol.name == "by_tissue" else 1)
            data, _ = preprocess_fold(table, task, splits, 0, study.preprocess)
            X = data.inner[0].X
            assert (X.shape[1], X.min(), X.max()) == (153, 0, 1)
            holdouts[target.name, protocol.name] = splits.folds[0].test.tolist()
    assert holdouts["printability", "random"] == holdouts["cell_response", "random"]


def test_the_scaffold_example_repairs_the_real_tables_groups(shared):
    study = load_study(shipped("examples/mlate_v2.yaml"))
    table = load_table(shared / "data/mlate/mlate_v2.xlsx", study.reading)
    task = define_task(table, study.targets["printability"], study.selection)
    frozen = pd.read_csv(shared / "data/mlate/mlate_v2_folds.csv")
    assert task.groups.tolist() == frozen["study"].tolist()
    splits = make_splits(table, task, study.protocols["by_study"], study.validation, study.seed)
    assert not splits.findings
    assert preprocess_fold(table, task, splits, 0, study.preprocess)[0].whole.X.shape[1] == 86


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
@pytest.mark.long
def test_a_listed_gpu_is_leased_and_a_job_that_cannot_use_it_fails_rather_than_fall_back(tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Fake'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "TMPDIR": str(tmp_path)}
    env.pop("CUDA_VISIBLE_DEVICES", None)
    output = snakemake(tmp_path, TINY | {"models": ["MLP"]}, "tables", env=env, ok=False)
    assert "networks train on cuda" in output
    assert "Error: device: CUDA was asked for" in output
    assert [lock.name for lock in tmp_path.glob("samefold-gpus-*/*")] == ["0.0.lock"]
