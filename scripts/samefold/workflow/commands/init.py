"""`samefold init`: from a user's file to a config to start from."""

import logging
import os
import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from samefold.core.errors import SamefoldError, listed, quoted
from samefold.core.findings import Code, Finding, described
from samefold.core.phrases import duration
from samefold.core.settings import Protocol, Reading, Spectra, Target
from samefold.data.labels import label_key
from samefold.data.spectra.collection import with_spectra
from samefold.data.table import Table
from samefold.data.tables.joined import load_joined
from samefold.data.tables.keep import with_kept_rows
from samefold.data.tables.table_file import load_table
from samefold.folds.audit.audit import audit, summary
from samefold.targets.measuring import reading_findings
from samefold.targets.mixed import mixed_results
from samefold.targets.task import Task, define_task
from samefold.workflow.commands.init_spectra import find_spectra, for_resistance, label_files
from samefold.workflow.config.config_file import read_config
from samefold.workflow.config.dotted import merge
from samefold.workflow.config.study import Study, load_study
from samefold.workflow.data_files import several_files

log = logging.getLogger(__name__)

MINUTES = 30
"""The longest that a first run should take."""
SECONDS_PER_FOLD = {"standard": 35, "quick": 18}
"""For each preset, on 1,000 rows and one core."""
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
    read: dict[str, Table] = {}
    path = label_files(data)
    table = _table(path, Reading(**layout), read)
    columns = list(dict.fromkeys(table.column(name, "--target") for name in targets))
    named = [group] if isinstance(group, str) else group or []
    groups = list(dict.fromkeys(table.column(name, "--group") for name in named))
    config: dict[str, Any] = {
        "name": _free_name(_slug(data.name.split(".")[0], "study"), output),
        "data": {"path": path}
        | layout
        | ({"group": groups if len(groups) > 1 else groups[0]} if groups else {})
        | {"ignore": list(columns)},
        "targets": {},
    }
    for number, column in enumerate(columns, start=1):
        name = _slug(column, "target")
        config["targets"][f"{name}_{number}" if name in config["targets"] else name] = {
            "column": column
        } | ({"kind": "regression"} if _is_measured(table, column) else {})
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
    measured = [name for name in columns if _is_measured(table, name)]
    asked_of = (Target(name="", column=name, kind="regression") for name in measured)
    unread = [f for target in asked_of for f in reading_findings(table, target)]
    meanwhile = {"accept.unreadable": [f.columns[0] for f in unread]} if unread else {}

    # A remedy changes what the audit sees, so go on until it asks for nothing more.
    applied: list[Finding] = []
    for _ in range(ROUNDS):
        table, tasks, findings = _audited(config, meanwhile, read)
        if not (due := [f for f in findings if _is_plain(f, len(table)) and f not in applied]):
            break
        for finding in due:
            merge(config, *finding.setting)
        applied += due

    waiting = [f.columns for f in unread]  # their cells are not really gaps
    aside = [
        f
        for f in findings
        if f.columns in waiting and (f.accepted or f.kind in ("missing", "reading"))
    ]
    findings = [*unread, *(f for f in findings if f not in aside)]
    with output.open("x", encoding="utf-8") as file:
        file.write(_config_text(config, table, tasks, applied, findings, notes))
    chosen = "".join(textwrap.fill(text, 100) + "\n" for text in [*notes, *map(_about, tasks)])
    parts = [
        _about_spectra(config) or _column_kinds(table),
        chosen,
        summary(table, tasks, findings),
    ]
    if applied:
        lines = "".join(f"{described(finding, only_remedy=True)}\n" for finding in applied)
        parts.append(f"These lines are already in the config. Check each:\n{lines}")
    if asked := [name for finding in findings if finding.stops for name in finding.subjects]:
        parts.append(
            f"Before the study can run, choose one of the config's lines for {quoted(asked)}.\n"
        )
    return "\n".join(parts)


def _slug(text: str, otherwise: str) -> str:
    return re.sub(r"\W+", "_", text.casefold()).strip("_")[:60] or otherwise


def _free_name(name: str, output: Path) -> str:
    """One that no results folder has, nor a config here or beside `output` that has yet to run."""
    taken = {folder.name for folder in Path("results").glob("*")}
    for file in (file for folder in {Path(), output.parent} for file in folder.glob("*.y*ml")):
        with suppress(SamefoldError):
            taken.add(str(read_config(file).get("name")))
    return next(free for n in count(1) if (free := f"{name}_{n}" if n > 1 else name) not in taken)


def _table(path: str | list[str], reading: Reading, read: dict[str, Table]) -> Table:
    """`read` keeps the last table, since most remedies leave the reading as it is."""
    if repr(reading) not in read:
        read.clear()
        files = several_files(path)
        table = load_joined(files, reading) if files else load_table(Path(str(path)), reading)
        read[repr(reading)] = table
    return read[repr(reading)]


def _with_spectra(table: Table, study: Study, source: Spectra, read: dict[str, Table]) -> Table:
    """No remedy that is applied unasked changes the spectra, so they are prepared once."""
    if "spectra" not in read:
        log.info("Reading the spectra under %r.", source.root)
        table, source = (
            with_kept_rows(table, study.selection.keep),
            replace(source, unusable="drop"),
        )
        read["spectra"] = with_spectra(table, source, study.preparation, _cores())
    return read["spectra"]


