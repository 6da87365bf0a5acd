"""Average the prepared spectra of each class, or range of values, of one target."""

from pathlib import Path

import pandas as pd

from samefold.core.csv_files import write_csv
from samefold.core.storage import read_cache
from samefold.workflow.job import run


def main(*, table: Path, task: Path, means: Path) -> None:
    spectra, labels = read_cache(table).spectra, read_cache(task)
    parts = []
    y = labels.y[labels.rows]
    for label, inside in labels.kind.bands(y, y).items():
        if not len(inputs := spectra.of(labels.rows[inside])):
            continue
        place = {
            "class": label,
            "spectra": len(inputs),
            "bin": range(inputs.shape[1]),
            "mz": spectra.mz,
        }
        parts.append(pd.DataFrame(place | {"mean": inputs.mean(axis=0)}))
    write_csv(means, pd.concat(parts))


if __name__ == "__main__":
    run(main)
