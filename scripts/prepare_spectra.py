"""Read, clean and bin every spectrum."""

from pathlib import Path

from samefold.core.storage import read_cache, write_cache
from samefold.reading.spectra.collection import with_spectra
from samefold.settings import Preparation, Spectra
from samefold.workflow.job import run


def main(*, table: Path, output: Path, workers: int, source: Spectra, how: Preparation) -> None:
    write_cache(output, with_spectra(read_cache(table), source, how, workers))


if __name__ == "__main__":
    run(main)
