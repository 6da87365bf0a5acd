"""Which words in a column mean that a value is missing."""

import re
from collections.abc import Collection

from samefold.data.names import folded

_ERROR = re.compile(r"#(?:N/A|NV|NUM!|NULL!|REF!|VALUE!|NAME\?|DIV/0!)|<NA>")
_AMONG_NUMBERS = frozenset(
    {"na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "none", "nd", "n.d.", "n/d", "nr", "n/r"}
    | {"missing", "unknown", "not reported", "not available", "not determined", "not measured"}
    | {"?", ".", "-", "--", "---", "–", "—"}
)
# Exact spellings: `null` is a genotype, `Na` is sodium, `None` and `-` are answers.
AMONG_WORDS = frozenset({"N/A", "n/a", "NaN", "nan", "NULL", "NA"})


def gap_among_numbers(word: str) -> bool:
    return folded(word) in _AMONG_NUMBERS or bool(_ERROR.fullmatch(word))


def gaps_among_words(words: Collection[str], has_blanks: bool) -> set[str]:
    """`NA` is a category among other short codes, or where blanks already mark the gaps."""
    gaps = {word for word in words if word in AMONG_WORDS or _ERROR.fullmatch(word)}
    others = [word for word in words if word not in gaps]
    codes = sum(bool(re.fullmatch("[A-Z][A-Z0-9]{1,4}", word)) for word in others)
    if has_blanks or 2 * codes >= len(others) > 0:
        gaps.discard("NA")
    return gaps
