"""Compare the models, and take their scores apart."""

from pathlib import Path

import pandas as pd

from samefold.core.csv_files import read_csv, write_csv
from samefold.core.storage import read_cache
from samefold.results import breakdowns
from samefold.results.comparisons import compare_models
from samefold.settings import Statistics
from samefold.targets.outcome import with_groups
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: Path,
    units: Path,
    output: list[Path],
    statistics: Statistics,
    metric: str,
    random: str | None,
    seed: int,
) -> None:
    roles, fits, tables = read_csv(splits), read_csv(units), []
    for path, outcome in zip(predictions, map(read_cache, tasks), strict=True):
        rows, own = (
            with_groups(read_csv(path), roles, outcome.name),
            fits[fits["target"] == outcome.name],
        )
        made = {
            "comparisons": compare_models(rows, roles, outcome, metric, statistics, seed),
            "per_class": breakdowns.by_class(rows, outcome),
            "per_group": breakdowns.by_group(rows, outcome),
            "gaps": breakdowns.gaps(rows, own, outcome, metric, random),
            "selection": breakdowns.selection(rows, own, outcome, metric),
            "coverage": breakdowns.coverage(rows, outcome),
            "compute": breakdowns.compute(own),
        }
        tables.append(
            {
                name: t.assign(target=outcome.name)[list(dict.fromkeys(["target", *t]))]
                for name, t in made.items()
            }
        )
    for path in output:
        write_csv(path, pd.concat(own[path.stem] for own in tables))


if __name__ == "__main__":
    run(main)
