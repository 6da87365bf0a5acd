"""List the folds of every (target, protocol), for Snakemake to plan their jobs."""

from pathlib import Path

from samefold.core.csv_files import read_csv
from samefold.core.storage import write_json
from samefold.workflow.job import run


def main(*, composition: Path, output: Path) -> None:
    folds: dict[str, dict[str, list[int]]] = {}
    for (target, protocol), own in read_csv(composition).groupby(["target", "protocol"]):
        folds.setdefault(target, {})[protocol] = own["fold"].unique().tolist()
    write_json(output, {"folds": folds})


if __name__ == "__main__":
    run(main)
