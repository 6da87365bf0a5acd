"""What to advise about cells that are no numbers, in a column of numbers."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from samefold.core.findings import Code, config_line
from samefold.reading.tables.grid import Cell, as_text
from samefold.reading.tables.numbers import number_inside, value_of, with_a_remark

FEW_WORDS = 5
FEW_LEVELS = 25
MOST_BLANKED = 0.3
"""No advice turns a larger share of a column's values into gaps."""
_LIMIT = re.compile(r"([<>≤≥]=?)\s*(\d*[.,]?\d+)")


class Advice(NamedTuple):
    code: Code
    sentence: str
    key: str
    value: object


def advise(
    name: str,
    strays: Counter[Cell],
    numbers: Mapping[Cell, float],
    filled: int,
    gaps: list[object],
    taking_numbers: bool,
) -> Advice:
    """The setting that loses least. `gaps` are the column's words for a gap so far."""
    words = [as_text(cell) for cell in strays]
    as_categories = Advice(
        "unreadable.categories", "If they are categories, say so.", "types", "text"
    )
    if not taking_numbers and all(map(with_a_remark, words)):
        if not (equal := made_equal(words, numbers)):
            sentence = "They can be read as the number that they hold."
            return Advice("unreadable.stray_text", sentence, "stray_text", "number")
        limits = {word: limit for word in words if (limit := _LIMIT.fullmatch(word))}
        steps = {
            word: _value(limit[2]) * (1 if word not in equal else 0.5 if word[0] in "<≤" else 2)
            for word, limit in limits.items()
        }
        if len({*steps.values()} - {*numbers.values()}) == len(steps):
            sentence = (
                f"Without its sign, {equal[0]!r} would equal another value of the column. As is "
                "usual for dilutions, the line below halves a lower limit and doubles an upper one."
            )
            steps |= {word: _value(str(number_inside(word))) for word in words if word not in steps}
            return Advice("unreadable.limits", sentence, "replace", steps)
        if len(numbers) <= FEW_LEVELS:
            return as_categories
        sentence = f"They can be read as the number that they hold, though {equal[0]!r} is a limit."
        return Advice("unreadable.limits", sentence, "stray_text", "number")
    digits = re.search(r"\d", "".join(words))
    # Whole numbers with a band such as 4-5, or with a short code such as chromosome X.
    levels = len(numbers) <= FEW_LEVELS and all(number % 1 == 0 for number in numbers.values())
    if levels and strays.total() > 0.05 * filled and (digits or max(map(len, words)) <= 2):
        return as_categories
    if len(words) <= FEW_WORDS and not digits:
        example = config_line("data.replace", {name: {words[0]: 0}})
        sentence = (
            f"What does {words[0]!r} mean? If nothing was measured, make it a gap. If it stands "
            f"for a value, such as none detected, give that value, as in `{example}`."
        )
        return Advice("unreadable.stray_text", sentence, "missing", [*gaps, *words])
    if strays.total() > MOST_BLANKED * filled:
        return as_categories
    sentence = (
        "Correct them, or read them as gaps. If they are categories, add "
        f"`{config_line('data.types', {name: 'text'})}`."
    )
    if taking_numbers:
        return Advice("unreadable.stray_text", sentence, "missing", [*gaps, *words])
    return Advice("unreadable.stray_text", sentence, "stray_text", "missing")


def made_equal(words: list[str], numbers: Mapping[Cell, float]) -> list[str]:
    """The limits, such as `>2`, that could not be told from another cell without their sign."""
    limits = {word: _value(limit[2]) for word in words if (limit := _LIMIT.fullmatch(word))}
    seen = Counter([*limits.values(), *set(numbers.values())])
    return [word for word, value in limits.items() if seen[value] > 1]


def _value(number: str) -> float:
    return float(value_of(number))
