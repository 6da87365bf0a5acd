"""Errors that a user can put right, and the phrases they are built from."""

from collections.abc import Iterable
from difflib import get_close_matches


class SamefoldError(ValueError):
    """A fault in the data or the config. Shown as its message, without a traceback."""


class FitError(SamefoldError):
    """These settings could not be fitted, though others may be. It fails a trial, not a search."""


class DivergedError(FitError):
    """Training produced a loss that is not finite."""


def listed(items: Iterable[object], limit: int = 8) -> str:
    """Join the first few items with commas, and count the rest."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - limit} more" if len(words) > limit else ""
    return ", ".join(words[:limit]) + rest


def quoted(items: Iterable[object], limit: int = 8) -> str:
    """Like `listed`, with quotes around text."""
    return listed((repr(str(i) if isinstance(i, str) else i) for i in items), limit)


def suggestion(word: object, known: Iterable[object]) -> str:
    """A sentence naming the nearest known word, or all of them if none is near."""
    options = {str(option).casefold(): option for option in known}
    typed = str(word).casefold()
    longer = [option for option in options if len(typed) > 3 and option.startswith(typed)]
    if near := get_close_matches(typed, options, n=1) or longer:
        return f"Did you mean {quoted([options[near[0]]])}?"
    return f"Choose from {quoted(options.values(), limit=20)}."
