"""The one way from new rows to predictions, which `predict`, `serve` and `suggest` all take."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.own_code import look_in
from samefold.folds.audit.drift import other_stage
from samefold.report.templating import macros, plain
from samefold.targets.isolates import one_per_isolate
from samefold.targets.thresholds import is_promised
from samefold.training.fitting.fitted import Ensemble, FittedModel, Predictor, load_model
from samefold.workflow.using.card import Card
from samefold.workflow.using.flags import check_columns, flag_columns
from samefold.workflow.using.intake import Intake
from samefold.workflow.using.new_rows import NewData, id_of, new_rows, with_input
from samefold.workflow.using.new_spectra import new_spectra

log = logging.getLogger(__name__)


def read_new(intake: Intake, path: Path, sheet: str | None = None) -> NewData:
    table, names, typed = (
        new_spectra(intake, path) if intake.spectra else new_rows(intake, path, sheet)
    )
    trained = pd.DataFrame({"stage": intake.stages, "used": True}) if intake.stages else None
    for finding in (
        *table.findings,
        *other_stage(trained, table.input_kind.records, "The new spectra"),
    ):
        log.info("%s", finding.message)
    return table, id_of(typed, intake.id) | names, typed


def chosen(option: str, name: str | None, known: list[str], source: Path) -> str:
    """The one that a command's option names. It may be left out if there is only one."""
    if name is None and len(known) > 1:
        raise SamefoldError(f"--{option}: {source} has several. {suggestion('', known)}")
    if (name := name or known[0]) not in known:
        raise SamefoldError(
            f"--{option}: {source} has no {option} {name!r}. {suggestion(name, known)}"
        )
    return name


@dataclass(frozen=True)
class InUse:
    """A fitted model, with what is known of its study."""

    fitted: Predictor
    card: Card

    @classmethod
    def of_file(cls, path: Path, target: str | None, model: str | None, trust: bool) -> Self:
        if trust:  # a user's own class may be in a file beside the model's
            look_in([path.resolve().parent])
        fitted = load_model(path, trust)
        chosen("target", target, [fitted.target], path)
        chosen("model", model, [fitted.name], path)
        card = Card.read(path) or Card(intake=Intake.of_model(fitted.whole, fitted.columns))
        return cls(fitted, card)

    def judged(self, inputs: Any, others: Sequence[str] = ()) -> pd.DataFrame:
        """Each row's prediction and flags. `others` has any further reason to flag each."""
        fitted, training = self.fitted, self.card.training
        decided = fitted.kind.decision_columns(fitted.outputs(inputs), fitted.rule)
        flags = flag_columns(fitted, training.familiarity if training else None, inputs, others)
        return pd.DataFrame(decided | flags)

    def predicted(self, new: NewData) -> tuple[pd.DataFrame, set[str]]:
        """The table that a user gets, and those of its columns that are the user's own."""
        table, names, typed = new
        table.input_kind.require_like(self.fitted.whole, table.source)
        units = check_columns(self.fitted, table, self.card.intake.units)
        judged = self.judged(table.inputs(np.arange(len(table))), units)
        predictions = pd.DataFrame({"row": range(len(table)), **names}).join(judged)
        computed = set(predictions) - {"id"}
        predictions = with_input(predictions, typed)
        first, averaged = one_per_isolate(table, table.input_kind.usable, {})
        for finding in averaged:
            log.info("%s", finding.message)
        return predictions[first], set(predictions) - computed

    @property
    def remarks(self) -> list[str]:
        """Sentences that whoever uses the predictions should have."""
        fitted, about = self.fitted, self.card.about
        applying = macros(f"kinds/{fitted.kind.key}.jinja").applying
        said = [plain(applying(fitted.kind, fitted.rule, is_promised))]
        parts = [*fitted.models.values()] if isinstance(fitted, Ensemble) else [fitted]
        models = [part.model for part in parts if isinstance(part, FittedModel) and part.model]
        if any(model.keeps_rows for model in models):
            said.append("This model's file holds training rows, which it needs to predict.")
        elif any(model.import_path for model in models):
            said.append("This model is of a user's own class, so its file may hold training rows.")
        if not self.card.training:
            said.append("Unfamiliarity is not given, since the training rows are not at hand.")
        if about and about.simulated:
            said.append("The model was trained on simulated data.")
        return list(filter(None, said))
