"""Draw one figure of one target, from the tables."""

import gc
from pathlib import Path

from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.report.figures.output import draw
from samefold.workflow.job import log, run


def main(*, folder: Path, figure: dict[str, str], style: Style) -> None:
    gc.disable()  # a figure leaves little to collect before the job ends
    if warning := draw(Results(folder, style), figure["key"], figure["name"], figure["target"]):
        log.warning("%s", warning)


if __name__ == "__main__":
    run(main)
