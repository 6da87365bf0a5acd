"""The ways in which a config names several columns."""

import re
from typing import Any

from samefold.core.errors import SamefoldError, quoted
from samefold.data.table import Table


def selected(table: Table, selector: Any, key: str) -> list[str]:
    headers = list(table.values)
    match selector:
        case None:
            return headers
        case list():
            return [name for item in selector for name in selected(table, item, key)]
        case {"from": start, "to": end}:
            first, last = (headers.index(table.column(name, key)) for name in (start, end))
            if first > last:
                raise SamefoldError(f"{key}: {start!r} comes after {end!r}. Swap `from` and `to`.")
            return headers[first : last + 1]
        case {"pattern": pattern}:
            if found := [name for name in headers if re.search(pattern, name, re.IGNORECASE)]:
                return found
            raise SamefoldError(
                f"{key}: {pattern} matches no column of {table.source}: {quoted(headers)}."
            )
    return [table.column(selector, key)]
