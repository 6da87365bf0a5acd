"""Results of several susceptibility tests in one cell, which DRIAMS writes as `R(1), S(1)`."""

import re

import numpy as np

from samefold.core.errors import SamefoldError, quoted
from samefold.core.findings import Finding
from samefold.core.phrases import counted
from samefold.core.settings import Target
from samefold.data.labels import names_label

MOST_RESISTANT_FIRST = "RIS"
_MIXED = re.compile(r"[A-Z]+ ?\(\d+\)(?:[,;] *[A-Z]+ ?\(\d+\))*")


def mixed_results(cells: np.ndarray) -> list[str]:
    """The distinct ones, in a column that holds plain results too."""
    distinct = dict.fromkeys(cells)
    is_plain = any(letter in distinct for letter in MOST_RESISTANT_FIRST)
    return [cell for cell in distinct if is_plain and _MIXED.fullmatch(cell)]


def settled(cells: np.ndarray, target: Target, column: str) -> tuple[np.ndarray, list[Finding]]:
    """Under the target's `mixed`, with "" for a row left out. Those it names elsewhere stay."""
    named = [*target.drop_classes, *(label for parts in target.merge.values() for label in parts)]
    mixed = [c for c in mixed_results(cells) if not any(names_label(n, c) for n in named)]
    if not mixed or target.mixed == "keep":
        return cells, []
    if target.mixed == "refuse":
        key, size = f"targets.{target.name}.mixed", counted(np.isin(cells, mixed).sum(), "row")
        raise SamefoldError(
            f"targets.{target.name}: {column!r} has the results of several tests in {size}: "
            f"{quoted(mixed, 4)}. Leave those rows out with `{key}: drop`, or take the most "
            f"resistant result of each with `{key}: resistant`."
        )
    letters = MOST_RESISTANT_FIRST if target.mixed == "resistant" else ""
    taken = {c: next((x for x in letters if x in re.findall("[A-Z]+", c)), "") for c in mixed}
    findings = []
    for kept in (True, False):
        alike = [cell for cell in mixed if bool(taken[cell]) == kept]
        if rows := np.flatnonzero(np.isin(cells, alike)).tolist():
            what = (
                f"In {column!r}, mixed results such as {alike[0]!r} ({counted(len(rows), 'row')})"
            )
            findings.append(
                Finding("selection.classes_merged", [column], f"{what} took their most resistant.")
                if kept
                else Finding("selection.mixed_left_out", [column], f"{what} were left out.", rows)
            )
    return np.array([taken.get(cell, cell) for cell in cells], dtype=object), findings
