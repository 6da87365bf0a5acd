"""Edit a small study at random, and compare every rerun with a fresh run.

python benchmarks/edit_and_rerun.py STEPS [SEED] [STAGE]
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from edits import edit_and_rerun, random_steps


def main(count: str, seed: str = "0", stage: str = "all") -> None:
    steps, faults = random_steps(int(count), int(seed)), 0
    with tempfile.TemporaryDirectory() as folder:
        runs = edit_and_rerun(Path(folder), steps, stage, int(seed))
        for step, (rerun, fresh) in zip(steps, runs, strict=True):
            differing = [f for f in sorted({*rerun, *fresh}) if rerun.get(f, 0) != fresh.get(f, 0)]
            faults += bool(differing)
            print(f"{', '.join(step)}: {differing or f'{len(fresh)} files are equal'}", flush=True)
    sys.exit(f"{faults} reruns differ from a fresh run." if faults else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
