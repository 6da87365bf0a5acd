"""Which words in a column mean that a value is missing."""

import re
from collections.abc import Collection

import numpy as np

from samefold.core.names import folded

_ERROR = re.compile(r"#(?:N/A|NV|NUM!|NULL!|REF!|VALUE!|NAME\?|DIV/0!)|<NA>")
_AMONG_NUMBERS = frozenset(
    {"na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "none", "nd", "n.d.", "n/d", "nr", "n/r"}
    | {"missing", "unknown", "not reported", "not available", "not determined", "not measured"}
    | {"not applicable", "not evaluated", "not done", "not tested", "not recorded"}
    | {"?", ".", "-", "--", "---", "–", "—"}
)
# Exact spellings: `null` is a genotype, `Na` is sodium, `None` and `-` are answers.
AMONG_WORDS = frozenset({"N/A", "n/a", "NaN", "nan", "NULL", "NA"})
UNDETECTED = frozenset({"nd", "n.d.", "n/d", "none"})
"""These are gaps to some labs, and to others an amount too small to measure."""
_BRACKETED = re.compile(r"\[([^\W\d][^\d\]]{3,})\]|\(([^\W\d][^\d)]{3,})\)")
_LIMIT = re.compile(r"below|above|under|over|detect|trace|[<>]|\bb?lo[dq]\b")
"""Such a phrase says something about the value, and is no plain gap."""
_NINES = [10**digits - 1 for digits in range(2, 10)]
_CODES = {-1, -7, -8, -9, -999.25, -9999.25} | {
    sign * code
    for n in _NINES
    for code in (n, n - 1, n - 2, n // 9 * 8, n // 9 * 7, n + 0.9, n + 0.99)
    for sign in (1, -1)
}
"""What people type for a gap where only a number is allowed."""


def gap_among_numbers(word: str) -> bool:
    if (phrase := _bracketed(word)) and not _LIMIT.search(phrase):
        return True
    return folded(word) in _AMONG_NUMBERS or bool(_ERROR.fullmatch(word))


def gap_among_words(word: str) -> bool:
    bracketed = _bracketed(word) in _AMONG_NUMBERS - {"none", "null"}
    return word in AMONG_WORDS or bracketed or bool(_ERROR.fullmatch(word))


def na_is_a_category(others: Collection[str], has_blanks: bool) -> bool:
    """It is one among other short codes, or where blanks already mark the gaps."""
    codes = sum(bool(re.fullmatch("[A-Z][A-Z0-9]{1,4}", word)) for word in others)
    return has_blanks or 2 * codes >= len(others) > 0


def gap_codes(numbers: np.ndarray) -> tuple[list[float], list[float]]:
    """Values such as -999 that lie far from all others: the sure codes, and the doubtful ones."""
    if np.fmin.reduce(numbers) not in _CODES and np.fmax.reduce(numbers) not in _CODES:
        return [], []
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    # One cell could be an outlier, as it often is among counts that are mostly small.
    ordinary = values[:-1]
    even = len(ordinary) > 1 and 10 * (np.median(ordinary) - ordinary[0]) > np.ptp(ordinary)
    alone = (values <= -99) | (even & np.isin(values.astype(float) // 1, _NINES[1:]))
    coded = np.isin(values, list(_CODES)) & ((counts > 1) | alone)
    far = sure = values <= -999
    if len(others := values[~coded]) > 1:
        low, high = others[0], others[-1]
        below = values < min(2 * low - high, 2 * low, 0)
        far = (below & ((values < -9) | (len(others) > 4))) | (values <= min(10 * low, -9))
        far |= values > max(2 * high - low, 2 * high, 0)
        sure = sure | ((values <= -99) & (low >= 0))

    def codes(which: np.ndarray) -> list[float]:
        return [int(v) if v % 1 == 0 else v for v in values[coded & far & which].tolist()]

    return codes(sure), codes(~sure)


def _bracketed(word: str) -> str:
    """The phrase in `[Not Available]`, or ""."""
    match = _BRACKETED.fullmatch(word)
    return folded(match[1] or match[2]) if match else ""
