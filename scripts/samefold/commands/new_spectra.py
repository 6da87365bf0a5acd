"""The spectra that `samefold predict` is given, prepared as the study prepared its own."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.commands.carried import NewData, Typed
from samefold.core.errors import SamefoldError
from samefold.core.names import matching_columns
from samefold.data.table import Table
from samefold.reading.spectra.collection import with_spectra
from samefold.reading.spectra.locator import Locator, home_of, spectrum_files
from samefold.reading.spectra.matrix import count_spectra, spectrum_names
from samefold.reading.tables.table_file import load_table, typed_columns
from samefold.results.finished import Results
from samefold.settings import (
    Reading,
    Spectra,
)


def new_spectra(results: Results, path: Path) -> NewData:
    """From a matrix if the study had one; else a folder, a table that names files, or one file."""
    source, how = Spectra(**results.config["spectra"] | {"leave_out": []}), results.preparation
    if source.matrix:
        listing = _listing(path, [str(row) for row in range(count_spectra(path))])
        table = with_spectra(listing, replace(source, matrix=str(path)), how, strict=False)
        return table, {}, spectrum_names(path, listing)
    typed: Typed = {}
    lines = None
    if path.is_dir():
        files = list(spectrum_files(path))
        bruker = {file.parent for file in files if file.name == "fid"}
        files = [f for f in files if f.name == "fid" or bruker.isdisjoint(f.parents)]
        root, names = path, [str(file.relative_to(path)) for file in files]
    else:
        names, typed, lines = _named_in(path, str(source.column))
        root = path.parent if lines is None else _root_of(names, path, Path(source.root))
    if not names:
        raise SamefoldError(f"There is no spectrum under {path}.")
    source = replace(source, root=str(root), column="spectrum")
    isolates = {name: typed[name] for name in matching_columns(source.replicates or "", typed)}
    listing = _listing(path, names, isolates, lines)
    return with_spectra(listing, source, how, strict=False), {"spectrum": names}, typed


def _root_of(names: list[str], table: Path, studied: Path) -> Path:
    """The first that has most of them: near the table, a folder named like the study's, or else
    the table's own; or the study's. DRIAMS has each spectrum in three folders."""
    roots = [home_of(table) / studied.name, table.parent, studied.expanduser()]
    best, most = studied, 0
    for root in roots:
        if most < len(names) and (found := len(list(Locator(root).located(names)))) > most:
            best, most = root, found
    return best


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
