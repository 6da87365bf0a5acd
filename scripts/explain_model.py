"""Find how one model's leading columns or peaks act on its predictions for test rows."""

from pathlib import Path

from samefold.analysis.explaining.explanation import of_columns, of_spectra, opened, write_about
from samefold.core.csv_files import read_csv
from samefold.core.settings import Explain
from samefold.workflow.job import run


def main(
    *,
    tested: Path,
    task: Path,
    splits: Path,
    models: list[Path],
    importance: Path | None,
    tables: list[Path],
    subject: dict[str, str],
    seed: int,
    trust: list[str],
    metric: str,
    explaining: Explain,
    confidence: float,
) -> None:
    held = opened(tested, task, splits, models, seed, trust)
    if importance:
        found = of_columns(held, read_csv(importance), explaining, confidence)
    else:
        found = of_spectra(held, metric, explaining, confidence)
    for path in tables:
        write_about(subject, path, found[path.stem])


if __name__ == "__main__":
    run(main)
