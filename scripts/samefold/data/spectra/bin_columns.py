"""Which columns of a matrix are bins. A target among them would give itself away."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, quoted
from samefold.core.names import folded
from samefold.data.spectra.matrix_file import ID_HEADER, LEAST_RISING, NUMBER, Cells, masses_of
from samefold.data.spectra.prepare import within
from samefold.data.table import Table

Layout = Sequence[str | None]
"""For each column of a study's matrix: a bin's name, "" if it has none, or None if it is no bin."""
LEAST_ROWS = 8
"""With fewer, a bin could repeat a column of the labels by chance."""
MOST_CODED = 0.1
"""If a greater share of the columns holds small whole numbers, those are counts and no codes."""
MOST_CORRECTED = 0.15
"""Of the labels that are not the commonest, this share may have changed since a copy was made."""


def layout_of(details: Iterable[Mapping[str, Any]], mz: Iterable[float]) -> Layout:
    """Of a study's matrix, from its findings' `details` and its bins' masses, NaN if unknown."""
    stored = (each["matrix"] for each in details if "matrix" in each and "protocol" not in each)
    return next(stored, None) or ["" if np.isnan(mass) else f"{mass:.10g}" for mass in mz]


def layout_of_table(table: Table) -> Layout:
    assert table.spectra is not None
    mz, width = table.spectra.mz, table.spectra.matrix.shape[1]
    return layout_of((f.details for f in table.findings), [np.nan] * width if mz is None else mz)


def label_columns(cells: Cells, labels: Table, named: Sequence[str]) -> list[str]:
    """The labels' columns. If they hold the bins too: the text, and those that the config names."""
    shared = set(map(folded, labels.values)) & {folded(cells.name(n)) for n in range(cells.width)}
    if len(shared) <= max(1, cells.width / 2):
        return list(labels.values)
    in_config = set(map(folded, named))
    return [n for n in labels.values if folded(n) in in_config or labels.kind(n) != "number"]


def by_header(cells: Cells, labels: pd.DataFrame) -> list[int]:
    """The places of the columns that look like bins, and that `labels` do not name."""
    forms = [NUMBER.sub("#", name) for name in cells.header or ["#"] * cells.width]
    usual, count = Counter(forms).most_common(1)[0]
    alike = [place for place, form in enumerate(forms) if form == usual]
    numbered = "#" in usual and 2 * count > cells.width
    is_axis = cells.masses(alike) is not None
    taken = set(map(folded, labels))

    def is_bin(place: int) -> bool:
        if numbered and forms[place] == usual and cells.header:
            return True  # a stray word here is a fault, and a namesake among the labels is chance
        if place in cells.words and not (place and _has_numbers(cells, place)):
            return False
        if not cells.header:
            return place < cells.width - 1 or not np.isnan(cells.numbers[:, place]).all()
        unlike = numbered and (is_axis or "#" not in forms[place])
        return bool(forms[place]) and not unlike and folded(cells.header[place]) not in taken

    bins = list(filter(is_bin, range(cells.width)))
    return bins[1:] if bins[:1] == [0] and not is_axis and _numbers_rows(cells, labels) else bins


def _has_numbers(cells: Cells, place: int) -> bool:
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells.typed(place)) > len(cells.numbers)


def _numbers_rows(cells: Cells, labels: pd.DataFrame) -> bool:
    """Whether the first column's numbers are ids."""
    if not cells.is_whole(0):
        return False
    first = cells.numbers[:, 0]
    steps, ids = np.diff(first), set(first)
    counts_up = len(steps) > 1 and (steps == 1).all()
    rises = len(steps) >= LEAST_RISING and (steps > 0).all()
    listed = len(ids) == len(first) >= LEAST_ROWS and any(
        len(ids & set(column.astype(np.float32))) >= 0.9 * len(ids)
        for _, column in labels.select_dtypes("number").items()
    )
    return bool(counts_up or rises or listed or ID_HEADER.fullmatch(cells.name(0)))


