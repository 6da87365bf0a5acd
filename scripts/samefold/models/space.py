"""Search spaces as plain data, and how a config narrows them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import gcd
from typing import Any

from samefold.core.errors import SamefoldError, suggestion

RANDOM_TRIALS = 10
"""Until a search has ended this many trials, it draws from its space at random."""


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, both included. They are whole if both ends are `int`."""

    low: float
    high: float
    log: bool = False
    step: float | None = None

    @property
    def whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def nearest(self, value: Any) -> float:
        """The point of the range closest to `value`; its low end for anything but a number."""
        if not _is_number(value):
            return self.low
        value = min(max(value, self.low), self.high)
        if self.step:
            value = self.low + self.step * round((value - self.low) / self.step)
        return round(value) if self.whole else float(value)


@dataclass(frozen=True)
class Choice:
    """One of a few values."""

    values: tuple[Any, ...]

    def nearest(self, value: Any) -> Any:
        return value if value in self.values else self.values[0]


@dataclass(frozen=True)
class Depends:
    """A range that differs with another setting, which must come earlier in the space."""

    on: str
    cases: Mapping[Any, Range]
    otherwise: Range


Dimension = Range | Choice | Depends


def narrowed(key: str, given: Any, original: Dimension | None, default: Any) -> Range | Choice:
    """What a config value makes of one setting. A fixed value is a choice of one.

    Two numbers are a range, on the scale of the original. Any other list is a choice.
    `{low, high, log, step}` and `{choices: [...]}` spell either out.
    """
    if isinstance(original, Depends):
        original = original.otherwise
    if isinstance(given, Mapping) and "choices" not in given:
        return _range(key, given, original, default)
    if isinstance(given, Mapping):
        values = given["choices"]
    else:
        values = given if isinstance(given, list) else [given]
    if not isinstance(values, list) or not values:
        raise SamefoldError(f"{key}: give at least one value, such as [{default}].")
    values = [_checked(key, value, original, default) for value in values]
    is_pair = isinstance(given, list) and len(values) == 2 and all(map(_is_number, values))
    if is_pair and not isinstance(original, Choice):
        return _range(key, {"low": values[0], "high": values[1]}, original, default)
    return Choice(tuple(values))


def _range(key: str, given: Mapping[str, Any], original: Dimension | None, default: Any) -> Range:
    known = ("low", "high", "log", "step")
    for name in given.keys() - known:
        raise SamefoldError(f"{key}: unknown key {name!r}. {suggestion(name, (*known, 'choices'))}")
    low, high = (_checked(key, given.get(end), original, default) for end in ("low", "high"))
    if not (_is_number(low) and _is_number(high) and low <= high):
        raise SamefoldError(f"{key}: a range is two numbers, low then high; got {low} and {high}.")
    result = Range(low, high)
    if isinstance(original, Range):
        step = gcd(int(original.step), int(high - low)) if original.step else None
        result = replace(result, log=original.log and low > 0, step=step)
    if "log" in given or "step" in given:
        result = replace(result, log=bool(parsed(given.get("log"))), step=parsed(given.get("step")))
    if result.log and (low <= 0 or result.step):
        raise SamefoldError(f"{key}: a log range starts above 0 and has no step; got {given}.")
    if result.step is not None and not (_is_number(result.step) and result.step > 0):
        raise SamefoldError(f"{key}: step must be a number above 0; got {result.step!r}.")
    return result


def _checked(key: str, value: Any, original: Dimension | None, default: Any) -> Any:
    """`value` in the type that the setting takes."""
    value = parsed(value)
    examples = [default]
    if isinstance(original, Range):
        examples = [original.low]
    elif isinstance(original, Choice):
        examples = list(original.values)
    if value == default and type(value) is type(default):
        return value
    if not all(map(_is_number, examples)):
        if isinstance(original, Choice) and value not in examples:
            raise SamefoldError(f"{key}: unknown value {value!r}. {suggestion(value, examples)}")
        return value
    whole = all(isinstance(example, int) for example in examples)
    if not _is_number(value) or value < 0 or (whole and not float(value).is_integer()):
        kind = "a whole number" if whole else "a number"
        raise SamefoldError(f"{key}: expected {kind}, 0 or more; got {value!r}.")
    return int(value) if whole else float(value)


def parsed(value: Any) -> Any:
    """Undo YAML's habit of reading `1e-4` and `None`, and all that `--config` nests, as text."""
    if not isinstance(value, str):
        return value
    words = {"None": None, "null": None, "true": True, "True": True, "false": False, "False": False}
    if value in words:
        return words[value]
    for number in (int, float):
        try:
            return number(value)
        except ValueError:
            continue
    return value


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
