"""`samefold figures`: everything for readers, from a results folder alone."""

import gc
import logging
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from samefold.analysis.naming import subjects_of
from samefold.analysis.results import Results, saved_style
from samefold.core.errors import SamefoldError, listed
from samefold.core.folder import Folder
from samefold.report.figures.catalogue import figures_in
from samefold.report.figures.output import draw
from samefold.report.publishing import publish
from samefold.workflow.config.config_file import read_config
from samefold.workflow.config.study import load_study
from samefold.workflow.ownership import guarded, is_edited, left_alone, telling
from samefold.workflow.stopped import require_not_stopped

log = logging.getLogger(__name__)

MOST_WORKERS = 4
"""Each holds a figure's pixels, and a login node has many cores but little memory to spare."""


def redraw(folder: Path, config: Path | None) -> None:
    """In the style of `config` if given, else in the one last used."""
    files = Folder(folder)
    read = [files.provenance, files.audit, *sorted(files.table("").parent.glob("*.csv"))]
    if edited := [file for file in read if is_edited(files, file)]:
        raise SamefoldError(
            f"{listed(edited, 3)}: changed since the study wrote it, and so no result. Run the "
            f"study again (`samefold run CONFIG`), which keeps your version in {files.kept}."
        )
    require_not_stopped(files)
    style = saved_style(files)
    if config is not None:
        checked, style = style.labels, load_study(read_config(config), config).style
        subjects_of(Results(folder).study).check(style.labels, checked)
    results = Results(folder, style)
    figures = [
        (figure, name, target)
        for target in results.targets
        for name, figure in figures_in(results.study, style, target).items()
    ]
    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    with telling(files):
        with ProcessPoolExecutor(workers, initializer=gc.freeze) as pool:
            warnings = set(pool.map(partial(_draw, results), figures))
        for warning in sorted(filter(None, warnings)):
            log.warning("%s", warning)
        publish(results)
    for line in left_alone(files):
        print(line)


def _draw(results: Results, figure: tuple[str, str, str]) -> str:
    gc.disable()  # a figure is all cycles, and none is garbage until it is saved
    gc.collect()
    with guarded(results.files):
        return draw(results, *figure)
