"""Make and check the outer and inner splits of one (target, protocol)."""

from dataclasses import asdict
from pathlib import Path

from samefold.folds.protocols import make_splits
from samefold.settings import Protocol, Validation
from samefold.storage import read_cache, write_cache, write_json
from samefold.workflow.job import log, run


def main(
    *,
    table: Path,
    task: Path,
    given: list[Path],
    splits: Path,
    summary: Path,
    protocol: Protocol,
    validation: Validation,
    seed: int,
) -> None:
    assignments = read_cache(given[0]) if given else None
    made = make_splits(read_cache(table), read_cache(task), protocol, validation, seed, assignments)
    for finding in made.findings:
        log.warning("Warning: %s", finding)
    write_cache(splits, made)
    numbers = [fold.number for fold in made.folds]
    write_json(summary, {"folds": numbers, "findings": [asdict(f) for f in made.findings]})


if __name__ == "__main__":
    run(main)
