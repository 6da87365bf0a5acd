"""Writing a table where the user's `--output` says."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from samefold.analysis.results import Results
from samefold.core.csv_files import write_csv
from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.storage import checksum
from samefold.data.spectra.spectrum_file import load_spectrum
from samefold.report.spreadsheet import write_workbook
from samefold.workflow.using.new_rows import for_spreadsheet

SPREADSHEET_COLUMNS = 16_384


def write_table(output: Path, table: pd.DataFrame, typed: Collection[str], sheet: str) -> None:
    """The columns in `typed` hold the user's cells as text."""
    if output.suffix.lower() != ".xlsx":
        write_csv(output, table)
    elif table.shape[1] > SPREADSHEET_COLUMNS:
        raise SamefoldError(
            f"--output: with the input's own, there are {table.shape[1]:,} columns, which is "
            "more than a spreadsheet holds. Name a .csv file."
        )
    else:
        columns = {n: for_spreadsheet(c) if n in typed else c for n, c in table.items()}
        write_workbook(output, {sheet: pd.DataFrame(columns)})


def refuse_to_overwrite(output: Path, read: dict[str, Path], results: Results | None) -> None:
    """`read` has the command's own inputs, by what they are. The study's files are known by their
    content too, since it may have run in another folder."""
    if output.is_dir():
        raise SamefoldError(f"--output: {output} is a folder. Name a .csv or .xlsx file.")
    if not output.is_file():
        return
    full, folders = output.resolve(), [path for path in read.values() if path.is_dir()]
    reasons = {what: path.exists() and output.samefile(path) for what, path in read.items()}
    if results:
        study, ran_in = results.study, results.folder.resolve().parents[1]
        if study.spectra and study.spectra.column:
            folders.append(ran_in / Path(study.spectra.root).expanduser())
        reasons["a file of the study"] = (
            checksum(output) in study.checksums.values()
            or any((ran_in / name).resolve() == full for name in study.checksums)
            or Folder(results.folder.resolve()).writes(full)
            or output.suffix.lower() in (".yaml", ".yml", ".json")
        )
    reasons["a spectrum"] = any(full.is_relative_to(f.resolve()) for f in folders) and _is_spectrum(
        output
    )
    for reason in (reason for reason, holds in reasons.items() if holds):
        raise SamefoldError(f"--output: {output} is {reason}, and is left as it is. Name another.")


def _is_spectrum(path: Path) -> bool:
    try:
        return len(load_spectrum(path).mz) > 0
    except SamefoldError:
        return False
