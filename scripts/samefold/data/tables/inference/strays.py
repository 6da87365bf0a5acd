"""What to ask and advise about the cells that a column's form does not account for."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from samefold.core.codes import Code
from samefold.data.form import shifted
from samefold.data.tables.grid import Cell, as_text
from samefold.data.tables.inference.column import Column, Way
from samefold.data.tables.number_text import TIME, remarked_number, value_of, without_mark

FEW_WORDS = 5
FEW_LEVELS = 25
MOST_BLANKED = 0.3
"""No advice turns a larger share of a column's values into gaps."""
_LIMIT = re.compile(r"[<>≤≥]=?\s*(\d*[.,]?\d+)")
_AS_TEXT, _AS_NUMBERS = ("types", "text"), ("stray_text", "number")

Advice = tuple[Code, str, list[Way]]
"""A sentence, and every way out, first that which loses least."""


def note_strays(column: Column, kind: str, values: Mapping[Cell, Any]) -> None:
    strays = [cell for cell in column.counts if cell not in values and cell not in column.gap_words]
    if not strays:
        return
    held = f"{kind}s"
    if column.notation and not column.notations.keys().isdisjoint(strays):
        held = "times" if column.notation == TIME else f"numbers in {column.unit}"
    about = f"{column.name!r} holds {held}, but also {column.named(strays)}."
    if column.options.stray_text == "missing":
        column.note("reading.stray_text", f"{about} Those were read as gaps.", strays)
    elif kind == "date":
        message = f"{about} Correct them, or read them as gaps, as they are read now."
        finding = column.note("unreadable.stray_text", message, strays, ("stray_text", "missing"))
        finding.details.update(column.taken_as("gaps", strays))
    else:
        code, sentence, ways = _advice(column, strays, values.values())
        finding = column.note(
            code, f"{about} {sentence} As they are, they are gaps.", strays, *ways
        )
        finding.details.update(column.taken_as("gaps", strays))


def _advice(column: Column, strays: list[Cell], numbers: Collection[float]) -> Advice:
    words, share = list(map(as_text, strays)), column.count(strays) / column.counts.total()
    taking = column.options.stray_text == "number"
    as_listed = column.as_gaps([*sorted(column.gap_words), *words])
    as_gaps = as_listed if taking else ("stray_text", "missing")
    if column.notation == "%" and not any(isinstance(value_of(word), str) for word in words):
        values = {word: float(value_of(word)) for word in words}
        ways: list[Way] = [
            ("replace", {word: f"{as_text(shifted(n, places))}%" for word, n in values.items()})
            for places in ((0, 2) if max(map(abs, values.values())) > 1 else (2, 0))
        ]
        sentence = "Without the sign, say whether they are percentages or fractions."
        return "unreadable.percent", sentence, [*ways, as_gaps]
    if all(bare := [without_mark(word) for word in words]):
        sentence = "If what is raised or lowered marks a footnote, the first line drops it."
        unmarked = ("replace", dict(zip(words, bare, strict=True)))
        return "unreadable.superscripts", sentence, [unmarked, as_gaps, _AS_TEXT]
    held = {
        cell: number.under(".")
        for cell in strays
        if isinstance(cell, str)
        if (number := remarked_number(cell.removesuffix(column.notation).strip()))
    }
    if not taking and len(held) == len(strays):
        return _about_remarks(held, numbers, as_gaps)
    digits = re.search(r"\d", "".join(words))
    # Whole numbers with a band such as 4-5, or with a short code such as chromosome X.
    levels = len(numbers) <= FEW_LEVELS and all(number % 1 == 0 for number in numbers)
    if levels and share > 0.05 and (digits or max(map(len, words)) <= 2):
        return _about_categories(as_gaps)
    if len(words) <= FEW_WORDS and not digits:
        sentence = (
            f"What does {words[0]!r} mean? If nothing was measured, make it a gap. If it stands "
            "for a value, such as none detected, replace it by that value."
        )
        ways = [as_listed, ("replace", dict.fromkeys(words, 0)), _AS_TEXT]
        return "unreadable.stray_text", sentence, ways
    if share > MOST_BLANKED:
        return _about_categories(as_gaps)
    return "unreadable.stray_text", "Correct them, or say what they are.", [as_gaps, _AS_TEXT]


def _about_categories(*others: Way) -> Advice:
    return "unreadable.categories", "If they are categories, say so.", [_AS_TEXT, *others]


def _about_remarks(held: dict[str, float], numbers: Collection[float], as_gaps: Way) -> Advice:
    """`held` has the number of each stray, such as `<0.5` or `12 (day 7)`."""
    ways = [_AS_NUMBERS, as_gaps, _AS_TEXT]
    limits = list(filter(_LIMIT.fullmatch, held))
    if not (equal := made_equal(limits, numbers)):
        sentence = "They can be read as the number that they hold"
        if len(limits) == len(held) and all(word[0] in "<≤" for word in held):
            ways.insert(1, ("replace", {word: held[word] / 2 for word in limits}))
            sentence += ", or as half of it"
        return "unreadable.stray_text", f"{sentence}.", ways
    steps = {w: held[w] * (1 if w not in equal else 0.5 if w[0] in "<≤" else 2) for w in limits}
    if len({*steps.values()} - {*numbers}) == len(steps):
        sentence = (
            f"Without its sign, {equal[0]!r} would equal another value of the column. As is "
            "usual for dilutions, the first line halves a lower limit and doubles an upper one."
        )
        steps |= {word: number for word, number in held.items() if word not in steps}
        return "unreadable.limits", sentence, [("replace", steps), *ways]
    if len(numbers) <= FEW_LEVELS:
        return _about_categories(_AS_NUMBERS, as_gaps)
    sentence = f"They can be read as the number that they hold, though {equal[0]!r} is a limit."
    return "unreadable.limits", sentence, ways


def made_equal(words: list[str], numbers: Collection[float]) -> list[str]:
    """The limits, such as `>2`, that could not be told from another cell without their sign."""
    limits = {word: value_of(limit[1]) for word in words if (limit := _LIMIT.fullmatch(word))}
    seen = Counter([*limits.values(), *set(numbers)])
    return [word for word, value in limits.items() if seen[value] > 1]
