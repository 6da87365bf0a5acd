"""Put what reading and checking the data found on record."""

from dataclasses import asdict
from pathlib import Path

from samefold.storage import read_cache, write_json
from samefold.workflow.job import log, run


def main(*, table: Path, tasks: list[Path], output: Path) -> None:
    findings = [finding for path in [table, *tasks] for finding in read_cache(path).findings]
    for message in dict.fromkeys(map(str, findings)):
        log.warning("Warning: %s", message)
    write_json(output, {"findings": [asdict(finding) for finding in findings]})


if __name__ == "__main__":
    run(main)
