"""Where a study's time goes: the default study of this checkout, beside that of another.

python benchmarks/overhead.py OTHER [--same-scores ANOTHER]

Each is a checkout's folder or a commit. The machine should be quiet, since fits are timed by the
clock. `--same-scores` names one that trains as this one does, and compares their predictions.
"""

import argparse
import compileall
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import pandas as pd

ROOT = Path(__file__).resolve().parents[1]
WORKFLOW = ["Snakefile", "pyproject.toml", "config", "envs", "profiles", "rules", "scripts"]
RESULTS = "results/simulated_scaffolds"
RUN = ["-m", "samefold", "run", "config/config.yaml", "--cores", "2"]
PLAIN = ["-m", "snakemake", "--cores", "2"]
ROUNDS = 3
NOTE_PEAKS = """
import atexit, os, resource, sys
def note():
    with open(os.environ["PEAKS"], "a") as file:
        print(os.path.basename(sys.argv[0]), resource.getrusage(0).ru_maxrss / 1024, file=file)
atexit.register(note)
os._exit = lambda status, end=os._exit: (note(), end(status))  # as a forked job ends
"""


def copied(source: str, folder: Path) -> Path:
    """With its bytecode, as after an installation."""
    (folder / "hook").mkdir(parents=True)
    (folder / "hook/sitecustomize.py").write_text(NOTE_PEAKS)
    if Path(source).is_dir():
        for name in WORKFLOW:
            copy = shutil.copytree if Path(source, name).is_dir() else shutil.copy
            copy(Path(source, name), folder / name)
    else:
        packed = subprocess.check_output(["git", "-C", ROOT, "archive", source, *WORKFLOW])
        subprocess.run(["tar", "-x", "-C", folder], input=packed, check=True)
    compileall.compile_dir(folder / "scripts", quiet=1, force=True)
    return folder


def timed(folder: Path, *command: str) -> tuple[float, float]:
    """Seconds by the clock, and on the CPU with all descendants."""
    paths = os.pathsep.join([str(folder / "scripts"), str(folder / "hook")])
    variables = os.environ | {"PYTHONPATH": paths, "PEAKS": f"{folder}.peaks"}
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run(
        [sys.executable, *command], cwd=folder, env=variables, capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, sum(after[:2]) - sum(before[:2])


def measured(folder: Path) -> tuple[pd.Series, pd.Series]:
    """The times, and the most megabytes that a job of each script held."""
    clock, cpu = timed(folder, *RUN)
    peaks = pd.read_csv(f"{folder}.peaks", sep=" ", names=["script", "mb"])
    peaks = peaks[[(folder / "scripts" / name).is_file() for name in peaks["script"]]]
    units = pd.read_csv(folder / RESULTS / "tables/units.csv")
    fitting = units[["tuning_seconds", "fit_seconds"]].sum().sum()
    times = {
        "study, s": clock,
        "study, CPU s": cpu,
        "its tuning and fitting, s": fitting,
        "CPU over tuning and fitting": cpu / fitting,
        "nothing to do, samefold run, s": median(timed(folder, *RUN)[0] for _ in range(ROUNDS)),
        "nothing to do, snakemake, s": median(timed(folder, *PLAIN)[0] for _ in range(ROUNDS)),
    }
    redrawn = timed(folder, "-m", "samefold", "figures", RESULTS)
    times |= {"samefold figures, s": redrawn[0], "samefold figures, CPU s": redrawn[1]}
    times["figures drawn"] = len(list((folder / RESULTS).glob("figures/*.pdf")))
    return pd.Series(times), peaks.groupby("script")["mb"].max()


def predictions(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / RESULTS / "tables/predictions_printability.csv", dtype=str)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other")
    parser.add_argument("--same-scores")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        theirs = measured(copied(given.other, Path(scratch, "other")))
        ours = measured(this := copied(str(ROOT), Path(scratch, "this")))
        for title, other, own in zip(("Time", "Peak memory, MB"), theirs, ours, strict=True):
            table = pd.DataFrame({"other": other, "this": own, "ratio": own / other})
            print(title, table.round(2).to_string(index_names=False), "", sep="\n", flush=True)
        if given.same_scores:
            timed(alike := copied(given.same_scores, Path(scratch, "alike")), *RUN, "tables")
            expected = predictions(alike)
            if not predictions(this)[expected.columns].equals(expected):
                sys.exit("The predictions differ.")
            print(f"All {len(expected)} predictions are equal to the last digit.")


if __name__ == "__main__":
    main()
