"""Read, clean and bin every spectrum."""

import os
from pathlib import Path

from samefold.core.settings import Preparation, Spectra
from samefold.core.storage import read_cache, write_cache
from samefold.data.spectra.bin_columns import layout_of_table
from samefold.data.spectra.collection import with_spectra
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    studied: list[Path] | None = None,
    prepared: Path,
    spectra: Spectra,
    preparation: Preparation,
    strict: bool,
) -> None:
    workers = int(os.environ["SAMEFOLD_WORKERS"])
    layout = layout_of_table(read_cache(studied[0])) if studied else ()
    labels = read_cache(table)
    write_cache(prepared, with_spectra(labels, spectra, preparation, workers, strict, layout))


if __name__ == "__main__":
    run(main)
