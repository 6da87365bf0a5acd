"""Limits far above real use, to refuse a wrong or expanding file before it fills memory."""

from samefold.core.errors import SamefoldError

LIMITS = {"rows": 1_000_000, "columns": 100_000, "cells": 100_000_000, "bytes": 2**30}
MARGIN_ROWS = 100
"""Rows allowed beyond the limit, for a title, a header and a footer."""


def check_size(source: str, **sizes: int) -> None:
    for what, size in sizes.items():
        if size > LIMITS[what] + (MARGIN_ROWS if what == "rows" else 0):
            unpacked = " once unpacked" if what == "bytes" else ""
            raise SamefoldError(
                f"{source} has more than {LIMITS[what]:,} {what}{unpacked}, which is samefold's "
                "limit. Check that it is the right file, and delete what lies outside the table."
            )
