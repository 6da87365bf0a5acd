"""Look for leaks, identifiers, duplicates and the like, and put every guess on record."""

from dataclasses import asdict
from pathlib import Path

from samefold.analysis.spectrum_quality import examples_table, quality_table
from samefold.core.csv_files import write_csv
from samefold.core.settings import Protocol, Validation
from samefold.core.storage import read_cache, write_json, write_text
from samefold.folds.audit.audit import audit, summary
from samefold.workflow.job import log, run

TABLES = {"spectrum_quality": quality_table, "spectrum_examples": examples_table}


def main(
    *,
    table: Path,
    tasks: list[Path],
    given: list[Path],
    record: Path,
    text: Path,
    tables: list[Path],
    protocols: dict[str, Protocol],
    validation: Validation,
    seed: int,
    accept: dict[str, list[str]],
) -> None:
    data, defined = read_cache(table), [read_cache(path) for path in tasks]
    fold_files = {path.stem: read_cache(path) for path in given}
    findings = audit(data, defined, list(protocols.values()), validation, seed, fold_files, accept)
    write_json(record, {"findings": [asdict(finding) for finding in findings]})
    write_text(text, readable := summary(data, defined, findings))
    for path in tables:
        write_csv(path, TABLES[path.stem]({"": data} | fold_files))
    log.info("\n%s", readable)


if __name__ == "__main__":
    run(main)
