"""Read, clean and bin every spectrum."""

import os
from pathlib import Path

from samefold.core.storage import read_cache, write_cache
from samefold.reading.spectra.collection import with_spectra
from samefold.settings import Preparation, Spectra
from samefold.workflow.job import run


def main(
    *, table: Path, prepared: Path, spectra: Spectra, preparation: Preparation, strict: bool
) -> None:
    workers = int(os.environ["SAMEFOLD_WORKERS"])
    write_cache(prepared, with_spectra(read_cache(table), spectra, preparation, workers, strict))


if __name__ == "__main__":
    run(main)
