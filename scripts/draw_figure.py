"""Draw one figure of one target, from the tables."""

from pathlib import Path

from samefold.evaluation.results import Results
from samefold.figures.drawing import draw
from samefold.settings import Style
from samefold.workflow.job import run


def main(*, provenance: Path, figure: str, name: str, target: str, style: Style) -> None:
    draw(Results(provenance.parent, style), figure, name, target)


if __name__ == "__main__":
    run(main)
