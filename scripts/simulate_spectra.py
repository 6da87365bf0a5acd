"""Write simulated spectra, and the table of their labels."""

from pathlib import Path

import pandas as pd

from samefold.core.csv_files import write_csv
from samefold.core.storage import write_text
from samefold.data.simulate_spectra import simulate_spectra
from samefold.workflow.job import run


def main(*, labels: Path, root: Path, simulation: dict[str, int]) -> None:
    rows = []
    for row, mz, counts in simulate_spectra(**simulation):
        lines = "".join(f"{mass:.3f} {count}\n" for mass, count in zip(mz, counts, strict=True))
        write_text(root / f"{row['file']}.txt", f"# simulated\n{lines}")
        rows.append(row)
    write_csv(labels, pd.DataFrame(rows))


if __name__ == "__main__":
    run(main)
