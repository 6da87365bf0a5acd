"""The checks that depend on what a model predicts from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from samefold.core.findings import Finding
from samefold.core.names import matching_columns
from samefold.core.settings import Protocol
from samefold.data.binned import BinnedSpectra
from samefold.data.table import Table
from samefold.folds.audit.batches import batch_findings
from samefold.folds.audit.class_sizes import confined_classes
from samefold.folds.audit.drift import alignment_findings, drift_findings, other_stage
from samefold.folds.audit.mass_range import range_findings
from samefold.folds.protocols import protocol_kind
from samefold.folds.splits import Splits
from samefold.targets.task import Task


@dataclass(frozen=True)
class InputChecks(ABC):
    table: Table
    protocols: Sequence[Protocol]
    files: Mapping[str, Table]
    seed: int

    @abstractmethod
    def of_task(self, task: Task, made: Sequence[Splits]) -> Iterator[Finding]: ...

    def revised(self, findings: list[Finding], tasks: Sequence[Task]) -> list[Finding]:
        """The findings of the whole study."""
        return findings


class ColumnChecks(InputChecks):
    def of_task(self, task: Task, made: Sequence[Splits]) -> Iterator[Finding]:
        return confined_classes(self.table, task, [s.split_by for s in made if s.split_by])


class SpectraChecks(InputChecks):
    def of_task(self, task: Task, made: Sequence[Splits]) -> Iterator[Finding]:
        spectra = _spectra(self.table)
        yield from range_findings(spectra, task, self.seed)
        yield from batch_findings(self.table, task, self.seed)
        drawn = {p.name for p in self.protocols if protocol_kind(p).is_drawn}
        for splits in (splits for splits in made if splits.protocol not in drawn):
            tested = _spectra(self.files[splits.protocol]) if splits.external else spectra
            yield from drift_findings(spectra, tested, task, splits, self.seed)

    def revised(self, findings: list[Finding], tasks: Sequence[Task]) -> list[Finding]:
        """Yearly label files differ in their spare columns, which is nothing to a study."""
        spectra = _spectra(self.table)
        named = [name for t in tasks for name in (t.column, *t.group_columns, t.id_column)]
        named += [name for p in self.protocols for name in (p.column, p.stratify)]
        named += [name for f in self.table.findings if f.kind == "selection" for name in f.columns]
        needed = [name for name in (*named, spectra.isolate_column) if name]
        findings = [
            f
            for f in findings
            if f.code != "missing.column"
            or not f.columns
            or any(matching_columns(name, f.columns) for name in needed)
        ]
        findings += alignment_findings(spectra)
        for name, other in self.files.items():
            subject = f"Under {name}, the test spectra"
            findings += other_stage(spectra.records, other.input_kind.records, subject)
        return findings


CHECKS: dict[str, type[InputChecks]] = {"columns": ColumnChecks, "spectra": SpectraChecks}


def _spectra(table: Table) -> BinnedSpectra:
    assert table.spectra is not None
    return table.spectra
