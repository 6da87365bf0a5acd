"""Compare the models, and take their scores apart."""

from pathlib import Path

from samefold.analysis import breakdowns
from samefold.analysis.best import best_models, selection
from samefold.analysis.by_kind import analysed
from samefold.analysis.comparisons import compare_models
from samefold.analysis.scorer import per_target, stacked
from samefold.analysis.thresholds import thresholds
from samefold.core.csv_files import read_csv, write_csv
from samefold.core.settings import Scoring
from samefold.workflow.job import run


def main(
    *,
    predictions: list[Path],
    tasks: list[Path],
    splits: list[Path],
    inner: list[Path],
    units: Path,
    output: list[Path],
    scoring: Scoring,
    checks: list[str],
    random: str | None,
    headline: str,
) -> None:
    targets = list(per_target(predictions, tasks, splits, scoring))
    fits = read_csv(units)
    of_two = {
        scorer.kind.name: read_csv(path)
        for path, (_, scorer) in zip(inner, targets, strict=True)
        if scorer.kind.positive is not None
    }
    made = {
        "comparisons": stacked(compare_models, targets, checks),
        "per_group": stacked(breakdowns.by_group, targets),
        "gaps": stacked(breakdowns.gaps, targets, fits, random),
        "selection": stacked(selection, targets, fits, headline, checks),
        "best": stacked(best_models, targets, checks),
        "coverage": stacked(breakdowns.coverage, targets),
        "thresholds": stacked(thresholds, targets, of_two, fits),
        "compute": breakdowns.compute(fits),
    }
    for name in {analysed(scorer.kind).table for _, scorer in targets}:
        alike = [(rows, scorer) for rows, scorer in targets if analysed(scorer.kind).table == name]
        made[name] = stacked(breakdowns.of_kind, alike)
    for path in output:
        write_csv(path, made[path.stem])


if __name__ == "__main__":
    run(main)
