"""A file of spectra that are already binned, one to a row."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from samefold.core.errors import SamefoldError, listed
from samefold.core.findings import Finding
from samefold.core.names import folded
from samefold.core.phrases import counted
from samefold.data.spectra.bin_columns import (
    Layout,
    as_studied,
    by_header,
    label_columns,
    repeating,
)
from samefold.data.spectra.join import join_by_names
from samefold.data.spectra.matrix_file import Cells, read_cells
from samefold.data.spectra.prepare import within
from samefold.data.table import Table


def read_matrix(
    path: Path,
    labels: Table,
    named: Sequence[str] = (),
    studied: Layout = (),
    crop: Sequence[float] | None = None,
) -> tuple[np.ndarray, np.ndarray | None, list[Finding]]:
    """A float32 row for each row of the labels, and the m/z of the bins if the header gives them.

    A row is all NaN if the matrix lacks it. `named` are the columns that the config makes no
    features. `studied` is the layout of the study's matrix, if this is another.
    """
    cells = read_cells(path, [*labels.values, *filter(None, studied)], len(labels))
    columns = label_columns(cells, labels, named)
    bins, others, findings = _columns(cells, labels, columns, studied, crop)
    order, joining = join_by_names(cells, others, labels, columns)
    matrix = cells.numbers
    if order is not None:
        matrix = matrix[order]
        matrix[order < 0] = np.nan
    if len(matrix) != len(labels):
        raise SamefoldError(
            f"spectra.matrix: {path.name} has the shape {(len(matrix), len(bins))}, but the labels "
            f"have {len(labels)} rows. It needs a row for each in the same order, or a column of "
            "names that the labels have too."
        )
    repeats = {} if studied else repeating(cells, matrix, bins, labels.values[columns])
    bins = [place for place in bins if place not in repeats]
    if not bins:
        raise SamefoldError(f"spectra.matrix: no column of {path.name} is left as a bin.")
    for place in sorted(cells.words.keys() & bins):
        raise SamefoldError(
            f"spectra.matrix: column {cells.name(place)!r} of {path.name} is not numbers: it has "
            f"{cells.words[place]!r}."
        )
    mz = cells.masses(bins)
    findings += _about_columns(cells, bins, sorted([*others, *repeats]), repeats, mz is not None)
    if crop and mz is not None:
        inside = within(mz, crop)
        bins, mz = np.array(bins)[inside].tolist(), mz[inside]
    elif crop and not studied:
        raise SamefoldError(f"spectra.crop: the header of {path.name} gives no masses to crop by.")
    matrix = matrix.take(bins, axis=1)
    return matrix, mz, [*joining, *findings, *_fill_absent_peaks(matrix, path.name)]


def _columns(
    cells: Cells, labels: Table, columns: list[str], studied: Layout, crop: Sequence[float] | None
) -> tuple[list[int], list[int], list[Finding]]:
    """The places of the bins, and of the columns that are none. Cropped ones may be in neither."""
    every = set(range(cells.width))
    if not studied:
        bins = by_header(cells, labels.values[columns])
        if len(columns) < labels.values.shape[1]:  # the labels hold the bins, under the same names
            taken = set(map(folded, columns))
            bins = [place for place in bins if folded(cells.name(place)) not in taken]
        return bins, sorted(every - set(bins)), []
    bins, by_name = as_studied(cells, studied, crop)
    message = (
        f"The header of {cells.source} does not name the training spectra's bins, so its columns "
        "were taken to be in their order; check it."
    )
    others = every - set(as_studied(cells, studied, None)[0])
    by_order = any(studied) and not by_name
    return bins, sorted(others), [Finding("reading.joined", [], message)] if by_order else []


def _about_columns(
    cells: Cells, bins: list[int], places: list[int], repeats: dict[int, str], has_masses: bool
) -> Iterator[Finding]:
    """Masses say what another matrix must have. Failing those, a finding keeps the layout."""
    layout: list[str | None] = [None] * cells.width
    for place in bins:
        layout[place] = cells.header[place] if cells.header else ""
    details = {} if has_masses else {"matrix": layout}
    others = [
        repr(cells.name(place))
        + (f" (which repeats {repeats[place]!r})" if place in repeats else "")
        for place in places
        if place in repeats or not _only_names_rows(cells, place)
    ]
    if others:
        are, them = ("are no bins", "them") if len(others) > 1 else ("is no bin", "it")
        message = f"In {cells.source}, {listed(others)} {are}, and no model sees {them}."
        yield Finding("reading.not_bins", [], message, details=details)
    elif details and cells.header:
        message = f"The header of {cells.source} gives no masses, so its bins go by their names."
        yield Finding("reading.ready_bins", [], message, details=details)


def _only_names_rows(cells: Cells, place: int) -> bool:
    """A first column of ids, and an empty one after a last separator, go without saying."""
    if place not in (0, cells.width - 1):
        return False
    typed = cells.typed(place)
    is_id = 0 in cells.words or cells.is_whole(0)
    return not any(typed) or (place == 0 and is_id and len(set(typed)) == len(typed))


def _fill_absent_peaks(matrix: np.ndarray, source: str) -> list[Finding]:
    """In place. Programs that match peaks write NA where a spectrum lacks one."""
    gaps = np.isnan(matrix)
    gaps[gaps.all(axis=1)] = False
    if not (rows := np.flatnonzero(gaps.any(axis=1)).tolist()):
        return []
    matrix[gaps] = 0
    message = (
        f"In {source}, NA or a blank was read as no peak, an intensity of 0: "
        f"{counted(gaps.sum(), 'cell')} in {len(rows):,} of {len(matrix):,} spectra."
    )
    return [Finding("reading.absent_peaks", [], message, rows)]


def count_spectra(path: Path, studied: Layout = ()) -> int:
    """For a matrix that comes without labels to count by."""
    return len(read_cells(path, list(filter(None, studied))).numbers)


def spectrum_names(path: Path, listing: Table, studied: Layout = ()) -> dict[str, list[str]]:
    """The matrix's columns that are no bins, as they were typed."""
    cells = read_cells(path, list(filter(None, studied)), len(listing))
    return {
        cells.name(place) if place or any(cells.header[:1]) else "name": cells.typed(place)
        for place in _columns(cells, listing, list(listing.values), studied, None)[1]
    }
