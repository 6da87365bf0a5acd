"""Make the splits of an ablation, or of one point of a learning curve."""

from pathlib import Path

from samefold.core.settings import Protocol, Validation, Variant
from samefold.core.storage import read_cache, write_cache
from samefold.folds.variants import varied
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    task: Path,
    whole: Path,
    splits: Path,
    variant: Variant,
    protocol: Protocol,
    validation: Validation,
    seed: int,
) -> None:
    data, defined = read_cache(table), read_cache(task)
    write_cache(
        splits, varied(read_cache(whole), variant, data, defined, protocol, validation, seed)
    )


if __name__ == "__main__":
    run(main)
