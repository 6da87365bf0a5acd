"""Say what ran where, and roughly how long the whole study will take."""

from pathlib import Path

import msgspec

from samefold.core.folder import Folder
from samefold.core.storage import write_json, write_text
from samefold.workflow.cost import (
    TIMINGS,
    Bundling,
    Probed,
    Workload,
    estimate,
    folds_of,
    submissions,
)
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
    bundling: Bundling,
    is_submitted: bool,
) -> None:
    probed = [msgspec.json.decode(file.read_bytes(), type=Probed) for file in probes]
    results = Folder(folder)
    timings = {bundling.timed_as[probe.model]: vars(probe.timing) for probe in probed}
    write_json(results.work(TIMINGS), {"timings": timings})
    folds = folds_of(results)
    jobs = bundling.jobs(probed, folds, workload)
    if is_submitted:  # the units of a bundle take turns
        bundles = {"cpu": len(jobs["cpu"] + jobs["cuda"]), "cuda": len(jobs["cuda"])}
        at_once = {device: max(1, min(most, bundles[device])) for device, most in at_once.items()}
    said = estimate(probed, folds, workload, at_once, figures, uncounted) + submissions(jobs)
    write_text(text, said)
    log.info("\n%s", said)


if __name__ == "__main__":
    run(main)