def _about_spectra(config: dict[str, Any]) -> str:
    if not (own := config.get("spectra")):
        return ""
    return f"The features are the spectra under {own['root']!r} that {own['column']!r} names.\n"


def _audited(
    config: dict[str, Any], meanwhile: dict[str, Any], read: dict[str, Table]
) -> tuple[Table, list[Task], list[Finding]]:
    """Audit the config, first giving it protocols with as many folds as its groups allow."""
    study = load_study(config | meanwhile)
    table = _table(config["data"]["path"], study.reading, read)
    if study.spectra:
        table = _with_spectra(table, study, study.spectra, read)
        if any(finding.code == "missing.spectra_left_out" for finding in table.findings):
            config["spectra"]["unusable"] = "drop"
    tasks = [define_task(table, t, study.selection) for t in study.targets.values()]
    config["protocols"] = {"random": {"kind": "random", "folds": Protocol.folds}}
    if study.selection.group:
        fewest = min(len(set(task.group_codes()[task.rows])) for task in tasks)
        config["protocols"]["grouped"] = {
            "kind": "grouped",
            "folds": max(2, min(Protocol.folds, fewest)),
        }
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


def _column_kinds(table: Table) -> str:
    kinds: dict[str, list[str]] = {}
    for name in table.values:
        kinds.setdefault(table.kind(name), []).append(name)
    lines = (
        f"{kind.capitalize()} columns ({len(names)}): {listed(map(repr, names), 6)}"
        for kind, names in kinds.items()
    )
    return "".join(textwrap.fill(line, 100, subsequent_indent="    ") + "\n" for line in lines)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _budget(config: dict[str, Any], table: Table, tasks: Sequence[Task]) -> str:
    cores, bins = _cores(), table.spectra.matrix.shape[1] if table.spectra else 0
    folds = sum(protocol["folds"] for protocol in config["protocols"].values())
    size = sum(
        max(len(task.rows), 300) / 1000 * max(1, (bins or len(task.features)) / 100)
        for task in tasks
    )
    minutes = {name: folds * size * s / cores / 60 for name, s in SECONDS_PER_FOLD.items()}
    preset = "standard" if minutes["standard"] <= MINUTES else "quick"
    return _block(
        "The models and their budget: quick, standard or thorough. This one should take roughly "
        f"{duration(60 * minutes[preset])} on {cores} cores.",
        preset=preset,
    )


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


def _about(task: Task) -> str:
    if not task.classes:
        median = float(f"{np.median(task.y[task.rows]):.3g}")
        return (
            f"{task.name} is a measurement, so it is predicted as a number (kind: regression). To "
            f"predict classes instead, replace `kind` by their limits, as in `cut: [{median}]`."
        )
    text = f"{task.name} has the classes {listed(task.classes, 12)}."
    if task.kind.positive is not None:
        unless = ", unless `positive` names the other" * (task.target.positive is None)
        return f"{text} {task.classes[task.kind.positive]} is the positive one{unless}."
    numeric = all(isinstance(label_key(label), Decimal) for label in task.classes)
    return (
        f"{text} If they are ordered, add `ordinal: true`; for a number, `kind: regression`."
        if numeric
        else text
    )


def _config_text(
    config: dict[str, Any],
    table: Table,
    tasks: Sequence[Task],
    applied: Sequence[Finding],
    left: Sequence[Finding],
    notes: Sequence[str],
) -> str:
    about_data = [*notes, *(f"{f.kind}: {f.message}" for f in _one_per_remedy(applied))]
    faults = [f.message for f in left if f.code == "missing.spectra_left_out"]
    about_spectra = "\n".join([_about_spectra(config).strip(), *faults])
    if "group" not in config["data"]:
        about_data.append("If rows share a study or a patient, add `group` and a grouped protocol.")
    blocks = [
        _block("Written by samefold init. Results go to results/<name>/.", name=config["name"]),
        _block("\n".join(about_data), data=config["data"]),
        *([_block(about_spectra, spectra=config["spectra"])] if table.spectra else []),
        _block("\n".join(map(_about, tasks)), targets=config["targets"]),
        _block("", protocols=config["protocols"]),
        _budget(config, table, tasks),
    ]
    if undecided := _one_per_remedy([f for f in left if f.kind != "reading"]):
        blocks.append(_comment("For you to decide. To apply a remedy, remove the # before it."))
        for finding in undecided:
            waits = " The study waits for one of these lines." * finding.stops
            lines = "".join(f"# {line}\n" for line in finding.ways_out)
            blocks.append(_comment(f"{finding.kind}: {finding.message}{waits}") + lines)
    return "\n".join(blocks)


def _one_per_remedy(findings: Sequence[Finding]) -> list[Finding]:
    first: dict[str, Finding] = {}
    for finding in (finding for finding in findings if finding.ways_out):
        first.setdefault(finding.ways_out[0], finding)
    return list(first.values())


def _block(comment: str, **keys: Any) -> str:
    def dumped(key: str, value: Any) -> str:
        flow = False if isinstance(value, str) else None  # None: innermost collections on one line
        return yaml.safe_dump(
            {key: value}, sort_keys=False, allow_unicode=True, default_flow_style=flow, width=100
        )

    return _comment(comment) + "".join(dumped(key, value) for key, value in keys.items())


def _comment(text: str) -> str:
    wrapped = (textwrap.wrap(part, 98, break_on_hyphens=False) for part in text.splitlines())
    return "".join(f"# {line}\n" for lines in wrapped for line in lines)
