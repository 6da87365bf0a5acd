"""CPU time and peak memory of every job of a study of many SIMULATED spectra of 6,000 bins.

    python benchmarks/large_spectra.py 20000 tables
    python benchmarks/large_spectra.py 5000 audit raw

The files are binned ones as DRIAMS has them, or raw ones of 20,000 points.
"""

import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import yaml

from samefold import prepare_spectrum
from samefold.data.simulate_spectra import simulate_spectra

SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
DISTINCT, POINTS = 100, 20_000
STUDY = {
    "name": "large",
    "data": {"path": "labels.csv", "group": "patient"},
    "spectra": {"root": "spectra", "column": "code", "align": True},
    "targets": {"species": {"column": "species"}},
    "protocols": {"later": {"kind": "temporal", "column": "year", "test_from": 2018}},
    "models": ["logistic_regression"],
    "tuning": {"trials": 1, "inner_folds": 2},
    "final_models": ["logistic_regression"],
    "preload": False,  # so that each job is a process of its own
}


def write_study(folder: Path, count: int, stage: str) -> None:
    """All but the first files are links to those, which spares the disk."""
    (folder / "spectra").mkdir()
    species = []
    for number, (labels, mz, counts) in enumerate(simulate_spectra(DISTINCT, points=POINTS)):
        pairs = [mz, counts] if stage == "raw" else [range(6000), prepare_spectrum(mz, counts)]
        np.savetxt(folder / f"spectra/s{number}.txt", np.column_stack(pairs), "%.15g")
        species.append(labels["Species"])
    for number in range(DISTINCT, count):
        (folder / f"spectra/s{number}.txt").hardlink_to(
            folder / f"spectra/s{number % DISTINCT}.txt"
        )
    row = np.arange(count)
    labels = {"code": [f"s{n}" for n in row], "species": np.resize(species, count)}
    labels |= {"patient": row // 2, "year": 2014 + 5 * row // count}
    pd.DataFrame(labels).to_csv(folder / "labels.csv", index=False)
    (folder / "study.yaml").write_text(yaml.safe_dump(STUDY))


def peak_mb(process: psutil.Process) -> float:
    """Linux keeps the highest resident size, so a short peak between two looks is not missed."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def main(count: str = "20000", goal: str = "tables", stage: str = "binned") -> None:
    jobs = {}
    with tempfile.TemporaryDirectory() as folder:
        write_study(Path(folder), int(count), stage)
        final = ["results/large/final/species/logistic_regression.zip"] * (goal == "tables")
        options = [
            "--configfile",
            "study.yaml",
            "--snakefile",
            SNAKEFILE,
            "--cores",
            "1",
            "--quiet",
        ]
        run = psutil.Popen([sys.executable, "-m", "snakemake", goal, *final, *options], cwd=folder)
        while run.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):  # a job has just ended
                for process in run.children(recursive=True):
                    if (script := Path(process.cmdline()[1])).suffix == ".py":
                        seconds = sum(process.cpu_times()[:2])
                        jobs[process.pid] = script.stem, seconds, peak_mb(process)
            time.sleep(0.25)
    table = pd.DataFrame(jobs.values(), columns=["job", "CPU seconds", "peak MB"])
    print(f"{count} simulated {stage} spectra\n", table.groupby("job", sort=False).max().round())
    sys.exit(run.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
