"""Stop the study while it has a finding that would make its scores wrong."""

from pathlib import Path

from samefold.core.findings import require_settled
from samefold.core.folder import Folder
from samefold.core.storage import write_json
from samefold.workflow.job import run
from samefold.workflow.ownership import clear_away
from samefold.workflow.stopped import stopping


def main(*, record: Path, folder: Path) -> None:
    files = Folder(folder)
    if findings := stopping(files):
        for earlier in (files.answer, files.leaderboard, files.report):
            clear_away(files, earlier)
    require_settled(findings)
    write_json(record, {})


if __name__ == "__main__":
    run(main)
