"""All the checks on one study, and their summary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from samefold.core.errors import SamefoldError
from samefold.core.findings import KINDS, Finding, config_line, described, said_once, with_accepted
from samefold.core.names import matching_columns
from samefold.core.printing import significant
from samefold.core.settings import Protocol, Validation
from samefold.data.spellings import spelling_findings
from samefold.data.table import Table, indispensable
from samefold.folds.audit.class_sizes import class_findings
from samefold.folds.audit.duplicates import duplicates
from samefold.folds.audit.feature import features_of
from samefold.folds.audit.inputs import CHECKS
from samefold.folds.audit.leaks import leaks
from samefold.folds.audit.numeric_target import number_findings
from samefold.folds.audit.outside import outside_findings
from samefold.folds.audit.recoded import recoded
from samefold.folds.audit.series import dragged_series
from samefold.folds.audit.uninformative import empty_columns, huge_values, identifiers
from samefold.folds.checks import identical_protocols
from samefold.folds.protocols import make_splits, protocol_kind
from samefold.folds.splits import Splits
from samefold.targets.task import Task


def audit(
    table: Table,
    tasks: Sequence[Task],
    protocols: Sequence[Protocol],
    validation: Validation,
    seed: int,
    given: Mapping[str, Table],
    accept: Mapping[str, list[str]] = {},
) -> list[Finding]:
    """`given` holds the table of each protocol that has a `path`."""
    checks = CHECKS[table.input_kind.key](table, protocols, given, seed)
    kinds = {protocol.name: protocol_kind(protocol) for protocol in protocols}
    external = [given[name] for name in kinds if kinds[name].is_external]
    times = {
        name: set(
            matching_columns(kind.protocol.column, table.values) if kind.in_time_order else ()
        )
        for name, kind in kinds.items()
    }
    findings = list(_of_reading(table, tasks, set().union(*times.values())))
    # What a column holds is not known until the user has said how to read it.
    unread = {name for finding in findings if finding.stops for name in finding.columns}
    for task in tasks:
        made, found = [], list(task.findings)
        # Splits are tried here too, so that one that cannot be made is reported beside its causes.
        for p in (p for p in protocols if unread.isdisjoint(times[p.name])):
            try:
                made.append(make_splits(table, task, p, validation, seed, given.get(p.name)))
                found += made[-1].findings
            except SamefoldError as error:
                found.append(Finding("split.impossible", [], f"This stops the run. {error}"))
        found += [*_of_task(table, task, made, external, unread), *checks.of_task(task, made)]
        told = unread or any(f.code in ("drift.masses", "drift.spectra") for f in found)
        for splits in (splits for splits in made if splits.external and not told):
            found += outside_findings(table, task, splits, given[splits.protocol], seed)
        findings += [replace(finding, target=task.name) for finding in _leaving_enough(found, task)]
    findings = with_accepted(_merged(checks.revised(findings, tasks)), accept)
    return sorted(said_once(findings), key=lambda finding: KINDS.index(finding.kind))


def _of_reading(table: Table, tasks: Sequence[Task], times: set[str]) -> Iterator[Finding]:
    """The reader's findings, without its questions about columns that the study does not use."""
    features = {name for task in tasks for name in task.features}
    targets = {task.column for task in tasks}
    for finding in table.findings:
        columns = set(finding.columns)
        is_gap_code, of_target = finding.code == "missing.gap_code", bool(columns & targets)
        is_question = finding.kind == "unreadable" and finding.code != "unreadable.names"
        if columns & times:
            yield indispensable(finding)
        elif (
            columns & features
            or not (is_question or is_gap_code)
            or (is_gap_code if of_target else finding.accepted)
        ):
            yield finding


def _of_task(
    table: Table, task: Task, made: Sequence[Splits], external: Sequence[Table], unread: set[str]
) -> Iterator[Finding]:
    features = features_of(table, task)
    yield from (naming := list(identifiers(features, task)))
    ids = {name for finding in naming for name in finding.columns}
    twins = table.input_kind.twins([n for n in task.features if n not in ids] or task.features)
    features = [feature for feature in features if feature.name not in unread]
    yield from leaks(features, task)
    yield from number_findings(features, task)
    for name in (feature.name for feature in features if feature.kind == "text"):
        yield from spelling_findings(name, [*filter(None, table.text[name].iloc[task.rows])])
    yield from recoded(table, task, features, external)
    yield from dragged_series(table, task)
    yield from duplicates(twins, task, [splits for splits in made if not splits.external])
    yield from class_findings(task)
    yield from empty_columns(features)
    yield from huge_values(features)
    yield from identical_protocols(made)
    yield from _blank_groups(table, task)


def _leaving_enough(findings: Sequence[Finding], task: Task) -> Iterator[Finding]:
    """Withhold a remedy that, with those before it, would leave no feature or only one class."""
    left = {
        "data.ignore": (set(task.features), 1),
        f"targets.{task.name}.drop_classes": (set(task.classes), 2),
    }
    for finding in findings:
        key, value = finding.setting
        if key in left:
            names, least = left[key]
            if len(names) - len(names.intersection(value)) < least:
                finding = replace(finding, remedy=None)
            else:
                names.difference_update(value)
        yield finding


def _blank_groups(table: Table, task: Task) -> Iterator[Finding]:
    if task.groups is not None and (rows := task.rows[task.groups[task.rows] == ""].tolist()):
        message = (
            f"{task.group_column!r} is blank on {table.locate(rows)}, and a blank is no group."
        )
        remedy = config_line("data.group.blank", "drop")
        yield Finding("missing.blank_group", [*task.group_columns], message, rows, remedy)


def _merged(findings: Sequence[Finding]) -> list[Finding]:
    """A finding that several targets share is given once, with no target."""
    unique: dict[str, Finding] = {}
    for finding in findings:
        unique[str(finding)] = replace(finding, target=None) if str(finding) in unique else finding
    return list(unique.values())


def summary(table: Table, tasks: Sequence[Task], findings: Sequence[Finding]) -> str:
    lines = [f"{table.source}: {len(table)} rows, {table.values.shape[1]} columns."]
    for task in tasks:
        groups = ""
        if task.groups is not None:
            groups = f", {len(set(task.groups[task.rows]) - {''})} groups"
        width = table.input_kind.size(task.features)
        about = f"{len(task.classes)} classes"
        if not task.classes:
            low, high = task.y[task.rows].min(), task.y[task.rows].max()
            about = f"values from {significant(low, high - low)} to {significant(high, high - low)}"
        lines.append(f"{task.name}: {len(task.rows)} rows{groups}, {about}, {width}.")
    lines.append("")
    lines += [described(finding, len(tasks) > 1) for finding in findings]
    if not findings:
        lines.append("No findings.")
    elif any(finding.ways_out for finding in findings):
        lines.append("\nA line after > can be added, as it is, to the end of the config.")
    return "\n".join(lines).rstrip() + "\n"
