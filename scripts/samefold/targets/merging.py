"""A target's `merge`: several labels as one class."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.findings import Finding
from samefold.core.phrases import counted, joined
from samefold.core.settings import Label, Target
from samefold.data.labels import find_label, names_label


def merged(cells: np.ndarray, merge: Mapping[str, Sequence[Label]], key: str) -> np.ndarray:
    """Each label that `merge` lists becomes the name that it is listed under."""
    names = {}
    for cell in filter(None, dict.fromkeys(cells)):
        into = [n for n, parts in merge.items() if any(names_label(part, cell) for part in parts)]
        if len(into) > 1:
            raise SamefoldError(f"{key}: {cell!r} is listed under both {into[0]} and {into[1]}.")
        names[cell] = into[0] if into else cell
    return np.array([names.get(cell, "") for cell in cells], dtype=object)


def require_labels(cells: np.ndarray, merge: Mapping[str, Sequence[Label]], key: str) -> None:
    """A label that the column lacks is likely misspelled, which would leave its rows unmerged."""
    present = list(filter(None, dict.fromkeys(cells)))
    for name, labels in merge.items():
        for label in labels:
            find_label(label, present, f"{key}.{name}")


def merge_findings(cells: np.ndarray, target: Target, column: str) -> Iterator[Finding]:
    counts = Counter(cells)
    for name, labels in target.merge.items():
        sizes = (sum(n for c, n in counts.items() if names_label(label, c)) for label in labels)
        parts = (f"{label} ({counted(n, 'row')})" for label, n in zip(labels, sizes, strict=True))
        message = f"In {column!r}, the class {name} was made of {joined(parts)}."
        yield Finding("selection.classes_merged", [column], message)
