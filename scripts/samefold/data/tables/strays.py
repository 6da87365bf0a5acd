"""What to advise about cells that are no numbers, in a column of numbers."""

import re
from collections import Counter
from collections.abc import Mapping

from samefold.core.findings import Code
from samefold.data.form import shifted
from samefold.data.tables.cells import Way
from samefold.data.tables.grid import Cell, as_text
from samefold.data.tables.number_text import number_inside, value_of, with_a_remark, without_mark

FEW_WORDS = 5
FEW_LEVELS = 25
MOST_BLANKED = 0.3
"""No advice turns a larger share of a column's values into gaps."""
_LIMIT = re.compile(r"([<>≤≥]=?)\s*(\d*[.,]?\d+)")


def advise(
    strays: Counter[Cell],
    numbers: Mapping[Cell, float],
    filled: int,
    gaps: list[object],
    taking_numbers: bool,
    notation: str,
) -> tuple[Code, str, list[Way]]:
    """A sentence, and every way out, first that which loses least.

    `gaps` are the column's words for a gap so far, and `notation` is its unit or a time's colon.
    """
    words = [as_text(cell) for cell in strays]
    as_words: Way = ("types", "text")
    as_listed: Way = ("missing", [*gaps, *words])
    as_gaps = as_listed if taking_numbers else ("stray_text", "missing")
    as_numbers: list[Way] = [("stray_text", "number")]
    if taking_numbers or not all(
        isinstance(c, str) and with_a_remark(c.removesuffix(notation).strip()) for c in strays
    ):
        as_numbers = []
    categories: tuple[Code, str, list[Way]] = (
        "unreadable.categories",
        "If they are categories, say so.",
        [as_words, *as_numbers, as_gaps],
    )
    if notation == "%" and not any(isinstance(value_of(word), str) for word in words):
        values = {word: _value(word) for word in words}
        ways: list[Way] = [
            ("replace", {word: f"{as_text(shifted(n, places))}%" for word, n in values.items()})
            for places in ((0, 2) if max(map(abs, values.values())) > 1 else (2, 0))
        ]
        sentence = "Without the sign, say whether they are percentages or fractions."
        return "unreadable.percent", sentence, [*ways, as_gaps]
    if all(bare := [without_mark(word) for word in words]):
        sentence = "If what is raised or lowered marks a footnote, the first line drops it."
        unmarked = ("replace", dict(zip(words, bare, strict=True)))
        return "unreadable.superscripts", sentence, [unmarked, as_gaps, as_words]
    if as_numbers:
        ways = [*as_numbers, as_gaps, as_words]
        limits = {word: limit for word in words if (limit := _LIMIT.fullmatch(word))}
        if not (equal := made_equal(words, numbers)):
            sentence = "They can be read as the number that they hold"
            if len(limits) == len(words) and all(word[0] in "<≤" for word in words):
                ways.insert(
                    1, ("replace", {w: _value(limit[2]) / 2 for w, limit in limits.items()})
                )
                sentence += ", or as half of it"
            return "unreadable.stray_text", f"{sentence}.", ways
        steps = {
            word: _value(limit[2]) * (1 if word not in equal else 0.5 if word[0] in "<≤" else 2)
            for word, limit in limits.items()
        }
        if len({*steps.values()} - {*numbers.values()}) == len(steps):
            sentence = (
                f"Without its sign, {equal[0]!r} would equal another value of the column. As is "
                "usual for dilutions, the first line halves a lower limit and doubles an upper one."
            )
            steps |= {word: _value(str(number_inside(word))) for word in words if word not in steps}
            return "unreadable.limits", sentence, [("replace", steps), *ways]
        if len(numbers) <= FEW_LEVELS:
            return categories
        sentence = f"They can be read as the number that they hold, though {equal[0]!r} is a limit."
        return "unreadable.limits", sentence, ways
    digits = re.search(r"\d", "".join(words))
    # Whole numbers with a band such as 4-5, or with a short code such as chromosome X.
    levels = len(numbers) <= FEW_LEVELS and all(number % 1 == 0 for number in numbers.values())
    if levels and strays.total() > 0.05 * filled and (digits or max(map(len, words)) <= 2):
        return categories
    if len(words) <= FEW_WORDS and not digits:
        sentence = (
            f"What does {words[0]!r} mean? If nothing was measured, make it a gap. If it stands "
            "for a value, such as none detected, replace it by that value."
        )
        ways = [as_listed, ("replace", dict.fromkeys(words, 0)), as_words]
        return "unreadable.stray_text", sentence, ways
    if strays.total() > MOST_BLANKED * filled:
        return categories
    return "unreadable.stray_text", "Correct them, or say what they are.", [as_gaps, as_words]


def made_equal(words: list[str], numbers: Mapping[Cell, float]) -> list[str]:
    """The limits, such as `>2`, that could not be told from another cell without their sign."""
    limits = {word: _value(limit[2]) for word in words if (limit := _LIMIT.fullmatch(word))}
    seen = Counter([*limits.values(), *set(numbers.values())])
    return [word for word, value in limits.items() if seen[value] > 1]


def _value(number: str) -> float:
    return float(value_of(number))
