"""Stop the study while it has a finding that would make its scores wrong."""

from pathlib import Path

import msgspec

from samefold.core.findings import Finding, require_settled
from samefold.core.storage import read_json, write_json
from samefold.workflow.job import run


def main(*, audit: Path, record: Path) -> None:
    require_settled(msgspec.convert(read_json(audit)["findings"], list[Finding]))
    write_json(record, {})


if __name__ == "__main__":
    run(main)
