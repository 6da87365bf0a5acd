"""A table as it was read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, listed
from samefold.core.findings import Finding, require_settled, units_of
from samefold.core.names import find_column, matching_columns
from samefold.data.binned import BinnedSpectra
from samefold.data.form import Form
from samefold.data.inputs import Columns, InputKind


@dataclass(frozen=True)
class Table:
    source: str
    """The file's name, for messages."""
    values: pd.DataFrame
    """Each column as numbers, dates or text, with NaN for a gap. Features come from here."""
    text: pd.DataFrame
    """The same cells as typed, with "" for a gap. Labels and groups come from here."""
    lines: np.ndarray
    """Each row's line in the file, from 1, as an editor or a spreadsheet shows it; 0 if none."""
    findings: list[Finding] = field(default_factory=list)
    spectra: BinnedSpectra | None = None
    """If there are spectra, they are the features and the columns only label them."""
    forms: dict[str, Form] = field(default_factory=dict)
    """How each column was read."""
    row_names: Sequence[str] = ()
    above: dict[int, list[str]] | None = None
    """The file's first column, and its lines above the data: where a name may be, if no header."""
    origins: np.ndarray | None = None
    """Each row's file, if several were joined."""
    kept: np.ndarray | None = None
    """Whether each row meets `data.keep`, if there is one."""
    outside: Sequence[tuple[int, str]] = ()
    """Of new rows: each that `data.keep` would have left out of the study, and why."""

    @property
    def taking_part(self) -> np.ndarray:
        return np.ones(len(self), dtype=bool) if self.kept is None else self.kept

    @cached_property
    def units(self) -> dict[str, str]:
        return units_of(finding.details for finding in self.findings)

    def __len__(self) -> int:
        return len(self.values)

    def column(self, name: object, key: str) -> str:
        """The header that the config's `key` names."""
        if name in self.values.columns:
            return str(name)
        if not matching_columns(name, self.values):
            lacks = f"{key}: {self.source} has no column {name!r}"
            for line in (n for n, row in (self.above or {}).items() if matching_columns(name, row)):
                raise SamefoldError(
                    f"{lacks}, but that name is on line {line}. If that line is the header, add "
                    f"`data.header_line: {line}`; for samefold init, --header-line {line}."
                )
            if matching_columns(name, self.row_names):
                raise SamefoldError(
                    f"{lacks}, but it has a row of that name, so the table looks transposed. If "
                    "each column is a sample, add `data.transposed: true`; for samefold init, "
                    "--transposed."
                )
        return find_column(name, list(self.values), key=key, source=self.source)

    def kind(self, column: str) -> str:
        """`number`, `date` or `text`."""
        return {"i": "number", "f": "number", "M": "date"}.get(
            self.values[column].dtype.kind, "text"
        )

    def locate(self, rows: Iterable[int]) -> str:
        """Rows in words that a person can find in the file."""
        by_file: dict[str, list[int]] = {}
        for row in rows:
            file = self.source if self.origins is None else self.origins[row]
            by_file.setdefault(file, []).append(self.lines[row])
        return " and ".join(
            f"{'lines' if len(lines) > 1 else 'line'} {listed(lines)} of {file}"
            for file, lines in by_file.items()
        )

    @property
    def input_kind(self) -> InputKind:
        return self.spectra or Columns(self.values, self.source, np.ones(len(self), dtype=bool))

    def inputs(self, rows: np.ndarray) -> pd.DataFrame | np.ndarray:
        """What a model predicts these rows from."""
        return self.input_kind.of(rows)

    def questions(self, columns: Iterable[str]) -> list[Finding]:
        """What the reader has to ask about these columns, be it accepted or not."""
        used = set(columns)
        return [f for f in self.findings if f.kind == "unreadable" and f.columns[0] in used]

    def require_readable(self, columns: Sequence[str]) -> None:
        """Raise, naming the cells, if any of these columns could not be read without asking."""
        require_settled(self.questions(columns))


def input_kind(spectra: object) -> type[InputKind]:
    """Of a study whose settings have this under `spectra`."""
    return BinnedSpectra if spectra else Columns


def indispensable(finding: Finding) -> Finding:
    """For a column whose numbers or dates are needed, it is no way out to do without them."""
    ways = [line for line in (finding.remedy, *finding.alternatives) if line]
    ways = [line for line in ways if not line.startswith(("data.ignore", "data.types"))]
    return replace(finding, remedy=next(iter(ways), None), alternatives=ways[1:])
