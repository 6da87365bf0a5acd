"""Make and check the outer and inner splits of one (target, protocol)."""

from pathlib import Path

from samefold.core.settings import Protocol, Validation
from samefold.core.storage import read_cache, write_cache
from samefold.folds.protocols import make_splits
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    task: Path,
    given: list[Path],
    splits: Path,
    protocol: Protocol,
    validation: Validation,
    seed: int,
) -> None:
    data, defined = read_cache(table), read_cache(task)
    assignments = read_cache(given[0]) if given else None
    write_cache(splits, make_splits(data, defined, protocol, validation, seed, assignments))


if __name__ == "__main__":
    run(main)
