"""What `samefold init` writes: a config with its reasons, and what it understood."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import yaml

from samefold.core.errors import listed, quoted
from samefold.core.findings import Finding, described
from samefold.core.printing import duration
from samefold.data.labels import label_key
from samefold.data.table import Table
from samefold.folds.audit.audit import summary
from samefold.targets.task import Task


@dataclass(frozen=True)
class Proposal:
    config: dict[str, Any]
    table: Table
    tasks: Sequence[Task]
    notes: Sequence[str]
    """Why the config has the lines that no finding asked for."""
    applied: Sequence[Finding]
    left: Sequence[Finding]
    """The findings whose remedies are in the config, and the others."""
    seconds: float
    cores: int

    def understood(self) -> str:
        chosen = [*self.notes, *map(_about, self.tasks)]
        parts = [
            "".join(f"{line}\n" for line in self._about_inputs()),
            "".join(textwrap.fill(text, 100) + "\n" for text in chosen),
            summary(self.table, self.tasks, self.left),
        ]
        if self.applied:
            lines = "".join(f"{described(finding, only_remedy=True)}\n" for finding in self.applied)
            parts.append(f"These lines are already in the config. Check each:\n{lines}")
        if asked := quoted(name for f in self.left if f.stops for name in f.subjects):
            parts.append(
                f"Before the study can run, choose one of the config's lines for {asked}.\n"
            )
        return "\n".join(parts)

    def config_text(self) -> str:
        of_data = [*self.notes, *(f"{f.kind}: {f.message}" for f in _one_per_remedy(self.applied))]
        if "group" not in self.config["data"]:
            of_data.append(
                "If rows share a study or a patient, add `group` and a grouped protocol."
            )
        faults = [f.message for f in self.left if f.code == "missing.spectra_left_out"]
        comments = {
            "name": ["Written by samefold init. Results go to results/<name>/."],
            "data": of_data,
            "spectra": [*self._about_inputs(), *faults],
            "targets": list(map(_about, self.tasks)),
            "protocols": [],
            "preset": [
                "The models and their budget: quick, standard or thorough. This one should take "
                f"roughly {duration(self.seconds)} on {self.cores} cores."
            ],
        }
        blocks = [
            _comment(*comments[key]) + _dumped(key, self.config[key])
            for key in comments
            if key in self.config
        ]
        if undecided := _one_per_remedy([f for f in self.left if f.kind != "reading"]):
            blocks.append(_comment("For you to decide. To apply a remedy, remove the # before it."))
        for finding in undecided:
            waits = " The study waits for one of these lines." if finding.stops else ""
            lines = "".join(f"# {line}\n" for line in finding.ways_out)
            blocks.append(_comment(f"{finding.kind}: {finding.message}{waits}") + lines)
        return "\n".join(blocks)

    def _about_inputs(self) -> Iterator[str]:
        if spectra := self.config.get("spectra"):
            root, column = spectra["root"], spectra["column"]
            yield f"The features are the spectra under {root!r} that {column!r} names."
            return
        kinds: dict[str, list[str]] = {}
        for name in self.table.values:
            kinds.setdefault(self.table.kind(name), []).append(name)
        for kind, names in kinds.items():
            line = f"{kind.capitalize()} columns ({len(names)}): {listed(map(repr, names), 6)}"
            yield textwrap.fill(line, 100, subsequent_indent="    ")


def _about(task: Task) -> str:
    if not task.classes:
        median = float(f"{np.median(task.y[task.rows]):.3g}")
        return (
            f"{task.name} is a measurement, so it is predicted as a number (kind: regression). To "
            f"predict classes instead, replace `kind` by their limits, as in `cut: [{median}]`."
        )
    text = f"{task.name} has the classes {listed(task.classes, 12)}."
    if task.kind.positive is not None:
        unless = ", unless `positive` names the other" if task.target.positive is None else ""
        return f"{text} {task.classes[task.kind.positive]} is the positive one{unless}."
    if all(isinstance(label_key(label), Decimal) for label in task.classes):
        return f"{text} If they are ordered, add `ordinal: true`; for a number, `kind: regression`."
    return text


def _one_per_remedy(findings: Sequence[Finding]) -> list[Finding]:
    first: dict[str, Finding] = {}
    for finding in (finding for finding in findings if finding.ways_out):
        first.setdefault(finding.ways_out[0], finding)
    return list(first.values())


def _dumped(key: str, value: Any) -> str:
    flow = False if isinstance(value, str) else None  # None: innermost collections on one line
    return yaml.safe_dump(
        {key: value}, sort_keys=False, allow_unicode=True, default_flow_style=flow, width=100
    )


def _comment(*texts: str) -> str:
    parts = "\n".join(texts).splitlines()
    wrapped = (textwrap.wrap(part, 98, break_on_hyphens=False) for part in parts)
    return "".join(f"# {line}\n" for lines in wrapped for line in lines)
