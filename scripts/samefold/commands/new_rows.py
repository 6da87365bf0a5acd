"""The table that `samefold predict` is given, read as the study read its own."""

from dataclasses import replace
from pathlib import Path

from samefold.commands.carried import NewData
from samefold.core.names import find_columns
from samefold.reading.tables.table_file import load_table, typed_columns
from samefold.results.finished import Results
from samefold.settings import (
    Reading,
)


def new_rows(results: Results, target: str, path: Path, sheet: str | None) -> NewData:
    """Read with the study's own words for gaps, and with each feature as the kind it was there."""
    kinds = results.provenance["targets"][target]["feature_columns"]
    reading = replace(
        Reading(**results.config["reading"]).for_other_files(), sheet=sheet, types=kinds
    )
    if not isinstance(reading.missing, list):
        reading = replace(
            reading, missing=results.provenance["gaps_among_text"] | (reading.missing or {})
        )
    table = load_table(path, reading, strict=False)
    needed = [name for name in kinds if name not in results.held_out(target, results.headline)]
    table.require_readable(list(find_columns(needed, list(table.values), table.source).values()))
    table = replace(table, findings=[f for f in table.findings if f.kind != "unreadable"])
    return table, {}, typed_columns(path, reading)
