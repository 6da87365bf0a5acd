"""`samefold figures`: everything for readers, from a results folder alone."""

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
from samefold.workflow.ownership import is_edited, left_alone, telling
from samefold.workflow.stopped import require_not_stopped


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
    with telling(files):
        for target in results.targets:
            for name, figure in figures_in(results.study, style, target).items():
                draw(results, figure, name, target)
        publish(results)
    for line in left_alone(files):
        print(line)
