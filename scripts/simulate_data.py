"""Write the simulated scaffold table."""

from pathlib import Path

from samefold.core.settings import Simulation
from samefold.core.storage import write_text
from samefold.data.simulate import simulate_scaffolds
from samefold.workflow.job import run


def main(*, data: Path, simulation: Simulation) -> None:
    write_text(data, simulate_scaffolds(**simulation).to_csv(index=False, lineterminator="\n"))


if __name__ == "__main__":
    run(main)
