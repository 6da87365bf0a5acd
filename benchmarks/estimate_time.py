"""How near the stage `check` comes to a study's time: `python benchmarks/estimate_time.py CONFIG`.

The study runs afresh on one core. Its CPU time is taken, which other work hardly changes.
Paths in the config must be absolute.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SECONDS = {"s": 1, "min": 60, "h": 3600, "days": 86_400}


def run(config: Path, stage: str) -> tuple[str, float]:
    command = [sys.executable, "-m", "samefold", "run", config.resolve(), stage, "--cores", "1"]
    before = os.times()
    with tempfile.TemporaryDirectory() as folder:
        printed = subprocess.check_output(command, cwd=folder, text=True)
    after = os.times()
    user, system = (after[field] - before[field] for field in (2, 3))  # of the children
    return printed, user + system


for config in map(Path, sys.argv[1:]):
    (printed, checking), (_, actual) = run(config, "check"), run(config, "all")
    ((number, unit),) = re.findall(r"roughly ([\d.]+) (\w+)", printed)
    estimate = float(number) * SECONDS[unit]
    print(
        f"{config}: estimated {estimate:.0f} s in {checking:.0f} s; took {actual:.0f} s "
        f"({estimate / actual - 1:+.0%})"
    )
