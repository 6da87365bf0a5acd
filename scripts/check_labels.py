"""Stop the study, before it trains, if `labels` names something that it does not have."""

from pathlib import Path

from samefold.analysis.naming import Subjects
from samefold.core.storage import read_cache, write_json
from samefold.workflow.job import run


def main(
    *,
    table: Path,
    tasks: list[Path],
    record: Path,
    labels: dict[str, str],
    protocols: list[str],
    models: list[str],
) -> None:
    classes = {task.name: task.classes for task in map(read_cache, tasks)}
    columns = list(read_cache(table).values)
    Subjects(classes=classes, protocols=protocols, columns=columns, models=models).check(labels)
    write_json(record, {})


if __name__ == "__main__":
    run(main)
