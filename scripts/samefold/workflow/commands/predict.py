"""`samefold predict`: a study's final model, applied to new rows or new spectra."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.analysis.results import Results
from samefold.analysis.upgrade_for_predict import upgraded_sources
from samefold.core.csv_files import write_csv
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.findings import Finding, units_of
from samefold.core.folder import Folder
from samefold.core.phrases import counted
from samefold.core.storage import checksum
from samefold.data.spectra.spectrum_file import load_spectrum
from samefold.data.table import Table
from samefold.folds.audit.drift import other_stage
from samefold.report.spreadsheet import write_workbook
from samefold.report.templating import macros, plain
from samefold.targets.isolates import one_per_isolate
from samefold.targets.thresholds import is_promised
from samefold.training.fitting.fitted import load_model
from samefold.workflow.ownership import named_output
from samefold.workflow.using.final_models import FinalModels, require_not_running
from samefold.workflow.using.flags import check_units, flag_columns
from samefold.workflow.using.new_rows import for_spreadsheet, id_of, new_rows, with_input
from samefold.workflow.using.new_spectra import new_spectra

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
    if not results.files.provenance.is_file():
        require_not_running(results.files)
    study, targets = results.study, list(results.study.targets)
    target = _chosen("target", target or (targets[0] if len(targets) == 1 else ""), targets, folder)
    model = _chosen("model", model or _default_model(results, target), list(study.models), folder)
    sources = upgraded_sources(results, target)
    _refuse_to_overwrite(output, data, results)

    # First, so that a fault in the file shows before a long fit.
    table, names, typed = (
        new_spectra(results, data)
        if study.spectra
        else new_rows(results, target, sources, data, sheet)
    )
    replicates = study.spectra.replicates if study.spectra else None
    names = id_of(typed, study.selection.id or replicates) | names
    for finding in (*table.findings, *_of_stages(results, table)):
        log.info("%s", finding.message)
    fitted = load_model(FinalModels(results, target, sources).saved(model))
    inputs = table.inputs(np.arange(len(table)))
    table.input_kind.require_like(fitted.whole, data.name)
    units = check_units(fitted, table, units_of(finding.details for finding in study.findings))
    predictions = pd.DataFrame(
        {"row": range(len(table)), **names}
        | fitted.kind.decision_columns(fitted.outputs(inputs), fitted.rule)
        | flag_columns(fitted, inputs, units, table.source)
    )
    computed = set(predictions) - {"id"}
    predictions = with_input(predictions, typed)
    first, averaged = one_per_isolate(table, table.input_kind.usable, {})
    predictions = predictions[first]
    for finding in averaged:
        log.info("%s", finding.message)
    with named_output(results.files):
        _write(predictions, output, set(predictions) - computed)
    applying = macros(f"kinds/{fitted.kind.key}.jinja").applying
    if said := plain(applying(fitted.kind, fitted.rule, is_promised)):
        log.info("%s", said)
    log.info(
        "%s predicted %s for %s, into %s. Rows flagged as unlike the training rows: %d; with a gap "
        "filled in: %d; with a value clipped: %d.%s",
        *(model, target, counted(len(predictions), "row"), output),
        *predictions[["flagged", "filled", "clipped"]].astype(bool).sum(),
        " The model was trained on simulated data." if study.simulated else "",
    )
    return predictions


def _chosen(option: str, name: str, known: list[str], folder: Path) -> str:
    if name not in known:
        raise SamefoldError(
            f"--{option}: {folder} has no {option} {name!r}. {suggestion(name, known)}"
        )
    return name


def _of_stages(results: Results, table: Table) -> list[Finding]:
    records = table.input_kind.records
    if records is None or "spectrum_quality" in results.study.tables_lacking:
        return []
    trained = results.table("spectrum_quality").query("protocol.isna()")
    return list(other_stage(trained, records, "The new spectra"))


def _write(predictions: pd.DataFrame, output: Path, typed: set[str]) -> None:
    if output.suffix.lower() != ".xlsx":
        write_csv(output, predictions)
    elif predictions.shape[1] > SPREADSHEET_COLUMNS:
        raise SamefoldError(
            f"--output: with the input's own, there are {predictions.shape[1]:,} columns, which is "
            "more than a spreadsheet holds. Name a .csv file."
        )
    else:
        columns = {n: for_spreadsheet(c) if n in typed else c for n, c in predictions.items()}
        write_workbook(output, {"predictions": pd.DataFrame(columns)})


def _default_model(results: Results, target: str) -> str:
    if "ensemble" in results.study.models:
        return "ensemble"
    gaps = results.table("gaps", target)
    scores = gaps[gaps["protocol"] == results.study.headline].set_index("model")["validation"]
    metric = results.metric_of(target)
    model = (metric.sign * scores).idxmax()
    log.info("%s has the best validation %s under %s.", model, metric.label, results.study.headline)
    return model


def _refuse_to_overwrite(output: Path, data: Path, results: Results) -> None:
    """The study's files are known by their content too, since it may have run in another folder."""
    if not output.is_file():
        return
    study, full, ran_in = results.study, output.resolve(), results.folder.resolve().parents[1]
    folders = [data] if data.is_dir() else []
    if study.spectra and study.spectra.column:
        folders.append(ran_in / Path(study.spectra.root).expanduser())
    reasons = {
        "the new data": output.samefile(data),
        "a file of the study": checksum(output) in study.checksums.values()
        or any((ran_in / name).resolve() == full for name in study.checksums)
        or Folder(results.folder.resolve()).writes(full)
        or output.suffix.lower() in (".yaml", ".yml", ".json"),
        "a spectrum": any(full.is_relative_to(folder.resolve()) for folder in folders)
        and _is_spectrum(output),
    }
    for reason in (reason for reason, holds in reasons.items() if holds):
        raise SamefoldError(f"--output: {output} is {reason}, and is left as it is. Name another.")


def _is_spectrum(path: Path) -> bool:
    try:
        return len(load_spectrum(path).mz) > 0
    except SamefoldError:
        return False
