"""Refuse a user's metric or class that cannot be used, before anything is trained."""

from pathlib import Path

from samefold.core.own_code import imported
from samefold.core.settings import OwnMetric
from samefold.core.storage import read_cache, write_json
from samefold.targets.metrics.own import check
from samefold.workflow.job import run


def main(
    *, tasks: list[Path], record: Path, metrics: dict[str, OwnMetric], classes: dict[str, str]
) -> None:
    for name, import_path in classes.items():
        imported(f"custom_models.{name}.class", import_path)
    for task in map(read_cache, tasks):
        for name, own in metrics.items():
            if task.kind.name in (own.targets or []):
                check(name, own, task.y[task.rows], task.kind.width, task.kind.positive)
    write_json(record, {"metrics": list(metrics), "classes": list(classes)})


if __name__ == "__main__":
    run(main)
