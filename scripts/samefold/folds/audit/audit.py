"""All the checks on one study, and their summary."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from samefold.core.errors import SamefoldError
from samefold.core.findings import KINDS, Finding, config_line, described, said_once, with_accepted
from samefold.core.names import matching_columns
from samefold.core.phrases import counted
from samefold.core.settings import Protocol, Validation
from samefold.data.spellings import spelling_findings
from samefold.data.table import Table, indispensable
from samefold.folds.audit.batches import batch_findings
from samefold.folds.audit.class_sizes import class_findings
from samefold.folds.audit.drift import alignment_findings, drift_findings, other_stage
from samefold.folds.audit.duplicates import duplicates
from samefold.folds.audit.feature import features_of
from samefold.folds.audit.leaks import leaks
from samefold.folds.audit.mass_range import range_findings
from samefold.folds.audit.numeric_target import number_findings
from samefold.folds.audit.recoded import recoded
from samefold.folds.audit.series import dragged_series
from samefold.folds.audit.uninformative import empty_columns, huge_values, identifiers
from samefold.folds.checks import identical_protocols
from samefold.folds.protocols import make_splits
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
    """`given` holds the fold file of each protocol that has one.

    Splits are tried here too, so that one that cannot be made is reported beside its causes.
    """
    used = {name for task in tasks for name in task.features}
    targets = {task.column for task in tasks}
    timed = {
        p.name: matching_columns(p.column, table.values) for p in protocols if p.kind == "temporal"
    }
    needed = {name for names in timed.values() for name in names}
    findings = [
        indispensable(finding) if needed.intersection(finding.columns) else finding
        for finding in table.findings
        if (used | needed).intersection(finding.columns)
        or finding.code == "unreadable.names"
        or (finding.accepted and not targets.intersection(finding.columns))
        or (finding.code == "missing.gap_code" and targets.intersection(finding.columns))
        or not (finding.kind == "unreadable" or finding.code == "missing.gap_code")
    ]
    unread = {name for f in findings if f.stops for name in f.columns}
    external = {p.name: given[p.name] for p in protocols if p.kind == "external"}
    for task in tasks:
        made, own = [], list(task.findings)
        for protocol in (p for p in protocols if unread.isdisjoint(timed.get(p.name, ()))):
            try:
                made.append(
                    make_splits(table, task, protocol, validation, seed, given.get(protocol.name))
                )
                own += made[-1].findings
            except SamefoldError as error:
                own.append(Finding("split.impossible", [], f"This stops the run. {error}"))
        features = features_of(table, task)
        named = list(identifiers(features, task))
        skip = {name for finding in named for name in finding.columns}
        twins = table.input_kind.twins(
            [name for name in task.features if name not in skip] or task.features
        )
        # What a column holds is not known until the user has said how to read it.
        features = [feature for feature in features if feature.name not in unread]
        own += [
            *named,
            *leaks(features, task),
            *number_findings(features, task),
            *_spellings(table, task, unread),
            *(
                finding
                for finding in recoded(table, task, external)
                if finding.columns[0] not in unread
            ),
            *dragged_series(table, task),
            *duplicates(twins, task, [splits for splits in made if not splits.external]),
            *class_findings(table, task, [splits.split_by for splits in made if splits.split_by]),
            *empty_columns(features),
            *huge_values(features),
            *identical_protocols(made),
            *_blank_groups(table, task),
        ]
        if table.spectra is not None:
            own += [*range_findings(table.spectra, task, seed), *batch_findings(table, task, seed)]
            drawn = {p.name for p in protocols if p.kind in ("random", "grouped")}
            for splits in (splits for splits in made if splits.protocol not in drawn):
                tested = given[splits.protocol].spectra if splits.external else None
                own += drift_findings(table.spectra, tested or table.spectra, task, splits, seed)
        findings += [replace(finding, target=task.name) for finding in _leaving_enough(own, task)]
    if table.spectra is not None:
        findings = [f for f in findings if not _is_of_spare_columns(f, table, tasks, protocols)]
        findings += alignment_findings(table.spectra)
        for name, other in given.items():
            subject = f"Under {name}, the test spectra"
            findings += other_stage(
                table.spectra.records, other.spectra and other.spectra.records, subject
            )
    findings = with_accepted(_merged(findings), accept)
    return sorted(said_once(findings), key=lambda finding: KINDS.index(finding.kind))


def _is_of_spare_columns(
    finding: Finding, table: Table, tasks: Sequence[Task], protocols: Sequence[Protocol]
) -> bool:
    """Label files differ in their antibiotics from year to year, which is nothing to a study."""
    named = [name for task in tasks for name in (task.column, *task.group_columns, task.id_column)]
    named += [name for protocol in protocols for name in (protocol.column, protocol.stratify)]
    named += [name for f in table.findings if f.kind == "selection" for name in f.columns]
    named += [table.spectra.isolate_column] if table.spectra else []
    needed = any(matching_columns(name, finding.columns) for name in named if name)
    return finding.code == "missing.column" and bool(finding.columns) and not needed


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


def _spellings(table: Table, task: Task, unread: set[str]) -> Iterator[Finding]:
    for name in task.features:
        if table.kind(name) == "text" and name not in unread:
            yield from spelling_findings(name, [*filter(None, table.text[name].iloc[task.rows])])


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
        groups = (
            "" if task.groups is None else f", {len(set(task.groups[task.rows]) - {''})} groups"
        )
        width = counted(len(task.features), "feature column")
        if table.spectra is not None:
            width = f"{table.spectra.matrix.shape[1]} bins"
        about = task.kind.about(task.kind.summary(task.y[task.rows]), brief=True)
        lines.append(f"{task.name}: {len(task.rows)} rows{groups}, {about}, {width}.")
    lines.append("")
    lines += [described(finding, len(tasks) > 1) for finding in findings]
    remedies = any(finding.ways_out for finding in findings)
    closing = (
        "\nA line after > can be added, as it is, to the end of the config." if remedies else ""
    )
    return "\n".join([*lines, closing if findings else "No findings."]).rstrip() + "\n"
