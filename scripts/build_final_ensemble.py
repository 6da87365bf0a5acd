"""Weigh the models that were fitted on all of a target's rows."""

from pathlib import Path

from samefold.core.settings import Deciding
from samefold.training.fitting.ensemble import build_ensemble
from samefold.workflow.job import run


def main(
    *, members: list[Path], model: Path, deciding: Deciding, metric: str, seed: int, identity: str
) -> None:
    build_ensemble({path.stem: path for path in members}, model, deciding, metric, seed, identity)


if __name__ == "__main__":
    run(main)
