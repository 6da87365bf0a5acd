"""Fail if the author's text cites what the results lack. All else has been written by then."""

from pathlib import Path

from samefold.core.folder import Folder
from samefold.core.storage import write_json
from samefold.report.manuscript.paper import require_faultless
from samefold.workflow.job import run


def main(*, record: Path, folder: Path) -> None:
    require_faultless(Folder(folder))
    write_json(record, {})


if __name__ == "__main__":
    run(main)
