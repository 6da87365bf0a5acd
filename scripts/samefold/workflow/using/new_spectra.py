"""The spectra that `samefold predict` is given, prepared as the study prepared its own."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.core.names import matching_columns
from samefold.core.phrases import joined
from samefold.core.settings import Reading
from samefold.data.spectra.collection import with_spectra
from samefold.data.spectra.locator import Locator, home_of, spectrum_files
from samefold.data.spectra.matrix import count_spectra, spectrum_names
from samefold.data.table import Table
from samefold.data.tables.table_file import load_table, typed_columns
from samefold.workflow.using.intake import Intake
from samefold.workflow.using.new_rows import NewData, Typed

log = logging.getLogger(__name__)


def new_spectra(intake: Intake, path: Path) -> NewData:
    """From a matrix if the study had one; else a folder, a table that names files, or one file."""
    assert intake.spectra is not None
    source, how = intake.spectra, intake.preparation
    if source.matrix:
        layout, source = intake.layout, replace(source, matrix=str(path))
        listing = _listing(path, [str(row) for row in range(count_spectra(path, layout))])
        table = with_spectra(listing, source, how, strict=False, layout=layout)
        return table, {}, spectrum_names(path, listing, layout)
    typed: Typed = {}
    lines = None
    if path.is_dir():
        files = list(spectrum_files(path))
        bruker = {file.parent for file in files if file.name == "fid"}
        files = [f for f in files if f.name == "fid" or bruker.isdisjoint(f.parents)]
        root, names = path, [str(file.relative_to(path)) for file in files]
        cells = names
    else:
        names, typed, lines = _named_in(path, str(source.column))
        root, cells = (
            (path.parent, names) if lines is None else _located(names, path, Path(source.root))
        )
    if not names:
        raise SamefoldError(f"There is no spectrum under {path}.")
    source = replace(source, root=str(root), column="spectrum")
    isolates = {name: typed[name] for name in matching_columns(source.replicates or "", typed)}
    listing = _listing(path, cells, isolates, lines)
    table = with_spectra(listing, source, how, strict=False, profiles=intake.profiles)
    return table, {"spectrum": names}, typed


def _located(names: list[str], table: Path, studied: Path) -> tuple[Path, list[str]]:
    """A root for the names, with a whole path in place of each that lies under another.

    Each is looked for on its own: near the table, in a folder named like the study's (DRIAMS has
    each spectrum in three folders); then in the table's folder; then in the study's.
    """
    cells, left, found = list(names), set(range(len(names))), dict[Path, int]()
    for root in dict.fromkeys([home_of(table) / studied.name, table.parent, studied.expanduser()]):
        if not left:
            break
        locator = Locator(root)
        files = {n: file for n in left for file in locator.located([names[n]], table.name)}
        for place, file in files.items() if found else ():
            cells[place] = str(file.absolute())
        left -= files.keys()
        found |= {root: len(files)} if files else {}
    if len(found) > 1:
        each = joined(f"{count:,} under {root}" for root, count in found.items())
        log.info("The spectra that %s names lie in several places: %s.", table.name, each)
    return next(iter(found), studied), cells


def _named_in(path: Path, column: str) -> tuple[list[str], Typed, np.ndarray | None]:
    """The spectra that a table names, with its columns and lines; or else the file itself."""
    try:
        table = load_table(path, Reading())
        names = table.text[table.column(column, "spectra.column")].tolist()
    except SamefoldError:
        return [path.name], {}, None
    return names, typed_columns(path, Reading()), table.lines


def _listing(
    path: Path, names: list[str], more: Typed | None = None, lines: np.ndarray | None = None
) -> Table:
    cells = pd.DataFrame({"spectrum": names, **(more or {})})
    return Table(path.name, cells, cells, np.zeros(len(names), int) if lines is None else lines)
