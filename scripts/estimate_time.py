"""Say what ran where, and roughly how long the whole study will take."""

from pathlib import Path

from samefold.core.csv_files import read_csv
from samefold.core.storage import read_json, write_text
from samefold.workflow.estimate import Workload, estimate
from samefold.workflow.job import log, run


def main(
    *,
    probes: list[Path],
    composition: Path,
    text: Path,
    workload: Workload,
    at_once: dict[str, int],
) -> None:
    folds = read_csv(composition).drop_duplicates(["target", "protocol", "fold"])["protocol"]
    costs = list(map(read_json, probes))
    said = estimate(costs, folds.value_counts().to_dict(), workload, at_once)
    write_text(text, said)
    log.info("\n%s", said)


if __name__ == "__main__":
    run(main)
