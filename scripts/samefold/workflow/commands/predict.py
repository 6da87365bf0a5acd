"""`samefold predict`: a study's final model, applied to new rows or new spectra."""

import logging
from pathlib import Path

import pandas as pd

from samefold.core.phrases import counted
from samefold.workflow.ownership import named_output
from samefold.workflow.using.final_models import FinalModels, finished_study
from samefold.workflow.using.intake import Intake
from samefold.workflow.using.outputs import refuse_to_overwrite, write_table
from samefold.workflow.using.prediction import InUse, chosen, read_new

log = logging.getLogger(__name__)


def predict(
    source: Path,
    data: Path,
    target: str | None,
    model: str | None,
    output: Path,
    sheet: str | None = None,
    trust: bool = False,
) -> pd.DataFrame:
    """`source` is a results folder, or one model's file."""
    results = None if source.is_file() else finished_study(source)
    refuse_to_overwrite(
        output, {"the new data": data} | ({} if results else {"the model": source}), results
    )
    if results:
        models = FinalModels(results, chosen("target", target, results.targets, source), trust)
        model = models.named(model)
        # First, so that a fault in the file shows before a long fit.
        new = read_new(Intake.of(results, models.target), data, sheet)
        in_use = models.in_use(model)
    else:
        in_use = InUse.of_file(source, target, model, trust)
        new = read_new(in_use.card.intake, data, sheet)
    predictions, typed = in_use.predicted(new)
    with named_output(results.files if results else None):
        write_table(output, predictions, typed, "predictions")
    log.info(
        "%s predicted %s for %s, into %s. Rows flagged as unlike the training rows: %d; with a gap "
        "filled in: %d; with a value clipped: %d.",
        *(in_use.fitted.name, in_use.fitted.target, counted(len(predictions), "row"), output),
        *predictions[["flagged", "filled", "clipped"]].astype(bool).sum(),
    )
    for remark in in_use.remarks:
        log.info("%s", remark)
    return predictions
