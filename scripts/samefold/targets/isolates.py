"""One row for each isolate, where `spectra.replicates` has averaged its spectra."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding
from samefold.core.phrases import counted, span
from samefold.data.table import Table


def one_per_isolate(
    table: Table, used: np.ndarray, shared: Mapping[str, np.ndarray]
) -> tuple[np.ndarray, list[Finding]]:
    """Of the `used` rows, each isolate's first. Its rows must agree in the `shared` columns."""
    spectra = table.input_kind
    if spectra.isolates is None:
        return used, []
    for column, values in shared.items():
        require_agreement(table, used, column, values)
    first = used & ~pd.Series(np.where(used, spectra.isolates, -1)).duplicated().to_numpy()
    sizes = np.bincount(spectra.isolates[spectra.usable])[spectra.isolates[first]]
    message = (
        f"The spectra of {table.source} that share a value of {spectra.isolate_column!r} were "
        f"averaged, which made {counted(first.sum(), 'isolate')} of {sizes.sum():,} spectra "
        f"({span(sizes.tolist() or [0])} each)."
    )
    rows = np.flatnonzero(used & ~first).tolist()
    columns = [str(spectra.isolate_column)]
    return first, [Finding("selection.replicates_averaged", columns, message, rows)]


def require_agreement(table: Table, used: np.ndarray, column: str, values: np.ndarray) -> None:
    """An isolate becomes one row, which can have only one label, one group and one fold."""
    spectra = table.input_kind
    if spectra.isolates is None:
        return
    counts = pd.Series(values[used]).groupby(spectra.isolates[used]).nunique()
    if len(torn := counts.index[counts > 1]):
        rows = np.flatnonzero(used & (spectra.isolates == torn[0]))
        name = table.text[spectra.isolate_column].iloc[rows[0]]
        more = (
            f" So do those of {counted(len(torn) - 1, 'other isolate')}." if len(torn) > 1 else ""
        )
        raise SamefoldError(
            f"spectra.replicates: the spectra of {name!r} differ in {column!r}: they have "
            f"{quoted(dict.fromkeys(table.text[column].iloc[rows]))} on {table.locate(rows)}."
            f"{more} Correct those cells, or name a column whose values each mean one isolate. To "
            "keep different isolates together, use data.group."
        )
