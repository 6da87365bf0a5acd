"""`samefold init`: from a user's file to a config to start from."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from snakemake.utils import available_cpu_count

from samefold.core.errors import SamefoldError
from samefold.core.findings import Code, Finding
from samefold.core.settings import Protocol, Reading, Target
from samefold.data.spectra.collection import with_spectra
from samefold.data.table import Table
from samefold.data.tables.joined import load_joined
from samefold.data.tables.keep import with_kept_rows
from samefold.data.tables.table_file import load_table
from samefold.folds.audit.audit import audit
from samefold.folds.preprocessing.fold import input_width
from samefold.targets.measuring import reading_findings
from samefold.targets.mixed import mixed_results
from samefold.targets.task import Task, define_task
from samefold.workflow.commands.init_spectra import find_spectra, for_resistance, label_files
from samefold.workflow.commands.init_text import Proposal
from samefold.workflow.config.config_file import read_config
from samefold.workflow.config.dotted import merge
from samefold.workflow.config.study import Study, load_study
from samefold.workflow.cost import prior_seconds
from samefold.workflow.data_files import several_files
from samefold.workflow.plan import Plan

log = logging.getLogger(__name__)

MOST_SECONDS = 30 * 60
"""The longest that a first run should take."""
MOST_GRADES, ROWS_PER_GRADE = 10, 3
ROUNDS = 4
FEW_CELLS = 0.05
"""Up to this share of a column may be stray text or blank groups, and be dealt with unasked."""
PLAIN: set[Code] = {"leak.column", "identifier.column", "constant.column", "group_spelling.dragged"}


def initialise(
    data: Path,
    targets: Sequence[str],
    group: str | Sequence[str] | None,
    sheet: str | None,
    output: Path,
    **layout: Any,
) -> str:
    """Write a config with the audit's remedies in it, and return what was understood.

    `layout` holds further keys of the config's `data`, such as `header_line`. None is not set.
    """
    if output.exists():
        raise SamefoldError(f"{output} exists, and is left as it is. Name another with --output.")
    layout = {key: value for key, value in ({"sheet": sheet} | layout).items() if value is not None}
    reader = _Reader(path := label_files(data))
    table = reader.table(Reading(**layout))
    columns = list(dict.fromkeys(table.column(name, "--target") for name in targets))
    named = [group] if isinstance(group, str) else group or []
    if groups := list(dict.fromkeys(table.column(name, "--group") for name in named)):
        layout["group"] = groups if len(groups) > 1 else groups[0]
    config: dict[str, Any] = {
        "name": _free_name(_slug(data.name.split(".")[0], "study"), output),
        "data": {"path": path, **layout, "ignore": list(columns)},
        "targets": _targets(table, columns),
    }
    notes = []
    if spectra := find_spectra(table, next(iter((several_files(path) or {"": data}).values()))):
        config["spectra"] = spectra
        del config["data"]["ignore"]
        notes = list(for_resistance(table, config))
    for target in config["targets"].values():
        if mixed := mixed_results(table.text[target["column"]].to_numpy()):
            target["mixed"] = "drop"
            notes.append(f"Rows with mixed results, such as {mixed[0]!r}, are left out.")
    # A target's cells that are no plain numbers are for the user to settle. The audit goes on.
    measured = (Target(name="", **t) for t in config["targets"].values() if "kind" in t)
    unread = [finding for target in measured for finding in reading_findings(table, target)]
    meanwhile = {"accept.unreadable": [f.columns[0] for f in unread]} if unread else {}

    # A remedy changes what the audit sees, so go on until it asks for nothing more.
    applied: list[Finding] = []
    for _ in range(ROUNDS):
        table, tasks, findings = _audited(config, meanwhile, reader)
        if not (due := [f for f in findings if _is_plain(f, len(table)) and f not in applied]):
            break
        for finding in due:
            merge(config, *finding.setting)
        applied += due
    waiting = [finding.columns for finding in unread]  # their cells are not really gaps
    left = unread + [
        f
        for f in findings
        if not (f.columns in waiting and (f.accepted or f.kind in ("missing", "reading")))
    ]
    cores = available_cpu_count()
    config["preset"], seconds = _preset(config, table, tasks, cores)
    proposal = Proposal(config, table, tasks, notes, applied, left, seconds, cores)
    with output.open("x", encoding="utf-8") as file:
        file.write(proposal.config_text())
    return proposal.understood()


@dataclass
class _Reader:
    """Keeps what it read last, since most remedies leave the reading as it is."""

    path: str | list[str]
    last: tuple[Reading, Table] | None = None
    prepared: Table | None = None

    def table(self, reading: Reading) -> Table:
        if self.last is None or self.last[0] != reading:
            files, file = several_files(self.path), Path(str(self.path))
            self.last = reading, load_joined(files, reading) if files else load_table(file, reading)
            self.prepared = None
        return self.last[1]

    def rows(self, study: Study) -> Table:
        """With the study's spectra, if it has any."""
        table = self.table(study.reading)
        if study.spectra and self.prepared is None:
            log.info("Reading the spectra under %r.", study.spectra.root)
            kept = with_kept_rows(table, study.selection.keep)
            source = replace(study.spectra, unusable="drop")
            self.prepared = with_spectra(kept, source, study.preparation, available_cpu_count())
        return table if self.prepared is None else self.prepared


