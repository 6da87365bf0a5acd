"""`samefold reproduce`: run an archive's study again, with its own code and packages."""

import os
import shlex
import subprocess
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from uv import find_uv_bin

from samefold.analysis.results import Results
from samefold.core.errors import SamefoldError
from samefold.workflow.deposit.crate import DEPOSITED, LOCK, SOFTWARE, TORCH_INDEX, unpack
from samefold.workflow.deposit.facts import SUMMARY, results_in


def reproduce(
    archive: Path, output: Path | None, cores: str, current_environment: bool
) -> tuple[Path, Path]:
    """Returns the deposited results and the new ones."""
    _say(
        f"This runs the code in {archive}, with your permissions, so use it only on an archive "
        "that you trust. Ctrl-C stops it."
    )
    names = (Path(f"{archive.stem}-reproduced{f'-{n}' * (n > 1)}") for n in count(1))
    folder = (output or next(name for name in names if not os.path.lexists(name))).absolute()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SamefoldError(f"--output: {output} exists, and is left as it is. Name a new folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
            config, stored = unpack(archive, Path(scratch)), results_in(Path(scratch), archive)
            if (stored / SUMMARY).is_file():
                raise SamefoldError(
                    f"{archive} was made without its data, so it cannot be run again. Its README "
                    "says what to do if you have them."
                )
            for top in list(Path(scratch).iterdir()):
                top.rename(folder / (DEPOSITED if top.name == "results" else top.name))
    except SamefoldError:
        folder.rmdir()
        raise
    _say(f"Every checksum is right. The study is unpacked in {folder}")

    deposited = Results(folder / DEPOSITED / stored.name)
    python = sys.executable if current_environment else _environment(folder, deposited)
    device = "cpu" if deposited.provenance["device"] == "cpu" else "auto"
    own = {k: v for k, v in os.environ.items() if not k.startswith(("SAMEFOLD_", "SNAKEMAKE_"))}
    own["PYTHONPATH"] = str(folder / SOFTWARE / "scripts")
    command = [python, "-m", "samefold", "run", f"./{config}", "--cores", cores]
    if subprocess.run([*command, "--config", f"device={device}"], cwd=folder, env=own).returncode:
        raise SamefoldError("The study did not run to its end, so there is nothing to compare.")
    return deposited.folder, folder / "results" / stored.name


def _environment(folder: Path, deposited: Results) -> str:
    """Returns its Python."""
    software, python = deposited.study.software, str(folder / ".venv/bin/python")
    pins, uv = (folder / LOCK).read_text().split(), find_uv_bin()
    _say(f"Installing the {len(pins)} packages that it ran with, on {software.system}.")
    minor = str(software.python).rpartition(".")[0]
    _install(folder, [uv, "venv", "--quiet", "--no-project", "--seed", "--python", minor, ".venv"])
    for pin in (pin for pin in pins if pin.startswith("torch==") and "+" in pin):
        # From pip's own sources if they have this build, as a cluster's may, and else PyTorch's.
        pip = [python, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", pin]
        _install(folder, pip, [*pip, "--index-url", TORCH_INDEX + pin.partition("+")[2]])
    _install(folder, [uv, "pip", "install", "--quiet", "--python", python, "--no-deps", "-r", LOCK])
    return python


def _install(folder: Path, *ways: list[str]) -> None:
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    for command in ways:
        done = subprocess.run(command, cwd=folder, env=clean, capture_output=True, text=True)
        if not done.returncode:
            return
    raise SamefoldError(
        f"The locked environment could not be built. `{shlex.join(command)}` said:\n"
        f"{done.stderr.strip()[-1000:]}\n"
        "With --current-environment, the study runs with the packages that you have."
    )


def _say(news: str) -> None:
    print(news, flush=True)
