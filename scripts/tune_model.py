"""Search one model's settings on one fold. No test row is among this job's inputs."""

from pathlib import Path

from samefold.core.settings import Tuning, Unit
from samefold.core.software import software
from samefold.core.storage import read_cache, write_json
from samefold.training.fitting.fitter import Fitter
from samefold.training.tuning.search import search as run_search
from samefold.training.tuning.store import TrialStore
from samefold.workflow.device import leased_gpu
from samefold.workflow.job import run


def main(
    *,
    matrices: Path,
    search: Path,
    folder: Path,
    store: Path,
    code: str,
    launch: str,
    unit: Unit,
    tuning: Tuning,
) -> None:
    fitter = Fitter(unit, tuning, read_cache(matrices))
    trials = TrialStore.of(folder / store, fitter, code)
    with leased_gpu(unit.device):
        result = run_search(fitter, trials)
    trials.hand_over(fitter, launch)
    write_json(
        search, result | {"store": str(trials.folder.relative_to(folder)), "software": software()}
    )


if __name__ == "__main__":
    run(main)
