"""Several files as one table: their rows one after another, their columns matched by name."""

from collections import ChainMap, Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from msgspec import structs

from samefold.core.config_lines import BY_COLUMN, combined, config_line, setting_of
from samefold.core.errors import SamefoldError, listed, quoted
from samefold.core.findings import Finding
from samefold.core.names import column_key
from samefold.core.settings import FILE_COLUMN, OTHER_COLUMNS, Reading
from samefold.data.form import Form
from samefold.data.table import Table
from samefold.data.tables.alike import filled_kinds, on_scales
from samefold.data.tables.inference.kinds import LEAST_NUMBERS
from samefold.data.tables.table_file import load_table


def load_joined(files: Mapping[str, Path], reading: Reading) -> Table:
    """`files` are by the names that the column `FILE_COLUMN` gives them.

    Each is read on its own, since exports of different years differ in separators and decimals.
    """
    headers: dict[str, str] = {}

    def load(name: str, types: Mapping[str, str]) -> Table:
        typed = replace(reading, types={**reading.types, **types})  # type: ignore[dict-item]
        return _respelled(load_table(files[name], typed, strict=False), name, headers)

    tables = [load(name, {}) for name in files]
    kinds = _kinds(tables)
    differing = [
        {name: kinds[name] for name, kind in filled_kinds(table).items() if kind != kinds[name]}
        for table in tables
    ]
    findings = [_retyped(tables, name, kinds[name]) for name in ChainMap(*differing)]
    tables = [load(t.source, new) if new else t for t, new in zip(tables, differing, strict=True)]
    # The first file that spells out a column's unit gives it its scale.
    models: dict[str, tuple[str, Form]] = {}
    for table in tables:
        models = {n: (table.source, f) for n, f in table.forms.items() if f.unit} | models
    tables = [on_scales(table, models, reading) for table in tables]

    sizes = list(map(len, tables))
    origins, columns = np.repeat(list(files), sizes), list(headers.values())
    # An empty column is of no kind, and would turn another file's dates or numbers into objects.
    values = pd.concat([t.values.dropna(axis=1, how="all") for t in tables], ignore_index=True)
    values = values.reindex(columns=columns)
    text = pd.concat([table.text for table in tables], ignore_index=True).fillna("")
    findings += _unshared(tables, columns)
    forms = {
        name: _one_form([t.forms[name] for t in tables if name in t.forms], kinds.get(name))
        for name in columns
    }
    for table, start in zip(tables, np.cumsum([0, *sizes]).tolist(), strict=False):
        findings += [_moved(finding, table.source, start, forms) for finding in table.findings]
    if FILE_COLUMN not in headers:
        named = pd.DataFrame({FILE_COLUMN: origins}, dtype=object)
        values, text = (pd.concat([frame, named], axis=1) for frame in (values, text))
        forms[FILE_COLUMN] = Form(kind="text")
    joined = Table(
        source=listed(files, 3),
        values=values,
        text=text,
        lines=np.concatenate([table.lines for table in tables]),
        findings=findings,
        forms=forms,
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
    keys = {name: column_key(name) for name in table.values}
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
        forms={names[name]: form for name, form in table.forms.items()},
    )


def _kinds(tables: list[Table]) -> dict[str, str]:
    """What each column would be in one file: numbers or dates if most cells are, else text."""
    cells: dict[str, Counter[str]] = {}
    for table in tables:
        counts = table.values.count().to_dict()
        for name, kind in filled_kinds(table).items():
            cells.setdefault(name, Counter())[kind] += counts[name]
    return {
        name: next((kind for kind in held if held[kind] >= LEAST_NUMBERS * held.total()), "text")
        for name, held in cells.items()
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


def _retyped(tables: list[Table], name: str, kind: str) -> Finding:
    """On a column whose kind differs between files, with some cells of each kind."""
    examples = {
        table.kind(name): f"{quoted(filter(None, table.text[name].unique()), 3)} in {table.source}"
        for table in tables[::-1]
        if name in table.values and table.values[name].count()
    }
    message = (
        f"{name!r} has {' but '.join(reversed(examples.values()))}. It was read as "
        f"{kind if kind == 'text' else kind + 's'} in all files."
    )
    return Finding("reading.joined", [name], message)


def _one_form(forms: list[Form], kind: str | None) -> Form:
    """What the files agree on, and all that any of them has."""
    alike = [form for form in forms if form.kind == kind] or forms
    sizes = [size for form in alike for size in form.sizes or ()]
    orders = {form.day_first for form in alike} - {None}
    return structs.replace(
        max(alike, key=lambda form: bool(form.unit)),
        decimal="".join(sorted({mark for form in alike for mark in form.decimal}, reverse=True)),
        sizes=(min(sizes), max(sizes)) if sizes else None,
        day_first=orders.pop() if len(orders) == 1 else None,
        swapped=all(form.swapped for form in alike),
        **{
            key: sorted({item for form in forms for item in getattr(form, key)})
            for key in ("colons", "gaps", "categories", "codes")
        },
    )


def _moved(finding: Finding, source: str, start: int, forms: Mapping[str, Form]) -> Finding:
    """A config line that repeats the guess for one file would be wrong for the others."""

    def for_all_files(line: str) -> str:
        key, value = setting_of(line)
        if key == "data.missing":
            value = combined(value, dict.fromkeys(value, forms[finding.columns[0]].gaps))
        return config_line(key, value)

    lines = [] if finding.kind == "reading" else list(map(for_all_files, finding.offered))
    message = finding.message if source in finding.message else f"{source}: {finding.message}"
    rows = [start + row for row in finding.rows]
    return replace(finding, rows=rows, message=message).offering(lines)
