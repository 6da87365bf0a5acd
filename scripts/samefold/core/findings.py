"""Something about the data or the splits that the user should know, and that goes on record."""

import json
from dataclasses import dataclass, field
from typing import Any


def config_line(key: str, value: object) -> str:
    """A line that can be added, as it is, to the end of a config."""
    return f"{key}: {json.dumps(value, ensure_ascii=False)}"


@dataclass(frozen=True)
class Finding:
    kind: str
    columns: list[str]
    """The offending columns, spelled as in the file."""
    message: str
    rows: list[int] = field(default_factory=list)
    remedy: str | None = None
    """The config line that resolves the finding, or overrides the guess."""
    target: str | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"{self.message} Config: {self.remedy}" if self.remedy else self.message
