"""Remove what an earlier config left among the tables and figures."""

from pathlib import Path

from samefold.core.storage import write_text
from samefold.workflow.job import run


def main(*, files: list[Path], listing: Path) -> None:
    for file in files:
        file.unlink(missing_ok=True)
    write_text(listing, "".join(f"{file}\n" for file in files))
    print("Removed:", *files, sep="\n")


if __name__ == "__main__":
    run(main)
