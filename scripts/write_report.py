"""Write the report, the draft of the Methods and the manuscript's tables."""

from pathlib import Path

from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.report.publishing import publish
from samefold.workflow.job import run


def main(*, folder: Path, style: Style) -> None:
    publish(Results(folder, style))


if __name__ == "__main__":
    run(main)
