"""`samefold figures` and `samefold draft`: what readers get, from a results folder alone."""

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
from samefold.core.storage import write_text
from samefold.report.exhibits import require_known
from samefold.report.figures.catalogue import figures_in
from samefold.report.figures.output import draw
from samefold.report.manuscript.paper import Authored, require_faultless
from samefold.report.publishing import draft, publish
from samefold.workflow.config.config_file import read_config
from samefold.workflow.config.study import load_study
from samefold.workflow.ownership import guarded, is_edited, left_alone, telling
from samefold.workflow.stopped import require_not_stopped

log = logging.getLogger(__name__)

MOST_WORKERS = 4
"""Each holds a figure's pixels, and a login node has many cores but little memory to spare."""


def redraw(folder: Path, config: Path | None) -> None:
    """With the style and the manuscript of `config` if given, else with those last used."""
    files = _finished(folder)
    style, authored = saved_style(files), Authored.kept(files)
    if config is not None:
        study = load_study(read_config(config), config)
        checked, style = style.labels, study.style
        subjects_of(Results(folder).study).check(style.labels, checked)
        text = Path(study.manuscript.text) if study.manuscript.text else None
        if text and Folder(folder.resolve()).writes(text.resolve()):
            raise SamefoldError(f"manuscript.text: this study writes {text}. Name a copy of it.")
        authored = Authored.read(text, study.manuscript.main)
    elif authored.text:
        print(f"Rendering {authored.text.name} as it last was. For later edits, add --config.")
    results = Results(folder, style)
    if config is not None:
        require_known(authored.main or [], results.study, style)
        if authored.text:
            authored.text.check()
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
        publish(results, authored)
    for line in left_alone(files):
        print(line)
    require_faultless(files)


def write_draft(folder: Path, output: Path) -> None:
    """It is the author's from the start, so not even a later draft replaces it."""
    files = _finished(folder)
    if os.path.lexists(output):
        raise SamefoldError(f"{output} exists, and is left as it is. Name another --output.")
    if output.resolve() in (file.resolve() for file in files.drafts.values()):
        raise SamefoldError(f"A run writes {output}. Keep your text beside the config.")
    if output.suffix.lower() in (".docx", ".doc", ".tex", ".pdf"):
        raise SamefoldError(f"The draft is Markdown, so name it {output.with_suffix('.md')}.")
    write_text(output, draft(Results(folder, saved_style(files))))


def _finished(folder: Path) -> Folder:
    files = Folder(folder)
    read = [files.provenance, files.audit, *sorted(files.table("").parent.glob("*.csv"))]
    if edited := [file for file in read if is_edited(files, file)]:
        raise SamefoldError(
            f"{listed(edited, 3)}: changed since the study wrote it, and so no result. Run the "
            f"study again (`samefold run CONFIG`), which keeps your version in {files.kept}."
        )
    require_not_stopped(files)
    return files


def _draw(results: Results, figure: tuple[str, str, str]) -> str:
    gc.disable()  # a figure is all cycles, and none is garbage until it is saved
    gc.collect()
    with guarded(results.files):
        return draw(results, *figure)
