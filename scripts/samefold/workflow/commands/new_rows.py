"""The table that `samefold predict` is given, read as the study read its own."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from samefold.analysis.results import Results
from samefold.analysis.upgrade_for_predict import StoredSources
from samefold.core.errors import SamefoldError, quoted
from samefold.core.names import find_columns
from samefold.core.settings import Reading
from samefold.data.files import LayoutError
from samefold.data.table import Table
from samefold.data.tables.keep import with_rows_outside
from samefold.data.tables.known import load_known
from samefold.data.tables.table_file import load_table, typed_columns
from samefold.workflow.commands.carried import NewData, Typed


def new_rows(
    results: Results, target: str, sources: StoredSources, path: Path, sheet: str | None
) -> NewData:
    kinds: dict[str, Any] = results.study.targets[target].feature_columns
    held_out = results.held_out(target, results.study.headline)
    needed = [name for name in kinds if name not in held_out]
    reading = replace(sources.reading.for_other_files(), sheet=sheet)
    try:
        if sources.forms is not None:
            table, typed = load_known(path, reading, sources.forms, needed)
        else:
            reading = replace(reading, types=kinds)
            table, typed = _without_forms(path, reading, sources.gaps_among_text, needed)
    except LayoutError as error:
        flag = " Name it with --sheet." if "sheet" in dict(error.options) else ""
        raise SamefoldError(error.fault + flag) from None
    return with_rows_outside(table, results.study.selection.keep), {}, typed


def _without_forms(
    path: Path, reading: Reading, gaps: dict[str, list], needed: list[str]
) -> tuple[Table, Typed]:
    """Earlier releases recorded only kinds and gaps, and took -999 for a measurement."""
    if not isinstance(reading.missing, list):
        reading = replace(reading, missing=gaps | (reading.missing or {}))
    table = load_table(path, reading, strict=False, gap_codes=False)
    for fault in table.questions(find_columns(needed, list(table.values), table.source).values()):
        column = fault.columns[0]
        cells = quoted(
            dict.fromkeys(typed_columns(path, reading)[column][r] for r in fault.rows), 3
        )
        raise SamefoldError(
            f"In {column!r}, {cells} on {table.locate(fault.rows)} is not a clear "
            f"{table.kind(column)}. Write a number as in 1250.5 and a date as in 2024-01-31, or "
            "leave the cell blank."
        )
    findings = [finding for finding in table.findings if finding.kind != "unreadable"]
    return replace(table, findings=findings), typed_columns(path, reading)
