"""Matching what a config says to what a file says."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence

from samefold.core.errors import SamefoldError, quoted, suggestion


def folded(text: object) -> str:
    """Text without the differences people do not see: case, runs of spaces, Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def find_column(name: object, columns: Collection[str], *, key: str, source: str) -> str:
    """The header that `name` means. `key` and `source` go into the error if there is none."""
    if name in columns:
        return str(name)
    matches = matching_columns(name, columns)
    if len(matches) > 1:
        raise SamefoldError(
            f"{key}: {name!r} could be any of the columns {quoted(matches)} of {source}. "
            "Spell it exactly as in the file."
        )
    if not matches:
        raise SamefoldError(f"{key}: {source} has no column {name!r}. {suggestion(name, columns)}")
    return matches[0]


def find_columns(features: Sequence[str], columns: Collection[str], source: str) -> dict[str, str]:
    """The header of each of a model's features in another table. The error names all it lacks."""
    columns = dict.fromkeys(columns)
    present = set(map(column_key, columns))
    if missing := [name for name in features if column_key(name) not in present]:
        needed = set(map(column_key, features))
        spare = [column for column in columns if column_key(column) not in needed]
        hint = f" Its other columns are {quoted(spare)}." if spare else ""
        raise SamefoldError(
            f"{source} has no column {quoted(missing, 50)}, which the model needs. Add or rename "
            f"them; a column may be left empty.{hint}"
        )
    return {name: find_column(name, columns, key="features", source=source) for name in features}


def matching_columns(name: object, columns: Iterable[str]) -> list[str]:
    wanted = column_key(name)
    return [column for column in columns if column_key(column) == wanted]


def column_key(name: object) -> str:
    """What two spellings of one header share."""
    return folded(name).replace(" ", "")
