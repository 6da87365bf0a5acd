"""From a column's cells to classes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal, InvalidOperation

from samefold.core.errors import SamefoldError, listed, suggestion
from samefold.core.findings import Finding, config_line
from samefold.core.names import folded
from samefold.settings import Label

Key = Decimal | str

# YAML reads these words as booleans before we see them.
_YAML_WORDS = {True: ("true", "yes", "on"), False: ("false", "no", "off")}


def label_key(label: object) -> Key:
    """What two spellings of one label share: `1` and `1.0`, or `Yes` and `yes`."""
    text = folded(label)
    try:
        number = Decimal(text)
    except InvalidOperation:
        return text
    return number if "_" not in text and number.is_finite() and math.isfinite(number) else text


def spellings(cells: Iterable[str]) -> dict[str, list[str]]:
    """Each class under its commonest spelling, with all of them. Numbers sort first, by value."""
    by_key: dict[Key, Counter[str]] = defaultdict(Counter)
    for cell, count in Counter(cells).items():
        by_key[label_key(cell)][cell] = count
    ordered = sorted(by_key, key=lambda key: (isinstance(key, str), key))
    return {by_key[key].most_common(1)[0][0]: list(by_key[key]) for key in ordered}


def merged_spellings(column: str, spelled: dict[str, list[str]]) -> list[Finding]:
    """The finding on classes with several spellings, if there are any, and how to part them."""
    several = [ways for ways in spelled.values() if len(ways) > 1]
    if not several:
        return []
    examples = listed(" = ".join(map(repr, ways)) for ways in several)
    message = f"Spellings of one class in {column!r} were merged: {examples}."
    # Yes and YES are slips. A capital inside a word, as in hId, is meant.
    meant = [
        w
        for w in several
        if any(way not in (way.lower(), way.upper(), way.title(), way.capitalize()) for way in w)
    ]
    renamed = {
        way: f"{way} ({n})" for ways in meant or several for n, way in enumerate(sorted(ways), 1)
    }
    line = config_line("data.replace", {column: renamed})
    if meant:
        message += " If they are different classes, give them different names."
    elif not any(isinstance(label_key(way), Decimal) for way in renamed):
        message += f" If they are different classes, add `{line}`."
    return [Finding("label_spelling.merged", [column], message, remedy=line if meant else None)]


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
