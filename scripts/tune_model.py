"""Search one model's settings on one fold. No test row is among this job's inputs."""

from pathlib import Path

from samefold.evaluation.software import software
from samefold.settings import Tuning, Unit
from samefold.storage import read_cache, write_json
from samefold.tuning.search import search
from samefold.tuning.unit import Fitter
from samefold.workflow.job import run


def main(*, matrices: Path, output: Path, unit: Unit, tuning: Tuning) -> None:
    result = search(Fitter(unit, tuning, read_cache(matrices)))
    write_json(output, result | {"software": software()})


if __name__ == "__main__":
    run(main)
