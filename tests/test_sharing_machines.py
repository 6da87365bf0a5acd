"""Runs that share a node's GPUs, or a folder from two login nodes."""

import os
import socket
import subprocess
import sys
import time

from samefold.workflow import liveness
from samefold.workflow.device import settle_device


def with_gpu(folder, uuid):
    folder.mkdir()
    (folder / "nvidia-smi").write_text(f"#!/bin/sh\necho 'GPU 0: Pretend (UUID: {uuid})'\n")
    (folder / "nvidia-smi").chmod(0o755)
    return str(folder)


def test_two_allocations_that_each_see_a_gpu_0_do_not_wait_for_each_other(tmp_path):
    job = "from samefold.workflow.device import leased_gpu\nwith leased_gpu('cuda'): {}"
    inner = [sys.executable, "-c", job.format("pass")]
    other = {"PATH": with_gpu(tmp_path / "b", "GPU-bbbb")}
    nested = f"import os, subprocess; subprocess.run({inner}, env=os.environ | {other}, timeout=60)"
    env = {"PATH": with_gpu(tmp_path / "a", "GPU-aaaa"), "TMPDIR": str(tmp_path)}
    env |= {"SAMEFOLD_JOBS_PER_GPU": "1", "CUDA_VISIBLE_DEVICES": "0"}
    subprocess.run([sys.executable, "-c", job.format(nested)], env=os.environ | env, check=True)
    assert len(list(tmp_path.glob("samefold-gpus-*/*.lock"))) == 2


def test_a_login_nodes_gpu_does_not_count_for_a_cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", with_gpu(tmp_path / "a", "GPU-aaaa"))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert (settle_device("auto"), settle_device("auto", here=False)) == ("cuda", "cpu")
    assert settle_device("auto", "gpu", here=False) == "cuda"


def test_a_run_on_another_machine_is_alive_until_it_falls_silent(tmp_path, monkeypatch):
    folder, cleared = tmp_path / "results/study", []
    monkeypatch.setattr(socket, "gethostname", lambda: "login1.example.org")
    liveness.claim(folder, cleared.append).close()  # as another machine sees a local lock
    assert not liveness.is_alive(folder)

    monkeypatch.setattr(socket, "gethostname", lambda: "login2.example.org")
    assert liveness.is_alive(folder)
    liveness.claim(folder, cleared.append).close()
    assert cleared == [folder]

    later = time.time() + 600
    monkeypatch.setattr(time, "time", lambda: later)
    assert not liveness.is_alive(folder)
    liveness.claim(folder, cleared.append).close()
    assert cleared == [folder, folder]