def _slug(text: str, otherwise: str) -> str:
    return re.sub(r"\W+", "_", text.casefold()).strip("_")[:60] or otherwise


def _free_name(name: str, output: Path) -> str:
    """One that no results folder has, nor a config here or beside `output` that has yet to run."""
    taken = {folder.name for folder in Path("results").glob("*")}
    for file in (file for folder in {Path(), output.parent} for file in folder.glob("*.y*ml")):
        with suppress(SamefoldError):
            taken.add(str(read_config(file).get("name")))
    return next(free for n in count(1) if (free := f"{name}_{n}" if n > 1 else name) not in taken)


def _targets(table: Table, columns: Sequence[str]) -> dict[str, dict[str, Any]]:
    targets: dict[str, dict[str, Any]] = {}
    for number, column in enumerate(columns, start=1):
        name = _slug(column, "target")
        kind = {"kind": "regression"} if _is_measured(table, column) else {}
        targets[f"{name}_{number}" if name in targets else name] = {"column": column} | kind
    return targets


def _is_measured(table: Table, column: str) -> bool:
    """Grades and codes are few, and each is in several rows."""
    if table.kind(column) != "number":
        return False
    values = table.values[column].dropna()
    distinct, fractions = values.nunique(), (values % 1 != 0).any()
    repeated = len(values) >= ROWS_PER_GRADE * distinct
    if fractions:
        return distinct > MOST_GRADES or not repeated
    return distinct > 2 * MOST_GRADES or (distinct > MOST_GRADES and not repeated)


def _audited(
    config: dict[str, Any], meanwhile: dict[str, Any], reader: _Reader
) -> tuple[Table, list[Task], list[Finding]]:
    """Audit the config, first giving it protocols with as many folds as its groups allow."""
    study = load_study(config | meanwhile)
    table = reader.rows(study)
    if any(finding.code == "missing.spectra_left_out" for finding in table.findings):
        config["spectra"]["unusable"] = "drop"
    tasks = [define_task(table, target, study.selection) for target in study.targets.values()]
    config["protocols"] = {"random": {"kind": "random", "folds": Protocol.folds}}
    if study.selection.group:
        fewest = min(Protocol.folds, *(len(set(task.group_codes()[task.rows])) for task in tasks))
        config["protocols"]["grouped"] = {"kind": "grouped", "folds": max(2, fewest)}
    protocols = list(load_study(config).protocols.values())
    return table, tasks, audit(table, tasks, protocols, study.validation, study.seed, {})


def _is_plain(finding: Finding, rows: int) -> bool:
    """Whether to apply a remedy unasked. One that changes the question is only suggested."""
    if finding.remedy is None or finding.accepted:
        return False
    if finding.code == "unreadable.stray_text" and 0 in finding.rows and len(finding.columns) > 1:
        return False  # the first row may describe the columns
    if finding.code in ("unreadable.stray_text", "missing.blank_group"):
        return len(finding.rows) <= FEW_CELLS * rows
    return finding.code in PLAIN


def _preset(
    config: dict[str, Any], table: Table, tasks: Sequence[Task], cores: int
) -> tuple[str, float]:
    """The larger one if it is done in time, and its seconds."""
    rows = {task.name: len(task.rows) for task in tasks}
    width = max(input_width(table, task, []) for task in tasks)
    for preset in ("standard", "quick"):
        plan = Plan(load_study(config | {"preset": preset}), "cpu")
        if (seconds := prior_seconds(plan, rows, width, cores)) <= MOST_SECONDS:
            break
    return preset, seconds
