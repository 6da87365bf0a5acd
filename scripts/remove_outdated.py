"""Remove what an earlier config left among the tables and figures."""

from pathlib import Path

from samefold.core.folder import Folder
from samefold.core.storage import write_text
from samefold.workflow.job import run
from samefold.workflow.ownership import clear_away


def main(*, files: list[Path], listing: Path, folder: Path) -> None:
    for file in files:
        clear_away(Folder(folder), file)
    write_text(listing, "".join(f"{file}\n" for file in files))
    print("No longer of this study:", *files, sep="\n")


if __name__ == "__main__":
    run(main)
