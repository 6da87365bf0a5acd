"""What a GPU asks of the code, as far as a CPU can show it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from builders import ROOT
from samefold import SamefoldError, deep
from samefold.core.errors import FitError
from samefold.models.registry import networks
from samefold.training import step
from samefold.training.device import memory_guarded
from samefold.training.optimizer import FlatOptimizer
from samefold.training.recipe import Recipe
from samefold.workflow.device import visible_gpus
from samefold.workflow.resources import Site

LISTING = """\
GPU 0: Pretend (UUID: GPU-aaaa-1)
GPU 1: Pretend (UUID: GPU-bbbb-2)
  MIG 1g.5gb      Device  0: (UUID: MIG-cccc-3)
  MIG 1g.5gb      Device  1: (UUID: MIG-dddd-4)
"""
SMALL = networks()["MLP"].defaults | {"hidden_dim": 16, "max_epochs": 8, "lr": 0.01}


@pytest.mark.parametrize(
    ("named", "expected"),
    [
        (None, ["0", "MIG-cccc-3", "MIG-dddd-4"]),
        ("1, 0", ["1", "0"]),
        ("0,-1,1", ["0"]),
        ("0,2", ["0"]),
        ("GPU-aaaa,MIG-dddd-4,GPU-eeee", ["GPU-aaaa", "MIG-dddd-4"]),
        *((nothing, []) for nothing in ("", "NoDevFiles", "none", "-1,0", "2")),
    ],
)
def test_the_visible_gpus_are_those_that_cuda_would_see(named, expected, tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{LISTING}'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if named is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", named)
    assert visible_gpus() == expected


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError("Tried to allocate 2 GiB"),
        RuntimeError("CUDA error: out of memory"),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ],
)
@pytest.mark.parametrize(("reserved", "blamed"), [(90, FitError), (20, SamefoldError)])
def test_lack_of_memory_fails_the_trial_unless_a_neighbour_took_it(
    error, reserved, blamed, monkeypatch
):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda _: (1, 100))
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda _: reserved)
    with pytest.raises(SamefoldError) as raised, memory_guarded(torch.device("cuda"), "Narrow."):
        raise error
    assert raised.type is blamed


def test_another_error_is_not_taken_for_lack_of_memory():
    with pytest.raises(RuntimeError, match="shapes"), memory_guarded(torch.device("cpu"), ""):
        torch.ones(2, 3) @ torch.ones(2, 3)


@pytest.mark.parametrize("name", deep.names())
def test_every_parameter_is_aligned_to_16_bytes(name):
    network = deep.build(name, 7, 3, SMALL | {"hidden_dim": 32})
    FlatOptimizer(network, Recipe.from_params(SMALL, patience=1))
    assert {parameter.data_ptr() % 16 for parameter in network.parameters()} == {0}


def test_float16_with_loss_scaling_learns_what_float32_does(blobs, monkeypatch):
    exact = deep.train("MLP", SMALL, *blobs, 3, "cpu")[1]
    monkeypatch.setattr(step, "reduced_type", lambda *_: torch.float16)
    scaled = deep.train("MLP", SMALL, *blobs, 3, "cpu")[1]
    assert scaled["precision"] == "float16"
    first, last = (scaled["history"][epoch]["val_loss"] for epoch in (0, -1))
    assert last < first / 1.5
    assert last == pytest.approx(exact["history"][-1]["val_loss"], rel=0.3)


def test_a_fit_keeps_convolutions_in_float32_and_puts_the_setting_back(blobs):
    seen, conv = [], torch.backends.cudnn.conv
    before = conv.fp32_precision
    deep.train("MLP", SMALL, *blobs, 3, "cpu", report=lambda *_: seen.append(conv.fp32_precision))
    assert (set(seen), conv.fp32_precision) == ({"ieee"}, before)


def test_a_clusters_limits_may_have_units():
    site = Site.from_resources({"max_runtime": "24h", "max_mem_mb": "'64GB'"})
    assert site == Site.from_resources({"max_runtime": 1440, "max_mem_mb": 64_000})
    with pytest.raises(SamefoldError, match="max_runtime: expected minutes, or a time such as 24h"):
        Site.from_resources({"max_runtime": "all day"})


def gpu_check(*options, env):
    command = [sys.executable, ROOT / "benchmarks/gpu_check.py", *options]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | env)


@pytest.fixture
def stand_in_gpu(tmp_path):
    """The environment in which a process finds one. Only CI may not do without."""
    if torch.version.cuda or sys.platform != "linux" or not shutil.which("g++"):
        assert not os.environ.get("CI")
        pytest.skip("needs Linux, g++ and a CPU build of torch")
    here, home, shim = (
        ROOT / "tests/stand_in_gpu",
        Path(torch.__file__).parent,
        tmp_path / "shim.so",
    )
    build = ["g++", "-std=c++20", "-shared", "-fPIC", here / "shim.cpp", "-o", shim]
    build += [
        f"-I{home}/include",
        f"-L{home}/lib",
        "-ltorch_cpu",
        "-lc10",
        f"-Wl,-rpath,{home}/lib",
    ]
    subprocess.run(build, check=True)
    paths = {name: [str(here), os.environ.get(name)] for name in ("PATH", "PYTHONPATH")}
    paths["STAND_IN_SHIM"] = [str(shim)]
    return {name: os.pathsep.join(filter(None, parts)) for name, parts in paths.items()}


@pytest.mark.long
def test_the_gpu_check_refuses_without_a_gpu(tmp_path):
    refused = gpu_check("--output", tmp_path / "check.txt", env={"CUDA_VISIBLE_DEVICES": ""})
    assert (refused.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "needs a GPU" in refused.stderr


@pytest.mark.long
def test_the_gpu_tests_and_a_study_on_cuda_pass_on_the_stand_in(stand_in_gpu, tmp_path):
    # Every network takes some steps there. To learn, and in a stack, one has to do.
    fewer = "-k '[MLP] or not (trains_on_a_gpu or on_a_gpu_too)'"
    options = ["--output", tmp_path / "check.txt", "--networks", "MLP", "--minutes", "30"]
    done = gpu_check(*options, env=stand_in_gpu | {"PYTEST_ADDOPTS": fewer})
    assert (tmp_path / "check.txt").is_file(), done.stderr
    text = (tmp_path / "check.txt").read_text()
    assert (done.returncode, text.count(": passed in")) == (0, 5), text
    assert "(a stand-in)" in text
    assert re.search(r"\d+ passed, \d+ deselected", text)
    assert re.search(r"MLP +cuda +\d", text)
