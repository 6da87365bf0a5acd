"""Download the study's table."""

from pathlib import Path

from samefold.reading.download import download
from samefold.workflow.job import run


def main(*, output: Path, url: str, sha256: str | None) -> None:
    download(url, sha256, output)


if __name__ == "__main__":
    run(main)
