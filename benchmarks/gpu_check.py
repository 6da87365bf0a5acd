"""Checks samefold on one GPU, and writes a file that you can send us. See docs/running.md.

All data are simulated, so the file holds nothing of yours but the hardware and the versions.
"""

import argparse
import os
import platform
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path

import numpy as np
import torch
import yaml

import samefold
from samefold import deep
from samefold.core.csv_files import read_csv
from samefold.core.software import device_name
from samefold.models.registry import builder, networks
from samefold.training.loop import train_many
from samefold.training.recipe import Recipe
from samefold.training.run import Start

ROOT = Path(__file__).resolve().parents[1]
MEMBERS = 5
LARGEST_GAP = 0.1
"""In macro F1 between the devices. They draw other random numbers, so some gap is expected."""


class CheckError(Exception):
    """Its message goes into the file."""


def output_of(*arguments: object, folder: Path, seconds: float, **variables: str) -> str:
    """In a session of its own, so that no job outlives it."""
    command = [sys.executable, *map(str, arguments)]
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    how["env"] = os.environ | variables
    with subprocess.Popen(command, cwd=folder, start_new_session=True, **how) as process:
        try:
            output = process.communicate(timeout=seconds)[0]
        except subprocess.TimeoutExpired:
            raise CheckError(f"It did not end within {seconds:.0f} s.") from None
        finally:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise CheckError(output[-6000:])
    return output


def tests(seconds: float) -> str:
    """Other files may import what a node lacks."""
    files = [f for f in sorted(ROOT.glob("tests/test_*.py")) if b"mark.gpu" in f.read_bytes()]
    return output_of(
        "-m", "pytest", "-qm", "gpu", "--tb=short", *files, folder=ROOT, seconds=seconds
    )


def study(folder: Path, side: str, device: str, models: list[str], seconds: float) -> str:
    small = {"n_layers": 1, "hidden_dim": 32, "max_epochs": 40, "lr": 0.01}
    config = {
        "name": side,
        "device": device,
        "jobs_per_gpu": 4,
        "data": {
            "simulate": {"rows": 600, "groups": 40},
            "group": "Study",
            "ignore": ["Cell Response"],
        },
        "targets": {"printability": {"column": "Printability"}},
        "protocols": {"random": {"kind": "random", "test_fraction": 0.4}},
        "models": models,
        "tuning": {"trials": 0, "inner_folds": 3, "patience": 10},
        "search": dict.fromkeys(models, small),
    }
    (folder / f"{side}.yaml").write_text(yaml.safe_dump(config))
    command = ("-m", "samefold", "run", f"{side}.yaml", "tables")
    hidden = {"CUDA_VISIBLE_DEVICES": ""} if device == "cpu" else {}
    output_of(*command, folder=folder, seconds=seconds, **hidden)
    units = read_csv(folder / "results" / side / "tables/units.csv")
    return units[["model", "device", "fit_seconds"]].to_string(index=False)


def comparison(folder: Path, _: float) -> str:
    scores = {}
    for side in ("checked", "cpu"):
        if not (path := folder / "results" / side / "tables/metrics.csv").is_file():
            raise CheckError("A study did not finish.")
        scores[side] = read_csv(path).query("metric == 'macro_f1'").set_index("model")["value"]
    table = scores["checked"].to_frame("checked").assign(cpu=scores["cpu"]).round(3)
    if not ((table["checked"] - table["cpu"]).abs() <= LARGEST_GAP).all():
        raise CheckError(f"Macro F1 differs by more than {LARGEST_GAP}.\n{table}")
    return str(table)


def epoch_ms(name: str, device: str, members: int, epochs: int) -> float:
    """A member's epoch on 256 rows of 32 features, at the network's default size."""
    params, ends = networks()[name].defaults | {"max_epochs": epochs + 1}, {}
    X = np.random.default_rng(0).normal(size=(320, 32)).astype("float32")
    y, recipe = X[:, :3].argmax(axis=1), Recipe.from_params(params, patience=epochs + 1)
    build = partial(builder(networks()[name]), 32, 3, params)
    rows = (X[:256], y[:256]), (X[256:], y[256:])

    def report(epoch: int, _: float) -> None:
        ends[epoch] = time.perf_counter()

    starts = [Start(build, recipe, *rows, 3, seed, report=report) for seed in range(members)]
    list(train_many(starts, torch.device(device)))
    return 1000 * (ends[epochs] - ends[0]) / epochs / members


def speed(device: str, models: list[str], seconds: float) -> str:
    """Of the networks that there is time for."""
    torch.set_num_threads(1)
    end = time.monotonic() + seconds
    lines = [f"{'ms an epoch':16}{'one core':>10}{device:>10}{f'in a stack of {MEMBERS}':>18}"]
    for name in takewhile(lambda _: time.monotonic() < end, models):
        line = f"{name:16}{epoch_ms(name, 'cpu', 1, 3):10.1f}{epoch_ms(name, device, 1, 8):10.1f}"
        if getattr(builder(networks()[name]), "stackable", False):
            line += f"{epoch_ms(name, device, MEMBERS, 8):18.1f}"
        lines.append(line)
    return "\n".join(lines)


def check(output: Path, device: str, models: list[str], minutes: float) -> bool:
    """A step that fails stops no other, nor takes over half of the time that is left."""
    end, others = time.monotonic() + 60 * minutes, ("numpy", "pandas", "scikit-learn")
    text = (
        f"samefold {samefold.__version__}, torch {torch.__version__}, CUDA {torch.version.cuda}, "
        f"Python {platform.python_version()}, {', '.join(f'{n} {version(n)}' for n in others)}\n"
        f"{device_name(device)}, beside {device_name('cpu')}\n"
    )
    passed = True
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        steps: dict[str, Callable[[float], str]] = {
            "The GPU tests": tests,
            f"A simulated study on {device}": partial(study, folder, "checked", device, models),
            "The same study on the CPU": partial(study, folder, "cpu", "cpu", models),
            "Their test scores": partial(comparison, folder),
            "Speed": partial(speed, device, models),
        }
        for title, step in steps.items():
            started, verdict = time.monotonic(), "passed"
            try:
                found = step((end - started) / 2)
            except (CheckError, RuntimeError, samefold.SamefoldError) as error:
                found, verdict, passed = str(error), "FAILED", False
            print(line := f"{title}: {verdict} in {time.monotonic() - started:.0f} s", flush=True)
            text += f"\n== {line}\n{found}\n"
            output.parent.mkdir(parents=True, exist_ok=True)
            output.write_text(text, encoding="utf-8")
    print(f"The details are in {output}")
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("results/gpu-check.txt"))
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda", help="cpu rehearses")
    parser.add_argument("--networks", nargs="+", choices=deep.names(), default=deep.names())
    parser.add_argument("--minutes", type=float, default=9, help="for all steps together")
    options = parser.parse_args()
    if options.device == "cuda" and not torch.cuda.is_available():
        sys.exit(f"gpu-check needs a GPU, and torch {torch.__version__} finds none.")
    sys.exit(not check(options.output, options.device, options.networks, options.minutes))
