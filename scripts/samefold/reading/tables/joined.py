"""Several files as one table: their rows one after another, their columns matched by name."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.core.findings import BY_COLUMN, Finding
from samefold.core.names import folded
from samefold.data.table import Table
from samefold.reading.tables.columns import LEAST_NUMBERS
from samefold.reading.tables.table_file import load_table
from samefold.settings import FILE_COLUMN, OTHER_COLUMNS, Reading


def load_joined(files: Mapping[str, Path], reading: Reading) -> Table:
    """`files` are by the names that the column `FILE_COLUMN` gives them.

    Each is read on its own, since exports of different years differ in separators and decimals.
    """
    headers: dict[str, str] = {}

    def load(name: str, types: Mapping[str, str]) -> Table:
        own = replace(reading, types={**reading.types, **types})  # type: ignore[dict-item]
        return _respelled(load_table(files[name], own, strict=False), name, headers)

    tables = [load(name, {}) for name in files]
    kinds = _kinds(tables)
    for number, table in enumerate(tables):
        if differing := {c: kinds[c] for c, kind in _own_kinds(table).items() if kind != kinds[c]}:
            tables[number] = load(table.source, differing)

    sizes = list(map(len, tables))
    origins, columns = np.repeat(list(files), sizes), list(headers.values())
    # An empty column is of no kind, and would turn another file's dates or numbers into objects.
    values = pd.concat([t.values.dropna(axis=1, how="all") for t in tables], ignore_index=True)
    values = values.reindex(columns=columns)
    text = pd.concat([table.text for table in tables], ignore_index=True).fillna("")
    findings = [*_unshared(tables, columns), *_mixed_units(tables)]
    for table, start in zip(tables, np.cumsum([0, *sizes]).tolist(), strict=False):
        findings += [_moved(finding, table.source, start) for finding in table.findings]
    if FILE_COLUMN not in headers:
        named = pd.DataFrame({FILE_COLUMN: origins}, dtype=object)
        values, text = (pd.concat([own, named], axis=1) for own in (values, text))
    joined = Table(
        source=listed(files, 3),
        values=values,
        text=text,
        lines=np.concatenate([table.lines for table in tables]),
        findings=findings,
        gaps_among_text={c: gaps for t in tables for c, gaps in t.gaps_among_text.items()},
        origins=origins,
    )
    for key in ("types", *BY_COLUMN):
        named = getattr(reading, key)
        for name in named if isinstance(named, Mapping) else ():
            if name != OTHER_COLUMNS:
                joined.column(name, f"data.{key}")
    return joined


def _respelled(table: Table, source: str, headers: dict[str, str]) -> Table:
    """With each column spelled as in the first file that had it. `headers` gains the new ones."""
    keys = {name: folded(name).replace(" ", "") for name in table.values}
    counts, known = Counter(keys.values()), set(headers.values())
    # Two columns of one file that differ only in case are two columns.
    names = {
        name: name
        if name in known
        else headers.setdefault(key if counts[key] == 1 else f" {name}", name)
        for name, key in keys.items()
    }
    return replace(
        table,
        source=source,
        values=table.values.rename(columns=names),
        text=table.text.rename(columns=names),
        findings=[replace(f, columns=[names.get(c, c) for c in f.columns]) for f in table.findings],
        gaps_among_text={names[c]: gaps for c, gaps in table.gaps_among_text.items()},
    )


def _own_kinds(table: Table) -> dict[str, str]:
    return {name: table.kind(name) for name, cells in table.values.count().items() if cells}


def _kinds(tables: list[Table]) -> dict[str, str]:
    """What each column would be in one file: numbers or dates if most cells are, else text."""
    cells: dict[str, Counter[str]] = {}
    for table in tables:
        counts = table.values.count().to_dict()
        for name, kind in _own_kinds(table).items():
            cells.setdefault(name, Counter())[kind] += counts[name]
    return {
        name: next((kind for kind, n in own.items() if n >= LEAST_NUMBERS * own.total()), "text")
        for name, own in cells.items()
    }


def _unshared(tables: list[Table], columns: list[str]) -> list[Finding]:
    findings = []
    for table in tables:
        others = [other.values.columns for other in tables if other is not table]
        if others and not any(table.values.columns.isin(other).any() for other in others):
            raise SamefoldError(
                f"data.path: {table.source} shares no column with the other files; it has "
                f"{quoted(table.values)}. List only files of one kind."
            )
        if absent := [name for name in columns if name not in table.values]:
            message = f"{table.source} has no column {quoted(absent)}, so its rows have gaps there."
            findings.append(Finding("missing.column", absent, message))
    return findings


def _mixed_units(tables: list[Table]) -> list[Finding]:
    units: dict[str, dict[str, str]] = {}
    for table in tables:
        for name, unit in table.units.items():
            units.setdefault(name, {}).setdefault(unit, table.source)
    # The reader makes 0.8 of 80%, which does not go with a plain 80.
    for name, table in product([name for name, own in units.items() if "%" in own], tables):
        plain = name not in table.units and _own_kinds(table).get(name) == "number"
        if plain and table.values[name].max() > 1:
            units[name].setdefault("plain numbers", table.source)
    return [
        Finding(
            "unreadable.units",
            [name],
            f"{name!r} is {' and '.join(f'in {unit} in {file}' for unit, file in own.items())}. "
            "Convert the files to one unit, or add the column to data.ignore.",
        )
        for name, own in units.items()
        if len(own) > 1
    ]


def _moved(finding: Finding, source: str, start: int) -> Finding:
    """A config line that repeats the guess for one file would be wrong for the others."""
    return replace(
        finding,
        rows=[start + row for row in finding.rows],
        message=finding.message if source in finding.message else f"{source}: {finding.message}",
        remedy=None if finding.kind == "reading" else finding.remedy,
    )
