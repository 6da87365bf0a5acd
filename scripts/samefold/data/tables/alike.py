"""Giving a file's columns the kinds and the scales that they have in another file."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from samefold.core.config_lines import config_line
from samefold.core.findings import Finding, with_accepted
from samefold.core.names import column_key
from samefold.core.settings import Reading
from samefold.data.form import MARGIN, Form, shifted
from samefold.data.table import Table
from samefold.data.tables.table_file import load_table

SAME_SCALE, OTHER_SCALE = 5, 20
"""Plain numbers up to the first multiple of a percent column's fractions are fractions too, and
from the second they are percentages."""


def load_external(path: Path, reading: Reading, study: Table) -> Table:
    """Another site's file. Its own cells settle its decimal marks and the order of its dates."""
    table = load_table(path, reading, strict=False)
    headers = {column_key(name): name for name in table.values} | {n: n for n in table.values}
    forms = {
        header: study.forms[name]
        for name in filled_kinds(study)
        if name in study.forms and (header := headers.get(name) or headers.get(column_key(name)))
    }
    if kinds := {name: form.kind for name, form in forms.items() if form.kind != table.kind(name)}:
        table = load_table(path, replace(reading, types=reading.types | kinds), strict=False)
    table = on_scales(table, {name: (study.source, form) for name, form in forms.items()}, reading)
    # The config's limits must mean here what they mean in the study.
    scales = {
        name: structs.replace(table.forms[name], unit=form.unit, sizes=form.sizes)
        for name, form in forms.items()
    }
    return replace(table, forms=table.forms | scales)


def filled_kinds(table: Table) -> dict[str, str]:
    """An empty column is of no kind."""
    return {name: table.kind(name) for name, cells in table.values.count().items() if cells}


def on_scales(table: Table, models: Mapping[str, tuple[str, Form]], reading: Reading) -> Table:
    """`models` has a file for each column, and the column's form there."""
    values, forms, findings = {}, dict(table.forms), []
    for name, (source, model) in models.items():
        form = table.forms.get(name, model)
        units = {form.unit, model.unit}
        left_off = "" in units and "%" not in units
        if len(units) == 1 or left_off or not (form.sizes and model.sizes):
            continue
        about = (
            f"{name!r} is in {model.unit or 'plain numbers'} in {source} and in "
            f"{form.unit or 'plain numbers'} in {table.source}."
        )
        largest = {form.unit: form.sizes[1], model.unit: model.sizes[1]}
        plain, fraction = largest.get("", 0), largest.get("%", 0)
        if "" in units and plain >= OTHER_SCALE * fraction > 0:
            places = 2 if form.unit else -2
            values[name] = [shifted(value, places) for value in table.values[name]]
            low, high = (shifted(size, places) for size in form.sizes)
            forms[name] = structs.replace(form, unit=model.unit, sizes=(low, high))
            message = f"{about} The plain numbers were taken for percentages too."
            findings.append(Finding("reading.percent", [name], message))
        elif "" not in units or plain > min(SAME_SCALE * fraction or 1, max(MARGIN, fraction)):
            taken = "80% is 0.8, beside the plain ones" if "" in units else "nothing is converted"
            message = f"{about} Convert the files to one unit. As they are, {taken}."
            remedy = config_line("data.ignore", [name])
            findings.append(Finding("unreadable.units", [name], message, remedy=remedy))
    findings = [*table.findings, *with_accepted(findings, {"unreadable": reading.accepted})]
    return replace(table, values=table.values.assign(**values), forms=forms, findings=findings)
