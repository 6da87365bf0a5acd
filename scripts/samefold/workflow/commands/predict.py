"""`samefold predict`: a study's final model, applied to new rows or new spectra."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.analysis.finished import Results
from samefold.core.csv_files import write_csv
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.findings import Finding, units_of
from samefold.core.folder import Folder
from samefold.core.phrases import counted
from samefold.core.storage import checksum
from samefold.data.spectra.spectrum_file import load_spectrum
from samefold.data.table import Table
from samefold.folds.audit.drift import other_stage
from samefold.folds.preprocessing.spectrum_scaler import SpectrumScaler
from samefold.report.spreadsheet import write_workbook
from samefold.targets.isolates import one_per_isolate
from samefold.training.fitting.fitted import load_model
from samefold.workflow.commands.carried import for_spreadsheet, id_of, with_input
from samefold.workflow.commands.final_models import FinalModels
from samefold.workflow.commands.flags import flag_columns
from samefold.workflow.commands.new_row_warnings import check_units
from samefold.workflow.commands.new_rows import new_rows
from samefold.workflow.commands.new_spectra import new_spectra
from samefold.workflow.ownership import named_output

log = logging.getLogger(__name__)

SPREADSHEET_COLUMNS = 16_384


def predict(
    folder: Path,
    data: Path,
    target: str | None,
    model: str | None,
    output: Path,
    sheet: str | None = None,
) -> pd.DataFrame:
    results = Results(folder)
    target = target or (results.targets[0] if len(results.targets) == 1 else "")
    if target not in results.targets:
        raise SamefoldError(
            f"--target: {folder} has no target {target!r}. {suggestion(target, results.targets)}"
        )
    model = model or _default_model(results, target)
    if model not in results.models:
        raise SamefoldError(
            f"--model: {folder} has no model {model!r}. {suggestion(model, results.models)}"
        )
    _refuse_to_overwrite(output, data, results)

    # First, so that a fault in the file shows before a long fit.
    table, names, typed = (
        new_spectra(results, data)
        if results.config["spectra"]
        else new_rows(results, target, data, sheet)
    )
    replicates = (results.config["spectra"] or {}).get("replicates")
    names = id_of(typed, results.config["selection"].get("id") or replicates) | names
    for finding in (*table.findings, *_of_stages(results, table)):
        log.info("%s", finding.message)
    fitted = load_model(FinalModels(results, target).saved(model))
    inputs = table.inputs(np.arange(len(table)))
    if table.spectra is not None and isinstance(scaler := fitted.whole, SpectrumScaler):
        table.spectra.require_masses(scaler.mz, scaler.centre, data.name)
    units = check_units(fitted, table, units_of(f["details"] for f in results.findings))
    predictions = pd.DataFrame(
        {"row": range(len(table)), **names}
        | fitted.kind.decision_columns(fitted.outputs(inputs), fitted.rule)
        | flag_columns(fitted, inputs, units, table.source)
    )
    own_columns = set(predictions) - {"id"}
    predictions = with_input(predictions, typed)
    if table.spectra is not None:
        first, averaged = one_per_isolate(table, table.spectra.usable, {})
        predictions = predictions[first]
        for finding in averaged:
            log.info("%s", finding.message)
    with named_output(results.files):
        _write(predictions, output, set(predictions) - own_columns)
    for sentence in fitted.kind.applying(fitted.rule):
        log.info("%s", sentence)
    log.info(
        "%s predicted %s for %s, into %s. Rows flagged as unlike the training rows: %d; with a gap "
        "filled in: %d; with a value clipped: %d.%s",
        *(model, target, counted(len(predictions), "row"), output),
        *predictions[["flagged", "filled", "clipped"]].astype(bool).sum(),
        " The model was trained on simulated data." if results.provenance["simulated"] else "",
    )
    return predictions


def _of_stages(results: Results, table: Table) -> list[Finding]:
    if table.spectra is None or not results.has("spectrum_quality"):
        return []
    trained = results.table("spectrum_quality").query("protocol.isna()")
    return list(other_stage(trained, table.spectra.records, "The new spectra"))


def _write(predictions: pd.DataFrame, output: Path, typed: set[str]) -> None:
    if output.suffix.lower() != ".xlsx":
        write_csv(output, predictions)
    elif predictions.shape[1] > SPREADSHEET_COLUMNS:
        raise SamefoldError(
            f"--output: with the input's own, there are {predictions.shape[1]:,} columns, which is "
            "more than a spreadsheet holds. Name a .csv file."
        )
    else:
        columns = {n: for_spreadsheet(own) if n in typed else own for n, own in predictions.items()}
        write_workbook(output, {"predictions": pd.DataFrame(columns)})


def _default_model(results: Results, target: str) -> str:
    if "ensemble" in results.models:
        return "ensemble"
    gaps = results.table("gaps", target)
    scores = gaps[gaps["protocol"] == results.headline].set_index("model")["validation"]
    metric = results.metric_of(target)
    model = (metric.sign * scores).idxmax()
    log.info("%s has the best validation %s under %s.", model, metric.label, results.headline)
    return model


def _refuse_to_overwrite(output: Path, data: Path, results: Results) -> None:
    """The study's files are known by their content too, since it may have run in another folder."""
    if not output.is_file():
        return
    record, own, ran_in = results.provenance, output.resolve(), results.folder.resolve().parents[1]
    root = (results.config["spectra"] or {}).get("column") and results.config["spectra"]["root"]
    folders = [data] * data.is_dir() + ([ran_in / Path(root).expanduser()] if root else [])
    reasons = {
        "the new data": output.samefile(data),
        "a file of the study": checksum(output) in record["checksums"].values()
        or any((ran_in / name).resolve() == own for name in record["checksums"])
        or Folder(results.folder.resolve()).writes(own)
        or output.suffix.lower() in (".yaml", ".yml", ".json"),
        "a spectrum": any(own.is_relative_to(folder.resolve()) for folder in folders)
        and _is_spectrum(output),
    }
    for reason in (reason for reason, holds in reasons.items() if holds):
        raise SamefoldError(f"--output: {output} is {reason}, and is left as it is. Name another.")


def _is_spectrum(path: Path) -> bool:
    try:
        return len(load_spectrum(path).mz) > 0
    except SamefoldError:
        return False
