"""From a column's cells to classes."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation

from samefold.core.errors import SamefoldError, suggestion
from samefold.core.names import folded
from samefold.core.settings import Label

Key = Decimal | str

# YAML reads these words as booleans before we see them.
_YAML_WORDS = {True: ("true", "yes", "on"), False: ("false", "no", "off")}
# Capitals mean something in a genotype (AA, Aa, RrYy, A/a), and inside a short word (mM, hId).
_CASED = re.compile(r"(?i:(?!ii$|xx$)(?:([a-z])/?\1 ?)+)|[A-Z]?[a-z][A-Z]|[a-z][A-Z][A-Za-z]")


def label_key(label: object) -> Key:
    """What two spellings of one label share: `1` and `1.0`, or `Yes` and `yes`."""
    if _CASED.fullmatch(text := str(label).strip()):
        return text
    try:
        number = Decimal(text := folded(label))
    except InvalidOperation:
        return text
    return number if "_" not in text and number.is_finite() and math.isfinite(number) else text


def label_order(label: object) -> tuple[bool, Key, Key]:
    """Numbers come first, by value; then text, whatever its case."""
    key = label_key(label)
    return isinstance(key, str), key.casefold() if isinstance(key, str) else key, key


def spellings(cells: Iterable[str]) -> dict[str, list[str]]:
    """Each class under its commonest spelling, with all of them, in `label_order`."""
    by_key: dict[Key, Counter[str]] = defaultdict(Counter)
    for cell, count in Counter(cells).items():
        by_key[label_key(cell)][cell] = count
    ordered = sorted(by_key, key=label_order)
    return {by_key[key].most_common(1)[0][0]: list(by_key[key]) for key in ordered}


def names_label(label: Label, cell: str) -> bool:
    """Whether a label in the config means this cell."""
    return label_key(cell) in (
        _YAML_WORDS[label] if isinstance(label, bool) else (label_key(label),)
    )


def find_label(label: Label, classes: Sequence[str], key: str, noun: str = "class") -> str:
    """The class that the config's `key` names."""
    for name in classes:
        if names_label(label, name):
            return name
    raise SamefoldError(f"{key}: there is no {noun} {label!r}. {suggestion(label, classes)}")
