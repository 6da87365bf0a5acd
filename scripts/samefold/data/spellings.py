"""What the audit says of labels and categories that are spelled in more than one way."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from samefold.core.config_lines import config_line
from samefold.core.errors import listed
from samefold.core.findings import Finding
from samefold.core.names import folded
from samefold.core.phrases import joined
from samefold.data.labels import label_key, spellings

_EVERYDAY = frozenset(
    {"yes", "no", "y", "n", "t", "m", "f", "w", "r", "s", "i", "ii", "iii", "iv", "v", "xx", "xy"}
    | {"pos", "neg", "low", "mid", "on", "off", "man", "old", "new", "red", "bad", "ok", "wt"}
    | {"ja", "oui", "non", "si", "dry", "wet", "hot", "day", "rat", "cat", "dog", "pig", "cow"}
)
"""Short words that mean the same in any case. Others may not: Co and CO."""
SHORT, LEAST_ROWS, LEAST_SHARE = 3, 5, 0.1
"""A spelling with fewer rows, or a smaller share of those of its kin, is a slip."""
MOST_RENAMED = 8
_ALLELES = re.compile(r"(\w+)/?\1")


def _is_capitalised(way: str) -> bool:
    """As a word is, or a name of several: `MilliPore`."""
    return way in (way.capitalize(), way.title()) or bool(re.fullmatch("(?:[A-Z][a-z]{2,})+", way))


def spelling_findings(column: str, cells: Sequence[str], numbers: bool = False) -> list[Finding]:
    """Which of a column's spellings count as one, which look alike but do not, and which may be
    either. `numbers` says that the column was read as such, so that 1.1 can only be 1.10."""
    counts, findings = Counter(cells), []
    spelled = spellings(cells)
    several = {name: ways for name, ways in spelled.items() if len(ways) > 1}

    def is_doubtful(ways: list[str]) -> bool:
        least = max(LEAST_ROWS, LEAST_SHARE * sum(counts[way] for way in ways))
        common = [way for way in ways if counts[way] >= least]
        if len({way.replace(" ", "") for way in common}) < 2:
            return False
        if isinstance(key := label_key(ways[0]), Decimal):
            return not numbers and key % 1 != 0
        mixed = [way for way in common if way not in (way.lower(), way.upper())]
        usual = len(mixed) < 2 or all(map(_is_capitalised, mixed))
        is_cased = not usual or _ALLELES.fullmatch(key) or len(key) <= SHORT or len(spelled) == 1
        return key not in _EVERYDAY and bool(is_cased)

    def renaming(sets: Iterable[list[str]]) -> str:
        renamed = {way: f"{way} ({n})" for ways in sets for n, way in enumerate(sorted(ways), 1)}
        return config_line("data.replace", {column: renamed})

    def joining(sets: Iterable[list[str]]) -> str:
        usual = {way: max(ways, key=counts.__getitem__) for ways in sets for way in ways}
        return config_line("data.replace", {column: {a: b for a, b in usual.items() if a != b}})

    if doubtful := [ways for ways in several.values() if is_doubtful(ways)]:
        message = (
            f"In {column!r}, {listed(joined(map(repr, ways)) for ways in doubtful)} are each in "
            "many rows, and may be different things. Name them apart, or else they count as one."
        )
        lines = [renaming(doubtful), joining(doubtful)]
        findings.append(Finding("unreadable.spellings", [column], message).offering(lines))
    if slips := [ways for ways in several.values() if ways not in doubtful]:
        examples = listed(" = ".join(map(repr, ways)) for ways in slips)
        message = f"Spellings of one value in {column!r} were merged: {examples}."
        if words := [ways for ways in slips if isinstance(label_key(ways[0]), str)]:
            message += f" If they differ, add `{renaming(words[:MOST_RENAMED])}`."
        findings.append(Finding("label_spelling.merged", [column], message))
    kin: dict[str, list[str]] = defaultdict(list)
    for name in spelled:
        kin[folded(name)].append(name)
    if apart := [names for names in kin.values() if len(names) > 1]:
        message = (
            f"In {column!r}, {listed(joined(map(repr, names)) for names in apart)} differ only "
            f"in capitals, as genotypes do, and stay apart. To join, add `{joining(apart)}`."
        )
        findings.append(Finding("label_spelling.kept_apart", [column], message))
    return findings
