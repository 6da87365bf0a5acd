"""Say what ran where, and roughly how long the whole study will take."""

from pathlib import Path

import msgspec

from samefold.core.folder import Folder
from samefold.core.storage import write_text
from samefold.workflow.cost import Probed, Workload, estimate, folds_of
from samefold.workflow.job import log, run


def main(
    *,
    probes: list[Path],
    text: Path,
    folder: Path,
    workload: Workload,
    at_once: dict[str, int],
    figures: int,
    uncounted: list[str],
) -> None:
    probed = [msgspec.json.decode(file.read_bytes(), type=Probed) for file in probes]
    said = estimate(probed, folds_of(Folder(folder)), workload, at_once, figures, uncounted)
    write_text(text, said)
    log.info("\n%s", said)


if __name__ == "__main__":
    run(main)
