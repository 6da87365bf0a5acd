"""Download the study's table."""

from pathlib import Path

from samefold.core.settings import Source
from samefold.data.download import download
from samefold.workflow.job import run


def main(*, data: Path, source: Source) -> None:
    download(str(source.url), source.sha256, data)


if __name__ == "__main__":
    run(main)
