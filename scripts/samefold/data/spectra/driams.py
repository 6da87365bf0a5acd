"""What the label files of DRIAMS do and do not say of patients."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from samefold.core.findings import Finding
from samefold.data.table import Table

LABEL_FILE = re.compile(r"\d{4}_(?:clean|strat)\.csv")
PATIENT = "patient_no"


def is_driams(table: Table) -> bool:
    files = {table.source} if table.origins is None else set(table.origins)
    named = all(LABEL_FILE.fullmatch(PurePath(file).name) for file in files)
    return named and {"code", "species"} <= set(table.values)


def patient_findings(table: Table) -> Iterator[Finding]:
    """No group can keep together the spectra of a patient who is unknown."""
    if not is_driams(table):
        return
    rows = table.text[table.taking_part]
    if unknown := (rows[PATIENT] == "").sum() if PATIENT in rows else len(rows):
        message = (
            f"The label files name no patient for {unknown:,} of {len(rows):,} spectra, so one "
            "patient's spectra can lie on both sides of a split. DRIAMS names patients only at "
            "site A, in <year>_strat.csv."
        )
        yield Finding("reading.patients", [], message)
    if unknown < len(rows) and len(set(() if table.origins is None else table.origins)) > 1:
        message = (
            "DRIAMS gives a patient a new number in each year, so one with spectra from two years "
            "counts as two, and can lie on both sides of a split."
        )
        yield Finding("reading.patients", [], message)
