"""Something about the data or the splits that the user should know, and that goes on record."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Finding:
    kind: str
    columns: list[str]
    """The offending columns, spelled as in the file."""
    message: str
    rows: list[int] = field(default_factory=list)
    remedy: str | None = None
    """The config line that resolves it."""
    target: str | None = None

    def __str__(self) -> str:
        return f"{self.message} Config: {self.remedy}" if self.remedy else self.message
