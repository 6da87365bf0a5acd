"""Count the SIGKILLs that a study survives with exactly the results of an uninterrupted run."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from builders import TINY
from kills import outcome, run_with_kills

STUDY = TINY | {"tuning": {"trials": 25}, "search": {"MLP": {"n_layers": 1, "max_epochs": 40}}}


def main(rounds: int = 3, kills_per_round: int = 10) -> None:
    with tempfile.TemporaryDirectory() as calm:
        run_with_kills(Path(calm), STUDY, [])
        expected = outcome(Path(calm), "tiny")
    for seed in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            kills = run_with_kills(Path(folder), STUDY, [(1, 9)] * kills_per_round, seed)
            same = outcome(Path(folder), "tiny") == expected
        print(
            f"seed {seed}: {kills} kills, results {'identical' if same else 'DIFFERENT'}",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
