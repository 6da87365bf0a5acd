"""Draw one figure of one target, from the tables."""

from pathlib import Path

from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.report.figures.output import draw
from samefold.workflow.job import run


def main(*, folder: Path, figure: dict[str, str], style: Style) -> None:
    draw(Results(folder, style), figure["key"], figure["name"], figure["target"])


if __name__ == "__main__":
    run(main)
