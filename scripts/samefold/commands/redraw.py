"""`samefold figures`: everything for readers, from a results folder alone."""

from pathlib import Path

import yaml

from samefold.config.config_file import check_config_file
from samefold.config.study import load_study
from samefold.core.folder import Folder
from samefold.core.storage import read_json
from samefold.figures.catalogue import figures_of
from samefold.figures.output import draw
from samefold.report.publishing import publish
from samefold.results.finished import Results
from samefold.settings import Style


def redraw(folder: Path, config: Path | None) -> None:
    """In the style of `config` if given, else in the one last used."""
    saved = Folder(folder).style
    style = Style(**read_json(saved)["style"]) if saved.is_file() else Style()
    if config is not None:
        check_config_file(config)
        style = load_study(yaml.safe_load(config.read_text(encoding="utf-8-sig"))).style
    results = Results(folder, style)
    for target in results.targets:
        for name, figure in figures_of(results.config, style, target).items():
            draw(results, figure, name, target)
    publish(results)
