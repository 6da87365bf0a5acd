"""Write the report, the draft of the Methods and the manuscript's tables."""

from pathlib import Path

from samefold.evaluation.results import Results
from samefold.report.page import publish
from samefold.settings import Style
from samefold.workflow.job import run


def main(*, provenance: Path, style: Style) -> None:
    publish(Results(provenance.parent, style))


if __name__ == "__main__":
    run(main)
