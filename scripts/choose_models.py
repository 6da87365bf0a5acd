"""Name each target's chosen model, for Snakemake to plan the jobs that explain it."""

from pathlib import Path

from samefold.analysis.chosen import best_on_validation
from samefold.core.csv_files import read_csv
from samefold.core.storage import write_json
from samefold.targets.metrics.panel import METRICS
from samefold.workflow.job import run


def main(*, gaps: Path, record: Path, headline: str, checks: list[str]) -> None:
    chosen = {
        target: best_on_validation(rows, headline, METRICS[metric].sign, checks)
        for (target, metric), rows in read_csv(gaps).groupby(["target", "metric"])
    }
    write_json(record, {"chosen": chosen})


if __name__ == "__main__":
    run(main)
