"""List the folds of every (target, protocol), for Snakemake to plan their jobs."""

from pathlib import Path

from samefold.core.csv_files import read_csv
from samefold.core.storage import write_json
from samefold.workflow.job import run


def main(*, composition: Path, folds: Path) -> None:
    numbers: dict[str, dict[str, list[int]]] = {}
    for (target, protocol), rows in read_csv(composition).groupby(["target", "protocol"]):
        numbers.setdefault(target, {})[protocol] = rows["fold"].unique().tolist()
    write_json(folds, {"folds": numbers})


if __name__ == "__main__":
    run(main)
