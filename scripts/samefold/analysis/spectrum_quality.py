"""The quality of every spectrum, as tidy tables."""

import pandas as pd

from samefold.data.binned import ACQUISITION
from samefold.data.table import Table

COLUMNS = ["spectrum", "stage", "snr", "similarity", "flag", "used", "note", *ACQUISITION]


def quality_table(tables: dict[str, Table]) -> pd.DataFrame:
    """`tables` are the study's own, under "", and each external protocol's."""
    parts = {
        protocol: table.spectra.records[COLUMNS].round({"snr": 2, "similarity": 4})
        for protocol, table in tables.items()
        if table.spectra is not None and table.spectra.records is not None
    }
    return pd.concat(parts, names=["protocol", "row"]).reset_index()


def examples_table(tables: dict[str, Table]) -> pd.DataFrame:
    """The bins of a typical spectrum of each table, and of its worst ones."""
    return pd.concat(
        pd.DataFrame(
            {"protocol": protocol, "row": row, "bin": range(len(bins))}
            | {"mz": table.spectra.mz, "intensity": bins}
        )
        for protocol, table in tables.items()
        if table.spectra is not None
        for row, bins in (table.spectra.examples or {}).items()
    )
