"""Time and memory of preparing many raw spectra, in the workflow's own job."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from samefold.core.storage import write_cache
from samefold.data.simulate_spectra import simulate_spectra
from samefold.reading.tables.table_file import load_table
from samefold.settings import Reading

SCRIPT = Path(__file__).parents[1] / "scripts" / "prepare_spectra.py"
DISTINCT, POINTS = 50, 20_000


def main(count: int = 5000, workers: int = 2) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "raw").mkdir()
        for number, (_, mz, counts) in enumerate(simulate_spectra(DISTINCT, points=POINTS)):
            np.savetxt(folder / f"raw/{number}.txt", np.column_stack([mz, counts]), "%.3f %d")
        for number in range(DISTINCT, count):
            (folder / f"raw/{number}.txt").hardlink_to(folder / f"raw/{number % DISTINCT}.txt")
        (folder / "labels.csv").write_text("file\n" + "".join(f"{n}.txt\n" for n in range(count)))
        write_cache(folder / "table", load_table(folder / "labels.csv", Reading()))

        settings = json.dumps({"source": {"root": "raw", "column": "file"}, "how": {}})
        options = f"--table table --output binned --workers {workers} --log log".split()
        started, peak = time.perf_counter(), 0
        job = subprocess.Popen(
            [sys.executable, SCRIPT, *options, "--settings", settings], cwd=folder
        )
        while job.poll() is None:
            try:
                parent = psutil.Process(job.pid)
                peak = max(peak, sum(p.memory_info().rss for p in [parent, *parent.children()]))
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.02)
        if job.returncode:
            sys.exit(job.returncode)
    seconds = time.perf_counter() - started
    print(f"{count} simulated spectra of {POINTS} points, {workers} workers: ", end="")
    print(f"{seconds:.0f} s, {peak / 1e6:.0f} MB at the peak in all processes together")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
