"""`samefold suggest`: the next experiments, by a study's final models."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.names import find_columns, matching_columns
from samefold.core.phrases import counted, joined
from samefold.data.table import Table
from samefold.targets.task import Task
from samefold.workflow.ownership import named_output
from samefold.workflow.using.choosing import Chooser
from samefold.workflow.using.final_models import FinalModels, finished_study
from samefold.workflow.using.flags import check_columns
from samefold.workflow.using.goals import goal_of, read_goals
from samefold.workflow.using.intake import Intake
from samefold.workflow.using.limits import Limits
from samefold.workflow.using.new_rows import Typed, with_input
from samefold.workflow.using.outputs import refuse_to_overwrite, write_table
from samefold.workflow.using.prediction import read_new

log = logging.getLogger(__name__)

TO_BE_TESTED = "A prediction to be tested, not a measurement"


def suggest(
    results: Path,
    goals: Path,
    output: Path,
    count: int = 10,
    candidates: Path | None = None,
    model: str | None = None,
    explore: bool = False,
    trust: bool = False,
) -> pd.DataFrame:
    study, given = finished_study(results), read_goals(goals)
    if study.study.spectra:
        raise SamefoldError(f"{results} is a study of spectra, which have no columns to set.")
    if count < 1:
        raise SamefoldError(f"--count: expected at least 1; got {count}.")
    read = {"the goals": goals} | ({"the candidates": candidates} if candidates else {})
    refuse_to_overwrite(output, read, study)
    for name in (name for name in given["goals"] if name not in study.targets):
        raise SamefoldError(
            f"goals: the study has no target {name!r}. {suggestion(name, study.targets)}"
        )
    final = {target: FinalModels(study, target, trust) for target in given["goals"]}
    tasks = {target: models.rows[1] for target, models in final.items()}
    table, intakes = next(iter(final.values())).rows[0], [Intake.of(study, t) for t in final]
    features = [name for name in table.values if any(name in i.needed for i in intakes)]
    measured = np.unique(np.concatenate([task.rows for task in tasks.values()]))
    real = table.values[features].iloc[measured]
    aims = {target: goal_of(given["goals"][target], table, task) for target, task in tasks.items()}
    limits = Limits.of(given, table, real)
    in_use = {target: models.in_use(models.named(model)) for target, models in final.items()}
    chooser = Chooser(in_use, aims, real, limits, explore)

    if candidates:
        rows, lines, typed = _best_of(candidates, chooser, intakes[0], count)
    else:
        rows, lines, typed = chooser.invented(count, study.study.seed), {}, {}
    rows = rows.reset_index(drop=True)
    found = chooser.assessed(rows).drop(columns=["flag_reason", "promise"])
    note = TO_BE_TESTED + ("; from simulated data" if study.study.simulated else "")
    nearest = _nearest(table, tasks, measured[chooser.nearest(rows)[0]])
    added = found.assign(**nearest, note=note, **lines)
    added = added.rename(columns={name: f"predicted_{name}" for name in added if name in rows})
    computed = pd.concat([rows, added], axis=1)
    suggestions = with_input(computed, typed)
    with named_output(study.files):
        write_table(output, suggestions, set(suggestions) - set(computed), "suggestions")

    by = joined(f"{use.fitted.name} for {target}" for target, use in in_use.items())
    written = counted(len(rows), "suggestion")
    log.info("Wrote %s to %s, the most promising first, by %s.", written, output, by)
    if len(rows) < count:
        log.info("No other row was found that meets the constraints and is not flagged.")
    if missed := (~found["meets_goals"]).sum():
        log.warning("Warning: %s may miss a goal. See meets_goals.", counted(missed, "suggestion"))
    log.info("These are predictions to be tested. The best of many tend to be too hopeful.")
    if study.study.simulated:
        log.info("The models were trained on simulated data.")
    return suggestions


def _best_of(
    path: Path, chooser: Chooser, intake: Intake, count: int
) -> tuple[pd.DataFrame, dict[str, np.ndarray], Typed]:
    """Their features, lines and other columns. The file may lack a column that is fixed."""
    limits, features = chooser.limits.of_column, list(chooser.real)
    fixed = {name: c.choices[0] for name, c in limits.items() if c.choices and not c.choices[1:]}
    needed = [name for name in features if name not in fixed]
    table, _, typed = read_new(replace(intake, needed=needed), path)
    absent = {name: value for name, value in fixed.items() if not matching_columns(name, typed)}
    table = replace(
        table,
        values=table.values.assign(**absent),
        text=table.text.assign(**dict.fromkeys(absent, "")),
        forms=(intake.forms or {}) | table.forms,
    )
    headers = find_columns(features, list(table.values), table.source)
    rows = table.values[list(headers.values())].set_axis(features, axis=1)
    reasons = check_columns(next(iter(chooser.models.values())).fitted, table, intake.units)
    best = chooser.among(rows, reasons, count)
    others = {n: [c[row] for row in best] for n, c in typed.items() if n not in headers.values()}
    return rows.iloc[best], {"candidate_line": table.lines[best]}, others


def _nearest(table: Table, tasks: dict[str, Task], rows: np.ndarray) -> dict[str, list[str]]:
    """Where each of these real experiments is, and what it gave."""
    first = next(iter(tasks.values()))
    columns = {"nearest_experiment": [table.locate([row]) for row in rows]}
    for name, values in {"id": first.ids, "group": first.groups}.items():
        columns |= {} if values is None else {f"nearest_{name}": values[rows].tolist()}
    for target, task in tasks.items():
        results = task.kind.spelled(task.y[rows]).astype(object)
        results[~np.isin(rows, task.rows)] = None
        columns[f"nearest_{target}"] = results.tolist()
    return columns