def repeating(
    cells: Cells, matrix: np.ndarray, bins: list[int], labels: pd.DataFrame
) -> dict[int, str]:
    """Those of `bins` that hold a column of `labels`, as it is or in codes, each with its name.

    `matrix` has the labels' rows. A column that is headed by a mass must have that name too.
    """
    if len(matrix) < LEAST_ROWS:
        return {}
    has_masses = cells.masses(bins) is not None
    low, high = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
    small = (low < high) & (np.abs([low, high]).max(axis=0) <= len(matrix))
    coded = [n for n in bins if small[n] and not np.nan_to_num(matrix[:, n] % 1).any()]
    if len(coded) > max(2, MOST_CODED * len(bins)):
        coded = [n for n in coded if n in (bins[0], bins[-1])]  # where a target would be added
    found: dict[int, str] = {}
    for name, column in labels.items():
        rows = np.flatnonzero(column.notna() & ~np.isnan(matrix).all(axis=1))
        codes, distinct = pd.factorize(column.iloc[rows])
        if len(rows) < LEAST_ROWS or len(distinct) < 2:
            continue
        same, slips = [], MOST_CORRECTED * (len(rows) - np.bincount(codes).max())
        if column.dtype.kind in "if":
            values = column.to_numpy(np.float32)[rows]
            near = np.array(bins)[(values[:3] == matrix[rows[:3]][:, bins].T).any(axis=1)]
            same = [
                n for n in near.tolist() if np.count_nonzero(matrix[rows, n] != values) <= slips
            ]
        if 2 * len(distinct) <= len(rows):
            same += [n for n in coded if _misses(matrix[rows, n], codes) <= slips]
        found |= {n: str(name) for n in same if not has_masses or cells.name(n) == name}
    return found


def _misses(column: np.ndarray, codes: np.ndarray) -> int:
    """The rows whose label the column's value does not tell. Many values could tell any."""
    levels, distinct = pd.factorize(column, use_na_sentinel=False)
    counts = np.zeros((len(distinct), codes.max() + 1), dtype=int)
    np.add.at(counts, (levels, codes), 1)
    is_few = len(distinct) <= max(counts.shape[1], np.sqrt(len(codes) - counts.sum(axis=0).max()))
    return len(codes) - counts.max(axis=1).sum() if is_few else len(codes)


def as_studied(
    cells: Cells, layout: Layout, crop: Sequence[float] | None
) -> tuple[list[int], bool]:
    """The places of a study's bins in another matrix, and whether its header told them.

    No cell's value has a say in it, so no spectrum changes how another is read.
    """
    names = [name for name in layout if name is not None]
    places = {folded(name): place for place, name in enumerate(cells.header)}
    lacking = [name for name in names if not name or folded(name) not in places]
    like_bins = numeric = [n for n in range(cells.width) if n not in cells.words]
    if cells.header:
        like_bins = by_header(replace(cells, numbers=cells.numbers[:0]), pd.DataFrame())
    if (wanted := masses_of(names)) is not None:
        if (mz := cells.masses(like_bins)) is not None:
            inside = within(mz, crop)
            like_bins, mz = np.array(like_bins)[inside].tolist(), mz[inside]
            # Whether the masses are the same is for `BinnedSpectra.require_masses` to say.
            ranks = wanted.argsort().argsort() if len(mz) == len(wanted) else slice(None)
            return np.array(like_bins)[mz.argsort()][ranks].tolist(), True
    elif not lacking and len(set(map(folded, names))) == len(names):
        return [places[folded(name)] for name in names], True
    elif lacking and 2 * len(lacking) < len(names):
        raise SamefoldError(
            f"{cells.source} has no column {quoted(lacking, 3)}, which the training spectra have."
        )
    ways = [like_bins]
    if len(layout) == cells.width:
        ways.append([place for place, name in enumerate(layout) if name is not None])
    ways.append(numeric)
    if like_bins[:1] == [0] and cells.is_whole(0):
        ways.append(like_bins[1:])
    return next((way for way in ways if len(way) == len(names)), like_bins), False
