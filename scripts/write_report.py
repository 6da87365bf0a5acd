"""Write the report, the drafts and their tables, and the author's paper."""

from pathlib import Path

from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.report.manuscript.paper import Authored
from samefold.report.publishing import publish
from samefold.workflow.job import run


def main(*, folder: Path, style: Style, text: Path | None, exhibits: list[str] | None) -> None:
    publish(Results(folder, style), Authored.read(text, exhibits))


if __name__ == "__main__":
    run(main)
