"""Make a final model's file fit to hand on."""

from pathlib import Path

from samefold.analysis.results import Results
from samefold.core.settings import Style
from samefold.core.storage import read_cache
from samefold.workflow.job import run
from samefold.workflow.using.card import Card, Training


def main(*, fitted: Path, table: Path, task: Path, model: Path, folder: Path, style: Style) -> None:
    results, defined = Results(folder, style), read_cache(task)
    training = Training.of(results, read_cache(table), defined)
    Card.of(results, defined.name, fitted.stem, training).pack(fitted, model)


if __name__ == "__main__":
    run(main)
